"""Tells whether tensors are like earlier ones, by the guard that PyTorch has in C++ for compiled code."""

from operator import attrgetter, itemgetter

from torch._C._dynamo.guards import TensorGuards

from bnorm_ocl.torch.call import Fields

_is_nested = attrgetter("is_nested")


class Guard:
    """Compares the class, dispatch keys, type, device, shape, strides and requires_grad of those at `places`.

    It keeps none of them alive. It never passes a call that has one tensor in two of the places.
    """

    def __init__(self, tensors: Fields, places: list[int]) -> None:
        self._pick = itemgetter(*places) if len(places) > 1 else itemgetter(slice(places[0], places[0] + 1))
        guards = TensorGuards(*self._pick(tensors), dynamic_dims_sizes=None, dynamic_dims_strides=None)
        self._check = guards.check

    def passes(self, tensors: Fields) -> bool:
        picked = self._pick(tensors)
        # A nested tensor has no strides, and PyTorch's guard aborts the process on one.
        return not any(map(_is_nested, picked)) and self._check(*picked)
