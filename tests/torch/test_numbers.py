"""Hostile numbers, and the two differences from PyTorch, which hold on every path."""

import contextlib
import copy
import functools

import pytest
import torch
from torch.autograd import forward_ad
from torch.utils.checkpoint import checkpoint
from twins import (
    MODULES,
    SHAPE,
    assert_near,
    assert_same_buffers,
    channels_last,
    check,
    make,
    random,
    twin_of,
    wide,
)

from bnorm_ocl.torch import devices, plan

norms = pytest.mark.parametrize("norm", MODULES)
layouts = pytest.mark.parametrize("arrange", [channels_last, torch.Tensor.contiguous], ids=["last", "first"])


def lose_the_runtimes(monkeypatch):
    monkeypatch.setattr(devices, "usable", lambda device: False)
    monkeypatch.setattr(plan, "_plans", {})
    monkeypatch.setattr(plan, "_guarded", {})


@pytest.fixture(params=["kernels", "composed"])
def accurate_path(request):
    with forward_ad.dual_level() if request.param == "composed" else contextlib.nullcontext():
        yield


@pytest.fixture(params=["kernels", "composed", "stock", "compiled", "compiled stock"])
def through(request, monkeypatch):
    """Wraps a module so that it takes one of the paths."""
    torch.compiler.reset()
    if "stock" in request.param:
        lose_the_runtimes(monkeypatch)
    compiled = functools.partial(torch.compile, backend="aot_eager", fullgraph=True)
    with forward_ad.dual_level() if request.param == "composed" else contextlib.nullcontext():
        yield compiled if "compiled" in request.param else lambda module: module


@norms
@layouts
def test_a_far_mean(device, accurate_path, norm, arrange):
    signs = torch.tensor([-1.0, 1.0], device=device).repeat(3).expand(SHAPE)
    y = MODULES[norm]().to(device)(arrange(10000 + signs))
    assert_near(y, signs)


def test_a_million_rows(device, accurate_path):
    signs = torch.tensor([[-1.0], [1.0]], device=device).repeat(500_000, 8)
    assert_near(MODULES["batch"](rank=2).to(device)(101 + signs), signs)


@norms
@pytest.mark.parametrize("value", [1e-30, 0.1, 1.2e10])
def test_constant_input_gives_exactly_the_shift(device, accurate_path, norm, value):
    module = make(norm, device)
    y = module(channels_last(torch.full(SHAPE, value, device=device)))
    assert torch.equal(y, module.bias.view(8, 1, 1).expand(SHAPE))


@pytest.mark.parametrize("norm", ["group", "instance"])
def test_zero_eps(device, accurate_path, norm):
    check(make(norm, device, eps=0.0), random(device))


def test_half_values_whose_squares_overflow(device, accurate_path):
    x = (random(device).detach() * 5000).half().requires_grad_()
    check(make("batch", device), x, grad=(torch.randn_like(x) * 5000))


@norms
def test_huge_values_never_give_quiet_zeros(device, accurate_path, norm):
    module, x = make(norm, device), random(device) * 1e30
    expected, y = twin_of(module)(wide(x)), module(x).cpu()
    assert_near(torch.where(y.isnan(), expected, y), expected, torch.float32)


@pytest.mark.parametrize("activation", ["relu", "silu"])
def test_zero_and_negative_scales(device, accurate_path, activation):
    module = make("batch", device, activation=activation)
    module.weight.data[:4] = torch.tensor([0.0, -1.0, 0.0, -0.3])
    module.bias.data[0] = -1.0
    check(module, random(device))


@pytest.mark.parametrize("norm", ["batch", "instance"])
@pytest.mark.parametrize("poison", [torch.nan, torch.inf])
def test_non_finite_statistics_harm_one_channel_and_leave_its_running_ones(device, through, norm, poison):
    module, x = make(norm, device, activation="relu"), random(device).detach()
    twin, before = twin_of(module), copy.deepcopy(module)
    expected = twin(wide(x)).relu()
    x[1, 5, 2, 3] = poison
    y = through(module)(x)
    assert y[1, 5].isnan().all()
    assert_near(y[:, :5], expected[:, :5])
    twin.running_mean[5], twin.running_var[5] = before.running_mean[5].item(), before.running_var[5].item()
    assert_same_buffers(module, twin)


@pytest.mark.parametrize(("norm", "momentum"), [("batch", 0.1), ("batch", None), ("instance", 0.1)])
@pytest.mark.parametrize("reentrant", [True, False], ids=["reentrant", "hooks"])
def test_checkpointing_updates_the_statistics_once(device, through, norm, momentum, reentrant):
    module = make(norm, device, activation="relu", momentum=momentum)
    wrapped = through(module)
    for _ in range(2):
        twin, x = twin_of(module), random(device)
        wide_x, grad = wide(x), torch.randn_like(x)
        checkpoint(wrapped, x, use_reentrant=reentrant).backward(grad)
        twin(wide_x).relu().backward(wide(grad))
        assert_near(x.grad, wide_x.grad)
        assert_same_buffers(module, twin)


@norms
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_pytorchs_operator_takes_what_the_kernels_take(device, monkeypatch, norm, dtype):
    lose_the_runtimes(monkeypatch)
    x = random(device, dtype=dtype)
    y = check(make(norm, device), x)
    assert (y.dtype, y.stride()) == (x.dtype, x.stride())
