"""A call that comes again skips the checks. One that only resembles it must not."""

from unittest import mock

import pytest
import torch
from twins import assert_near, check, make, random

from bnorm_ocl.torch import functional, plan

pytestmark = pytest.mark.usefixtures("no_plans")


def repeat(call):
    """The first call makes a plan, the second a guard, and the third passes that."""
    return [call() for _ in range(3)][-1]


@pytest.mark.parametrize("residual", ["none", "other", "input"])
def test_a_repeated_call_builds_no_full_key(device, residual):
    module, x = make("batch", device, activation="relu"), random(device)
    tensors = {"none": {}, "other": {"residual": random(device)}, "input": {"residual": x}}[residual]
    expected = repeat(lambda: module(x, **tensors))
    with mock.patch.object(plan, "_key", side_effect=AssertionError):
        assert torch.equal(module(x, **tensors), expected)


@pytest.mark.parametrize("norm", ["batch", "group", "instance"])
def test_each_change_between_calls_is_seen(device, norm):
    module = make(norm, device, activation="relu")
    inputs = [
        random(device),
        random(device, last=False),
        random(device).detach(),
        random(device, dtype=torch.bfloat16),
    ]
    changes = [
        lambda: None,
        lambda: module.requires_grad_(False),
        lambda: module.bias.requires_grad_(True),
        lambda: setattr(module.weight, "data", module.weight.repeat_interleave(2)[::2]),
        lambda: setattr(module.weight, "data", module.weight.contiguous()),
        lambda: setattr(module, "eps", 0.5),
        module.eval,
    ]
    for change in changes:
        change()
        for x in inputs:
            with torch.no_grad():
                repeat(lambda x=x: module(x))
            repeat(lambda x=x: check(module, x))
    repeat(lambda: check(module.bfloat16(), inputs[-1]))


def test_a_parameter_that_shrinks_is_refused(device):
    module, x = make("batch", device), random(device)
    repeat(lambda: module(x))
    module.weight.data = module.weight.data[:4]
    with pytest.raises(RuntimeError, match="8"):
        module(x)


def test_one_tensor_in_two_places_adds_no_guards(device):
    x, ones = random(device), torch.ones(8, device=device)
    y = repeat(lambda: functional.group_norm(x, 2, ones, ones))
    assert_near(y, torch.nn.functional.group_norm(x, 2) + 1)
    assert not plan._guarded


@pytest.mark.filterwarnings("ignore:.*nested")
def test_a_nested_residual_raises(device):
    module, x, residual = make("batch", device), random(device), random(device).detach()
    repeat(lambda: module(x, residual=residual))
    with pytest.raises(RuntimeError, match="Nested"):
        module(x, residual=torch.nested.nested_tensor(list(residual)))


@pytest.mark.parametrize("place", range(3), ids=["input", "weight", "gradient"])
@pytest.mark.parametrize(
    "lazy",
    [torch._neg_view, lambda x: torch._efficientzerotensor(x.shape, dtype=x.dtype, device=x.device)],
    ids=["negated", "zeros"],
)
def test_a_tensor_whose_memory_lacks_its_values(device, place, lazy):
    def step(norm, x, weight, gradient):
        bias = torch.ones(8, device=device, requires_grad=True)
        y = norm(x, None, None, weight, bias, True)
        return y, *torch.autograd.grad(y, bias, gradient)

    tensors = [
        random(device, last=False).detach(),
        torch.rand(8, device=device),
        random(device, last=False).detach(),
    ]
    repeat(lambda: step(functional.batch_norm, *tensors))
    tensors[place] = lazy(tensors[place])
    expected = step(
        torch.nn.functional.batch_norm, *(torch.empty(x.shape, device=device).copy_(x) for x in tensors)
    )
    for got, wanted in zip(repeat(lambda: step(functional.batch_norm, *tensors)), expected, strict=True):
        assert_near(got, wanted)
