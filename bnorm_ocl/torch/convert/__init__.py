"""Converts a model in place, so that its norms run on our kernels, fused with what follows them."""

from typing import TypeVar

from torch import nn

from bnorm_ocl.torch.convert.analysis import analyse
from bnorm_ocl.torch.convert.overrides import install, uninstall
from bnorm_ocl.torch.convert.pending import OURS, SWAPS
from bnorm_ocl.torch.convert.report import FusionReport, describe

__all__ = ["convert", "fusion_report", "revert"]

Model = TypeVar("Model", bound=nn.Module)
# Marks a swapped norm. One that was built as ours stays so, for its caller may pass it a residual.
SWAPPED = "_bnorm_ocl_swapped"


def convert(model: Model) -> Model:
    """Swaps the model's norms for ours, and fuses norm → (add) → activation where that is safe.

    It works in place and returns the model, which keeps its class, its parameters and its state_dict.
    Call it again after editing the model. `fusion_report` says what it did.
    """
    _check(model)
    recipes = analyse(model).recipes()
    for module in model.modules():
        uninstall(module)
        install(module, recipes.get(module, {}))
        if type(module) in SWAPS:
            module.__class__ = SWAPS[type(module)]
            vars(module)[SWAPPED] = True
    return model


def revert(model: Model) -> Model:
    """Undoes `convert`, in place, and returns the model."""
    _check(model)
    for module in model.modules():
        uninstall(module)
        if type(module) in OURS and vars(module).pop(SWAPPED, False):
            module.__class__ = OURS[type(module)]
    return model


def fusion_report(model: nn.Module) -> FusionReport:
    """What each norm of the model is fused with now, and if with no activation, why not. Print it."""
    _check(model)
    return describe(model)


def _check(model: object) -> None:
    if not isinstance(model, nn.Module):
        raise TypeError(
            f"model: got {type(model).__name__}, expected a torch.nn.Module. For a pipeline, pass each of "
            "its models, such as pipeline.unet."
        )
