"""Compares one of our modules with its twin: PyTorch's own module and operators, in float64 on the CPU."""

import copy
from unittest import mock

import torch
import torch.nn.functional as F
from torch import nn

import bnorm_ocl.torch as ours
from bnorm_ocl.torch import plan

MODULES = {
    "batch": lambda rank=4, **options: getattr(ours, f"BatchNorm{max(rank - 2, 1)}d")(8, **options),
    "group": lambda rank=4, **options: ours.GroupNorm(2, 8, **options),
    "instance": lambda rank=4, **options: getattr(ours, f"InstanceNorm{rank - 2}d")(
        8, **{"affine": True, "track_running_stats": True, **options}
    ),
}
SHAPE = (3, 8, 4, 6)
STOCK_ACTIVATIONS = {None: lambda x: x, "relu": F.relu, "silu": F.silu}
# Of the largest expected value. 16-bit results round once; the rest have a few dozen roundings behind them.
TOLERANCE = {torch.float64: 1e-12, torch.float32: 1e-5, torch.float16: 2**-10, torch.bfloat16: 2**-7}


def make(norm, device, dtype=torch.float32, **options):
    """A module whose parameters and statistics are not the defaults, which would hide a mix-up."""
    module = MODULES[norm](**options)
    with torch.no_grad():
        for tensor in module.state_dict().values():
            if tensor.is_floating_point():
                tensor.uniform_(0.5, 1.5)
    return module.to(device, dtype)


def fresh_plans():
    """A context in which no earlier call has a plan, and whose own plans do not outlive it."""
    return mock.patch.multiple(plan, _plans={}, _guarded={})


def channels_last(x):
    return x.movedim(1, -1).contiguous().movedim(-1, 1)


def random(device, shape=SHAPE, dtype=torch.float32, last=True):
    x = (torch.randn(shape) * 2 + 1).to(device, dtype)
    return (channels_last(x) if last else x).requires_grad_()


def twin_of(module):
    twin = copy.deepcopy(module).to("cpu", torch.float64)
    twin.__class__ = getattr(nn, type(module).__name__)
    twin.zero_grad()
    return twin


def wide(x):
    return x.detach().to("cpu", torch.float64).contiguous().requires_grad_(x.requires_grad)


def run_twin(twin, x, activation=None, residual=None, pre_bias=None):
    if pre_bias is not None:
        x = x + pre_bias.view(*pre_bias.shape, *[1] * (x.dim() - 2))
    y = twin(x)
    return STOCK_ACTIVATIONS[activation](y if residual is None else y + residual)


def assert_near(got, expected, dtype=None):
    assert got.shape == expected.shape
    tolerance = TOLERANCE.get(dtype or got.dtype, 0) * max(
        expected.abs().max().item() if got.numel() else 0, 1
    )
    torch.testing.assert_close(
        got.detach().cpu().double(), expected.detach().cpu().double(), rtol=0, atol=tolerance
    )


def assert_same_buffers(module, twin):
    for got, expected in zip(module.buffers(), twin.buffers(), strict=True):
        assert_near(got, expected)


def check(module, x, *, run=None, grad=None, activation=None, **tensors):
    """Runs both forward and backward, compares every output, gradient and buffer, and gives our output."""
    twin, wide_x = twin_of(module), wide(x)
    wide_tensors = {name: wide(tensor) for name, tensor in tensors.items()}
    y = (module if run is None else run)(x, activation=activation, **tensors)
    expected = run_twin(twin, wide_x, activation or module.activation, **wide_tensors)
    assert_near(y, expected, x.dtype)
    assert_same_buffers(module, twin)

    grad = torch.randn_like(y) if grad is None else grad
    leaves = [leaf for leaf in (x, *tensors.values(), *module.parameters()) if leaf.requires_grad]
    twin_leaves = [
        leaf for leaf in (wide_x, *wide_tensors.values(), *twin.parameters()) if leaf.requires_grad
    ]
    if leaves:
        gradients = torch.autograd.grad(y, leaves, grad)
        wanted = torch.autograd.grad(expected, twin_leaves, wide(grad))
        for gradient, expectation in zip(gradients, wanted, strict=True):
            assert_near(gradient, expectation, x.dtype)
    return y
