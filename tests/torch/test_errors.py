"""What PyTorch refuses we refuse in its words, our own keywords get clear errors, and nothing is written."""

import copy

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from twins import MODULES, SHAPE, make, random

import bnorm_ocl.torch as ours

REFUSED = {
    "one value a channel": lambda f, new: f.batch_norm(new(1, 8), new(8), new(8), training=True),
    "negative eps": lambda f, new: f.batch_norm(new(4, 8), new(8), new(8), training=True, eps=-1e-5),
    "no statistics in eval": lambda f, new: f.batch_norm(new(4, 8), None, None),
    "half of the statistics": lambda f, new: f.batch_norm(new(4, 8), new(8), None, training=True),
    "short statistics": lambda f, new: f.batch_norm(new(4, 8), new(7), new(7), training=True),
    "short weight": lambda f, new: f.batch_norm(new(4, 8), new(8), new(8), new(7)),
    "double weight": lambda f, new: f.batch_norm(new(4, 8), new(8), new(8), new(8).double(), new(8).double()),
    "number as weight": lambda f, new: f.batch_norm(new(4, 8), new(8), new(8), 1.0),
    "integers": lambda f, new: f.batch_norm(new(4, 8).int(), new(8), new(8)),
    "statistics with gradients": lambda f, new: f.batch_norm(new(4, 8), new(8).requires_grad_(), new(8)),
    "rank one": lambda f, new: f.group_norm(new(8), 2),
    "groups that do not divide": lambda f, new: f.group_norm(new(4, 8, 3), 3),
    "no groups": lambda f, new: f.group_norm(new(4, 8, 3), 0),
    "one value a group": lambda f, new: f.group_norm(new(1, 8), 8),
    "short bias": lambda f, new: f.group_norm(new(4, 8, 3), 2, new(8), new(4)),
    "one position": lambda f, new: f.instance_norm(new(4, 8, 1)),
    "instance norm without statistics": lambda f, new: f.instance_norm(new(4, 8, 3), use_input_stats=False),
}


def assert_same_error(call_ours, call_stock):
    with pytest.raises((ValueError, TypeError, RuntimeError, ZeroDivisionError)) as expected:
        call_stock()
    with pytest.raises(expected.type) as got:
        call_ours()
    assert str(got.value) == str(expected.value)


@pytest.mark.parametrize("case", REFUSED)
def test_functions_raise_pytorchs_errors(device, case):
    def new(*shape):
        return torch.rand(shape, device=device)

    assert_same_error(lambda: REFUSED[case](ours.functional, new), lambda: REFUSED[case](F, new))


@pytest.mark.parametrize(
    ("name", "options", "shape"),
    [
        ("BatchNorm1d", {}, SHAPE),
        ("BatchNorm2d", {}, (3, 8, 4)),
        ("BatchNorm2d", {}, (3, 7, 4, 6)),
        ("BatchNorm2d", {}, (1, 8, 1, 1)),
        ("BatchNorm2d", {"eps": 0.0}, SHAPE),
        ("BatchNorm3d", {}, SHAPE),
        ("InstanceNorm1d", {}, SHAPE),
        ("InstanceNorm2d", {"affine": True}, (3, 7, 4, 6)),
        ("SyncBatchNorm", {}, (8,)),
        ("SyncBatchNorm", {}, (3, 0)),
    ],
    ids=str,
)
def test_modules_raise_pytorchs_errors(device, name, options, shape):
    module, stock = (getattr(library, name)(8, **options).to(device) for library in (ours, nn))
    before, x = copy.deepcopy(module.state_dict()), torch.randn(shape, device=device)
    assert_same_error(lambda: module(x), lambda: stock(x))
    torch.testing.assert_close(module.state_dict(), before, rtol=0, atol=0)


def test_a_mask_does_not_hide_pytorchs_errors(device):
    x, mask = torch.randn(4, 8, device=device), torch.ones(4, dtype=torch.bool, device=device)
    weight = torch.ones(1, device=device)
    assert_same_error(
        lambda: ours.functional.batch_norm(x, None, None, weight, training=True, mask=mask),
        lambda: F.batch_norm(x, None, None, weight, training=True),
    )


@pytest.mark.parametrize("norm", MODULES)
@pytest.mark.parametrize(
    ("keyword", "value", "error"),
    [
        ("activation", "swish", ValueError),
        ("activation", nn.ReLU(), TypeError),
        ("residual", 1.0, TypeError),
        ("residual", torch.zeros(3, 8, 4, 5), ValueError),
        ("residual", torch.zeros(2, *SHAPE), ValueError),
        ("residual", torch.zeros(SHAPE, device="meta"), ValueError),
        ("pre_bias", torch.zeros(7), ValueError),
        ("pre_bias", torch.zeros(2, 8), ValueError),
        ("pre_bias", torch.zeros(3, 8, 1, 1), ValueError),
        ("mask", torch.ones(3, 4, 6), TypeError),
        ("mask", torch.ones(SHAPE, dtype=torch.bool), ValueError),
    ],
)
def test_a_wrong_keyword_is_named(device, norm, keyword, value, error):
    module = make(norm, device)
    before = copy.deepcopy(module.state_dict())
    if isinstance(value, torch.Tensor) and not value.is_meta:
        value = value.to(device)
    with pytest.raises(error, match=f"^{keyword}: got .*expected"):
        module(random(device), **{keyword: value})
    torch.testing.assert_close(module.state_dict(), before, rtol=0, atol=0)


def test_a_wrong_activation_is_refused_by_the_constructor():
    with pytest.raises(ValueError, match=r"^activation: got 'swish'"):
        ours.GroupNorm(2, 8, activation="swish")


def test_parameters_on_another_device_are_refused(cuda):
    with pytest.raises(RuntimeError, match="same device"):
        make("batch", "cpu")(random(cuda))
