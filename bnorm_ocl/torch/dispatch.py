"""Sends a call down the one path that suits it."""

from torch import Tensor

from bnorm_ocl.torch import composed, stock
from bnorm_ocl.torch.call import Spec, Tensors
from bnorm_ocl.torch.checks import check_keywords


def normalize(spec: Spec, tensors: Tensors) -> Tensor:
    check_keywords(tensors)
    return (stock if tensors.mask is None and spec.ranks == 1 else composed).run(spec, tensors)
