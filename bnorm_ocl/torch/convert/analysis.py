"""Finds what can be fused in a whole model, children before parents. It changes nothing."""

import inspect
from collections.abc import Iterator, Sequence
from types import FunctionType
from typing import Any

from torch import nn

from bnorm_ocl.torch.convert import forwards
from bnorm_ocl.torch.convert.chain import Chain, Findings, Leg, makes_new_tensor
from bnorm_ocl.torch.convert.follow import Follower
from bnorm_ocl.torch.convert.names import CONTAINERS
from bnorm_ocl.torch.convert.overrides import can_override
from bnorm_ocl.torch.convert.pending import OURS, SWAPS
from bnorm_ocl.torch.convert.rewrite import undecorated
from bnorm_ocl.torch.convert.source import Unreadable, read_source


def analyse(model: nn.Module) -> Findings:
    findings = Findings()
    for module in _children_first(model, set()):
        if type(module) in SWAPS or (type(module) in OURS and module.activation is None):
            findings.tails[module].append(Chain((module,)))
        elif (forward := forwards.norm_forward(module)) and can_override(module, "forward"):
            _follow_known_norm(findings, module, forward)
        elif (forward := forwards.container_forward(module)) and can_override(module, "forward"):
            _follow_container(findings, module, forward)
        _follow_methods(findings, module)
    if findings.tails or findings.needed:  # the model has norms
        for module in model.modules():
            if type(module) is nn.MaxPool2d and can_override(module, "forward"):
                findings.needed.add(Leg(module, "forward", forwards.max_pool))
    return findings


def _children_first(module: nn.Module, seen: set[nn.Module]) -> Iterator[nn.Module]:
    if module not in seen:
        seen.add(module)
        for child in module.children():
            yield from _children_first(child, seen)
        yield module


def _follow_known_norm(findings: Findings, module: Any, forward: Any) -> None:
    leg = Leg(module, "forward", forward)
    findings.needed.add(leg)
    inside = [] if forward is forwards.frozen_norm else [module.drop, module.act]
    if chain := _through_layers(findings, Chain((module,), (leg,)), inside):
        findings.leave(chain, module)


def _follow_container(findings: Findings, module: Any, forward: Any) -> None:
    leg = Leg(module, "forward", forward)
    names, layers = list(module._modules), list(module._modules.values())
    is_sequence = forward is forwards.sequence
    for position, layer in enumerate(layers):
        kept = (
            at for at in range(position, len(names)) if not is_sequence and names[at] in module.return_layers
        )
        following = layers[position + 1 : next(kept, len(layers)) + 1]
        chain = findings.start([layer], leg, position > 0 and makes_new_tensor(layers[position - 1]))
        if chain := chain and _through_layers(findings, chain, following):
            if is_sequence:
                findings.leave(chain, module)
            else:
                findings.stop(chain, f"{type(module).__name__} returns its output")


def _through_layers(findings: Findings, chain: Chain, layers: Sequence[nn.Module]) -> Chain | None:
    """The chain after the layers, or None if it ends in one of them."""
    for layer in layers:
        result = findings.through(chain, layer)
        if result is None:
            findings.stop(chain, f"its output goes to {type(layer).__name__}, which does not fuse")
        if not isinstance(result, Chain):
            return None
        chain = result
    return chain


def _follow_methods(findings: Findings, module: nn.Module) -> None:
    sources = _chain_sources(findings, module)
    known = forwards.norm_forward(module) or forwards.container_forward(module)
    for name, function in _methods(type(module)) if sources else ():
        if known and name == "forward":
            continue
        # Only a method that names one of them is worth parsing.
        named = [each for key, each in sources if key in inspect.unwrap(function).__code__.co_names]
        try:
            if named and not can_override(module, name):
                raise Unreadable(f"{function.__qualname__} is replaced on the module, or pickled specially")
            if named:
                Follower(findings, module, name, read_source(undecorated(function))).follow_all()
        except Unreadable as error:
            for chain in (chain for each in named for chain in findings.tails[each]):
                findings.stop(chain, str(error))


def _chain_sources(findings: Findings, module: nn.Module) -> list[tuple[str, nn.Module]]:
    """The descendants whose output can be left pending, each with the attribute that a method would name."""
    return [
        (path.rpartition(".")[2], source)
        for path, owner in module.named_modules(remove_duplicate=False)
        for source in (owner, *(owner.children() if isinstance(owner, CONTAINERS) else ()))
        if path and source in findings.tails
    ]


def _methods(cls: type) -> list[tuple[str, FunctionType]]:
    members = {name: member for base in reversed(cls.__mro__) for name, member in vars(base).items()}
    return [
        (name, member)
        for name, member in members.items()
        if inspect.isfunction(member)
        and inspect.isfunction(inspect.unwrap(member))
        and not name.startswith("__")
        and (name == "forward" or not hasattr(nn.Module, name))
    ]
