"""`torch.compile(model, backend="bnorm_ocl")`: our norms, fused, and Inductor for everything else."""

import operator
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, fx
from torch._dynamo.backends.registry import lookup_backend
from torch._inductor import list_mode_options
from torch.fx.experimental.symbolic_shapes import guard_scalar
from torch.multiprocessing.reductions import StorageWeakRef
from torch.nn import functional as F
from torch.utils._pytree import tree_leaves

from bnorm_ocl.activations import Activation
from bnorm_ocl.torch import functional, ops
from bnorm_ocl.torch.activations import IDENTITY, Flat, flatten
from bnorm_ocl.torch.convert.patterns import Match
from bnorm_ocl.torch.dispatch import normalize

SYMBOLS = (torch.SymInt, torch.SymFloat, torch.SymBool)
STOCK_NORMS = (F.batch_norm, F.group_norm, F.instance_norm)


def compile_graph(
    graph: fx.GraphModule,
    inputs: Sequence[Any],
    *,
    mode: str | None = None,
    options: dict[str, Any] | None = None,
) -> Any:
    """`mode` and `options` are Inductor's."""
    fuse(graph)
    inductor: Any = lookup_backend("inductor")
    return inductor(graph, inputs, config_patches=list_mode_options(mode or "default") | (options or {}))


def fuse(graph: fx.GraphModule) -> None:
    """Replaces each norm in Dynamo's graph, with the add and activation after it, by `fused_norm`."""
    for module in graph.modules():  # activation checkpointing and control flow have graphs of their own
        if isinstance(module, fx.GraphModule):
            for node in list(module.graph.nodes):
                if node.target in STOCK_NORMS and node.args:
                    _fuse_norm(node.target.__name__, [node])
                elif _is_our_plain_norm(node):
                    _fuse_norm("operator", [node, *node.users])
            module.recompile()


def fused_norm(
    kind: str,
    args: tuple,
    kwargs: dict[str, Any],
    residual: Tensor | None,
    activation: Flat,
    dtype: torch.dtype,
) -> Tensor:
    args, kwargs = fx.node.map_aggregate((args, kwargs), _concrete)
    if kind == "operator":
        spec, tensors, _ = ops.parse(args)
        output = normalize(spec._replace(activation=activation), tensors._replace(residual=residual))
    else:
        output = getattr(functional, kind)(
            *args, **kwargs, residual=residual, activation=Activation(*activation)
        )
    # The rest of the graph was traced for the stock type, which under autocast may be wider than ours.
    return output.to(dtype)


def _is_our_plain_norm(node: fx.Node) -> bool:
    """A norm of a converted model that `convert` could not fuse. Its one user picks the output."""
    if node.target is not torch.ops.bnorm_ocl.norm.default or [user.args[1:] for user in node.users] != [
        (0,)
    ]:
        return False
    spec, tensors, _ = ops.parse(node.args)
    return spec.activation == IDENTITY and tensors.residual is None and tensors.mask is None


def _fuse_norm(kind: str, chain: list[fx.Node]) -> None:
    norm = chain[0]
    match, residual = Match(_example(norm.args[0])), None
    operands = list(norm.all_input_nodes)
    while match.activation is None and len(chain[-1].users) == 1:
        last, [user] = chain[-1], chain[-1].users
        if not _can_wait(last, user, operands):
            break
        if (other := _added_to(last, user)) is not None and match.take_add(
            _example(other), user.args[0] is last
        ):
            residual = other
            operands.append(other)
        elif not _take_call(match, last, user):
            break
        chain.append(user)
    last = chain[-1]
    arguments = (kind, norm.args, norm.kwargs, residual, flatten(match.activation), _example(last).dtype)
    with last.graph.inserting_after(last):
        last.replace_all_uses_with(last.graph.call_function(fused_norm, arguments), propagate_meta=True)
    for node in reversed(chain):
        node.graph.erase_node(node)


def _added_to(value: fx.Node, user: fx.Node) -> Any:
    """The tensor that `user` adds to `value`. `other += value` does not count: aliases must see that sum."""
    if user.target not in (operator.add, operator.iadd, torch.add, "add", "add_") or user.kwargs:
        return None
    others = [each for each in user.args if each is not value]
    if len(others) != 1 or (user.target in (operator.iadd, "add_") and user.args[0] is not value):
        return None
    return others[0] if isinstance(_example(others[0]), Tensor) else None


def _take_call(match: Match, value: fx.Node, user: fx.Node) -> bool:
    if user.op not in ("call_function", "call_method") or user.args[:1] != (value,):
        return False
    args, kwargs = fx.map_arg((user.args[1:], user.kwargs), _example)
    return match.take_call(user.target, args, kwargs)


def _can_wait(start: fx.Node, end: fx.Node, operands: list[fx.Node]) -> bool:
    """Whether the nodes in between leave alone the operands' memory, and modes such as autocast."""
    memory = _memory(operands)
    node = start.next
    while node is not end:
        if not isinstance(_example(node), (Tensor, *SYMBOLS)) or memory & _memory(node.all_input_nodes):
            return False
        node = node.next
    return True


def _memory(nodes: list[fx.Node]) -> set[StorageWeakRef]:
    tensors = tree_leaves([_example(node) for node in nodes])
    return {
        StorageWeakRef(x.untyped_storage())
        for x in tensors
        if isinstance(x, Tensor) and torch._C._has_storage(x)
    }


def _example(value: Any) -> Any:
    return value.meta.get("example_value") if isinstance(value, fx.Node) else value


def _concrete(value: Any) -> Any:
    """Kernels are planned for one eps, momentum and number of groups."""
    return guard_scalar(value) if isinstance(value, SYMBOLS) else value
