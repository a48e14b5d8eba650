"""Says what is fused in a model as it stands, and why the rest is not."""

from collections import defaultdict
from dataclasses import dataclass

from torch import nn
from torch.nn.modules.batchnorm import _NormBase

from bnorm_ocl.activations import Activation
from bnorm_ocl.torch.convert.analysis import analyse
from bnorm_ocl.torch.convert.chain import Chain, Outcome, merged
from bnorm_ocl.torch.convert.forwards import norm_forward
from bnorm_ocl.torch.convert.overrides import installed
from bnorm_ocl.torch.convert.pending import OURS, SWAPS, is_watched


@dataclass(frozen=True)
class NormReport:
    name: str  # as in named_modules()
    converted: bool
    residual: bool = False
    activation: str | None = None
    reason: str = ""  # why it has no activation

    def __str__(self) -> str:
        if not self.converted:
            return f"left alone: {self.reason}"
        steps = " + ".join(filter(None, ("norm", "add" if self.residual else None, self.activation)))
        return f"{steps}: {self.reason}" if self.reason else steps


@dataclass(frozen=True)
class FusionReport:
    norms: tuple[NormReport, ...]

    @property
    def activations(self) -> int:
        return sum(norm.activation is not None for norm in self.norms)

    @property
    def residuals(self) -> int:
        return sum(norm.residual for norm in self.norms)

    def __str__(self) -> str:
        width = max((len(norm.name) for norm in self.norms), default=0)
        total = (
            f"{sum(norm.converted for norm in self.norms)} of {len(self.norms)} norms converted, "
            f"{self.activations} with an activation, {self.residuals} with an add"
        )
        return "\n".join([*(f"{norm.name:{width}}  {norm}" for norm in self.norms), total])


def describe(model: nn.Module) -> FusionReport:
    names = {module: name for name, module in model.named_modules()}
    outcomes = defaultdict(list)
    for outcome in analyse(model).outcomes:
        for norm in outcome.chain.norms:
            outcomes[norm].append(outcome)
    norms = [
        module for module in names if isinstance(module, _NormBase | nn.GroupNorm) or norm_forward(module)
    ]
    return FusionReport(tuple(_describe_norm(norm, outcomes[norm], names) for norm in norms))


def _describe_norm(norm: nn.Module, outcomes: list[Outcome], names: dict[nn.Module, str]) -> NormReport:
    if type(norm) not in OURS and "forward" not in installed(norm):
        known = type(norm) in SWAPS or norm_forward(norm)
        reason = "it has not been converted" if known else f"the forward of {type(norm).__name__} is unknown"
        return NormReport(names[norm], converted=False, reason=reason)
    if own := getattr(norm, "activation", None):
        return NormReport(names[norm], True, activation=Activation.parse(own).name)
    fusions = [(each, _hindrance(each.chain, names)) for each in outcomes if not each.reason]
    working = [outcome for outcome, hindrance in fusions if not hindrance]
    for outcome in working:
        if outcome.activation is not None:
            return NormReport(
                names[norm], True, outcome.chain.added, Activation.parse(outcome.activation).name
            )
    # Later outcomes come from further out in the model, where the output's way really ends.
    reasons = [*(each.reason for each in outcomes), *(hindrance for _, hindrance in fusions)]
    reason = next(filter(None, reversed(reasons)), "no method of its parents is seen to call it")
    return NormReport(names[norm], True, residual=bool(working), reason=reason)


def _hindrance(chain: Chain, names: dict[nn.Module, str]) -> str:
    """What keeps a chain that could fuse from fusing now."""
    for module in chain.skipped:
        if is_watched(module):
            return (
                f"{names.get(module, module)} has a hook or a wrapped forward, which must see its own tensors"
            )
    for leg in chain.legs:
        recipe = installed(leg.module).get(leg.method)
        if recipe is None or merged(leg.recipe, recipe) != recipe:
            return f"{names[leg.module] or 'the model'} is not converted as it now stands: call convert again"
    return ""
