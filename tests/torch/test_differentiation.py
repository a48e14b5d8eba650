"""Gradients of every order and mode."""

import pytest
import torch
from torch.autograd import gradcheck, gradgradcheck
from twins import MODULES, assert_near, make, random, run_twin, twin_of, wide

from bnorm_ocl.torch import functional

SMALL = (2, 4, 3)
CASES = {
    "batch": {},
    "batch, relu": {"activation": "relu"},
    "batch, add": {"residual": True},
    "batch, add, relu": {"activation": "relu", "residual": True},
    "batch, masked add": {"residual": True, "mask": True},
    "eval, add, relu": {"activation": "relu", "residual": True},
    "frozen, relu": {"activation": "relu"},
    "frozen, add, relu": {"activation": "relu", "residual": True},
    "group, bias, add, silu": {"activation": "silu", "residual": True, "pre_bias": True},
    "instance, masked": {"mask": True},
}


def build(case, device):
    """A function of tensors, and the tensors."""
    kind, options = case.split(",")[0], CASES[case]
    shapes = {
        "input": SMALL,
        "weight": SMALL[1:2],
        "bias": SMALL[1:2],
        "residual": SMALL,
        "pre_bias": SMALL[:2],
    }
    names = ["input", "weight", "bias", *(name for name in ("residual", "pre_bias") if name in options)]
    tensors = [random(device, shapes[name], torch.float64, last=False) for name in names]
    fixed = {"activation": options.get("activation")}
    if "mask" in options:
        fixed["mask"] = torch.tensor([[True, True, True], [True, False, True]], device=device)
    if kind == "frozen":
        tensors[1:3] = [tensor.detach() for tensor in tensors[1:3]]
    if kind == "group":
        function, fixed["num_groups"] = functional.group_norm, 2
    elif kind == "instance":
        function = functional.instance_norm
    else:
        function, fixed["training"] = functional.batch_norm, kind == "batch"
        for name in ("running_mean", "running_var"):
            fixed[name] = None if kind == "batch" else torch.rand(4, dtype=torch.float64, device=device) + 0.5
    return lambda *values: function(**dict(zip(names, values, strict=True)), **fixed), tensors


@pytest.mark.parametrize("case", CASES)
def test_gradcheck(device, launches, case):
    assert gradcheck(*build(case, device), check_forward_ad=True, check_batched_grad=True, fast_mode=True)
    assert any(problem.backward for problem in launches)


@pytest.mark.parametrize("case", CASES)
def test_gradgradcheck(device, case):
    function, tensors = build(case, device)
    assert gradgradcheck(function, tensors, check_fwd_over_rev=True, fast_mode=True)
    # That only shows the second derivative to be the derivative of the differentiable first one.
    y, leaves = function(*tensors), [tensor for tensor in tensors if tensor.requires_grad]
    grad = torch.randn_like(y)
    differentiable = torch.autograd.grad(y, leaves, grad, create_graph=True)
    torch.testing.assert_close(differentiable, torch.autograd.grad(y, leaves, grad))


@pytest.mark.parametrize("activation", ["relu", "silu"])
def test_gradient_penalty_with_a_residual_made_from_the_input(device, activation):
    def penalize(forward, x):
        (gradient,) = torch.autograd.grad(forward(x, 2 * x).square().sum(), x, create_graph=True)
        gradient.square().sum().backward()

    module, x = make("batch", device, torch.float64), random(device, dtype=torch.float64)
    twin, wide_x = twin_of(module), wide(x)
    penalize(lambda x, residual: module(x, residual=residual, activation=activation), x)
    penalize(lambda x, residual: run_twin(twin, x, activation, residual), wide_x)
    assert_near(x.grad, wide_x.grad)
    assert_near(module.weight.grad, twin.weight.grad)
    assert module.num_batches_tracked == 1


@pytest.mark.parametrize("norm", MODULES)
def test_per_sample_gradients(device, norm):
    module = make(norm, device, **({} if norm == "group" else {"track_running_stats": False}))
    xs = torch.randn(2, 3, 8, 4, 6, device=device)
    module(xs[0])

    def gradients(module, xs):
        def loss(parameters, x):
            return torch.func.functional_call(module, parameters, (x,)).sin().sum()

        return torch.vmap(torch.func.grad(loss), (None, 0))(dict(module.named_parameters()), xs)

    expected = gradients(twin_of(module), wide(xs))
    for name, gradient in gradients(module, xs).items():
        assert_near(gradient, expected[name])


def test_vmap_over_an_ensemble_updates_each_members_statistics(device):
    members, x = [make("batch", device) for _ in range(2)], random(device)
    state = torch.func.stack_module_state(members)
    ys = torch.vmap(lambda state: torch.func.functional_call(members[0], state, (x,)))(state)
    for index, twin in enumerate(map(twin_of, members)):
        assert_near(ys[index], twin(wide(x)))
        assert_near(state[1]["running_var"][index], twin.running_var)


def test_vmap_over_a_backward_pass(device):
    module, x = make("batch", device, activation="relu"), random(device)
    y, grads = module(x, residual=x), torch.randn(2, *x.shape, device=device)

    def backward(grad):
        return torch.autograd.grad(y, x, grad, retain_graph=True)[0]

    assert_near(torch.vmap(backward)(grads), torch.stack([backward(grad) for grad in grads]))


def test_a_gradient_that_is_zero_without_memory(device):
    x = random(device, last=False)
    make("batch", device)(x).sgn().sum().backward()
    assert not x.grad.any()
