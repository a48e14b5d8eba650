"""What the analysis of a model knows about a norm's output on its way to an activation."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from torch import nn
from torch.nn.modules.conv import _ConvNd

from bnorm_ocl.torch.convert.overrides import Recipe
from bnorm_ocl.torch.convert.patterns import Fusable, activation_of
from bnorm_ocl.torch.convert.rewrite import Rewrite


@dataclass(eq=False)
class Leg:
    """The part of a chain's way that lies in one method, and the recipe that this part needs."""

    module: nn.Module
    method: str
    recipe: Recipe


@dataclass(frozen=True)
class Chain:
    norms: tuple[nn.Module, ...]  # several where branches or a list of modules share a call
    legs: tuple[Leg, ...] = ()
    skipped: tuple[nn.Module, ...] = ()  # the modules that are not called if it fuses
    private: bool = False  # no other code holds the norm's input, so other modules may run before the norm
    added: bool = False


@dataclass(frozen=True)
class Outcome:
    chain: Chain
    activation: Fusable | None = None
    reason: str = ""  # why it goes no further


@dataclass
class Findings:
    # For a module whose output can be left pending, the chains that reach its end.
    tails: dict[nn.Module, list[Chain]] = field(default_factory=lambda: defaultdict(list))
    outcomes: list[Outcome] = field(default_factory=list)
    needed: set[Leg] = field(default_factory=set)

    def start(self, callees: Sequence[Any], leg: Leg, fresh_input: bool) -> Chain | None:
        """The chain that comes out of a call to one of `callees`, if any does."""
        sources = [each for each in callees if isinstance(each, nn.Module) and each in self.tails]
        tails = [(source, tail) for source in sources for tail in self.tails[source]]
        if not tails:
            return None
        return Chain(
            norms=tuple(norm for _, tail in tails for norm in tail.norms),
            legs=(*(each for _, tail in tails for each in tail.legs), leg),
            skipped=tuple(each for source, tail in tails for each in (*tail.skipped, source)),
            private=all(fresh_input if source in tail.norms else tail.private for source, tail in tails),
            added=any(tail.added for _, tail in tails),
        )

    def through(self, chain: Chain, callee: Any, *args: Any, **kwargs: Any) -> Chain | Fusable | None:
        """Takes the chain into a call: gives the chain if it goes on, or the activation that ends it."""
        if isinstance(callee, nn.Module):
            chain = replace(chain, skipped=(*chain.skipped, callee))
        if type(callee) is nn.Identity:
            return chain
        activation = activation_of(callee, args, kwargs)
        if activation is not None:
            self.fuse(chain, activation)
        return activation

    def fuse(self, chain: Chain, activation: Fusable | None = None) -> None:
        self.outcomes.append(Outcome(chain, activation))
        self.needed.update(chain.legs)

    def stop(self, chain: Chain, reason: str) -> None:
        self.outcomes.append(Outcome(chain, reason=reason))

    def leave(self, chain: Chain, module: nn.Module) -> None:
        self.tails[module].append(chain)
        self.stop(chain, f"{type(module).__name__} returns its output, and no caller is seen to activate it")

    def recipes(self) -> dict[nn.Module, dict[str, Recipe]]:
        recipes: dict[nn.Module, dict[str, Recipe]] = defaultdict(dict)
        for leg in self.needed:
            recipes[leg.module][leg.method] = merged(leg.recipe, recipes[leg.module].get(leg.method))
        return recipes


def merged(recipe: Recipe, other: Recipe | None) -> Recipe:
    """Each leg finishes its value on every path, so any union of legs is right too."""
    if isinstance(recipe, Rewrite) and isinstance(other, Rewrite):
        return Rewrite(recipe.digest, recipe.edits | other.edits)
    return recipe


def makes_new_tensor(callee: object) -> bool:
    return isinstance(callee, _ConvNd | nn.Linear)
