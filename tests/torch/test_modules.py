"""The modules and functions against PyTorch's, call by call."""

import copy
import inspect
import pickle

import pytest
import torch
import torch.nn.functional as F
from torch import nn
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

import bnorm_ocl.torch as ours
from bnorm_ocl.activations import KINDS, Activation
from bnorm_ocl.check.formulas import formula
from bnorm_ocl.torch import plan
from bnorm_ocl.torch.activations import activate, flatten

norms = pytest.mark.parametrize("norm", MODULES)
layouts = pytest.mark.parametrize("last", [True, False], ids=["last", "first"])


@norms
@layouts
@pytest.mark.parametrize("training", [True, False], ids=["train", "eval"])
def test_plain_call_matches_pytorch(device, launches, norm, last, training):
    x = random(device, last=last)
    assert check(make(norm, device).train(training), x).stride() == x.stride()
    assert [problem.backward for problem in launches] == [False, True]


@norms
@pytest.mark.parametrize("activation", [None, "relu", "silu"])
def test_residual_and_activation_are_fused(device, launches, norm, activation):
    check(make(norm, device, activation=activation), random(device), residual=random(device))
    assert launches[0].residual
    assert launches[0].activation == Activation.parse(activation)


@pytest.mark.parametrize("norm", ["batch", "group"])
@pytest.mark.parametrize("shape", [(8,), (3, 8), (1, 8)], ids=str)
def test_pre_bias(device, norm, shape):
    check(make(norm, device), random(device), pre_bias=random(device, shape, last=False))


def test_a_calls_activation_overrides_the_modules(device):
    check(make("batch", device, activation="silu"), random(device), activation="relu")


@pytest.mark.parametrize("name", KINDS)
def test_each_activation_in_pytorchs_operators_has_the_kernels_formula(name):
    constants = dict(zip(KINDS[name].defaults, (0.5, 1.5, 2.0), strict=False))
    activation = Activation(name, **constants)
    z = torch.linspace(-7.03, 7.01, 57, dtype=torch.float64, requires_grad=True)
    y = activate(z, flatten(activation))
    value, slope = formula(activation)[:2]
    assert_near(y, torch.from_numpy(value(z.detach().numpy())))
    assert_near(torch.autograd.grad(y.sum(), z)[0], torch.from_numpy(slope(z.detach().numpy())))


@pytest.mark.parametrize("shape", [(6, 8), (3, 8, 24), (3, 8, 2, 3, 4)], ids=str)
@layouts
def test_every_rank_keeps_its_layout(device, launches, shape, last):
    x = random(device, shape, last=last)
    assert check(make("batch", device, rank=len(shape)), x).stride() == x.stride()
    assert launches


def test_rank_six(device, launches):
    x = random(device, (3, 8, 2, 2, 2, 3))
    assert check(make("group", device), x).stride() == x.stride()
    assert launches


def test_unbatched_instance_norm(device):
    x, residual = (random(device, SHAPE[1:], last=False) for _ in range(2))
    check(make("instance", device), x, residual=residual)


@pytest.mark.parametrize(
    ("dtype", "parameters"),
    [
        (torch.bfloat16, torch.float32),
        (torch.bfloat16, torch.bfloat16),
        (torch.float16, torch.float16),
        (torch.float64, torch.float64),
    ],
    ids=str,
)
def test_types(device, launches, dtype, parameters):
    assert check(make("batch", device, parameters), random(device, dtype=dtype)).dtype == dtype
    assert len(launches) == 2


def test_narrow_weight_beside_wide_bias_and_statistics(device, launches):
    module = make("batch", device)
    module.weight.data = module.weight.data.bfloat16()
    check(module, random(device, dtype=torch.bfloat16))
    assert len(launches) == 2


@norms
def test_autocast_gives_pytorchs_type(device, launches, norm):
    module, x = make(norm, device), random(device, dtype=torch.bfloat16)
    stock = twin_of(module).to(device, torch.float32)
    with torch.autocast(device.type, torch.bfloat16):
        assert check(module, x).dtype == stock(x).dtype
        assert module(x, activation="silu").dtype == torch.bfloat16
    assert len(launches) == 3


@pytest.mark.parametrize(
    "options",
    [{"momentum": None}, {"momentum": 0.7}, {"affine": False}, {"track_running_stats": False}],
    ids=str,
)
def test_batch_norm_options(device, options):
    module = make("batch", device, **options)
    for training in (True, True, True, False):
        check(module.train(training), random(device))


def test_statistics_stay_once_tracking_is_switched_off(device):
    module = make("batch", device)
    module.track_running_stats = False
    check(module, random(device))
    assert module.num_batches_tracked == 0


@pytest.mark.parametrize("training", [True, False], ids=["train", "eval"])
def test_frozen_parameters(device, launches, training):
    module = make("batch", device, activation="relu").requires_grad_(False).train(training)
    check(module, random(device))
    assert launches[1].direction == "backward_data"


def test_input_without_gradient(device):
    check(make("batch", device), random(device).detach())


@norms
def test_empty_batch(device, norm):
    module = make(norm, device)
    before = copy.deepcopy(module)
    x = random(device, (0, 8, 4, 6))
    y = module(x, activation="relu")
    y.sum().backward()
    assert y.shape == x.grad.shape == x.shape
    for name in ("running_mean", "running_var"):
        assert norm == "group" or torch.equal(getattr(module, name), getattr(before, name))
    assert norm != "batch" or module.num_batches_tracked == 1


def misaligned(x):
    room = torch.empty(x.numel() + 1, dtype=x.dtype, device=x.device)
    return room[1:].as_strided(x.shape, x.stride()).copy_(x)


VIEWS = {
    "misaligned": misaligned,
    "channel slice": lambda x: torch.cat([x, x], 1)[:, 3:11],
    "stepped": lambda x: x.repeat_interleave(2, 3)[..., ::2],
    "broadcast": lambda x: x[:1].expand_as(x),
    "permuted": lambda x: x.transpose(0, 3).contiguous().transpose(0, 3),
    "other layout": lambda x: x.contiguous(),
}


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("role", ["input", "residual", "grad"])
def test_any_strides(device, launches, view, role):
    tensors = {name: random(device) for name in ("input", "residual", "grad")}
    tensors[role] = VIEWS[view](tensors[role].detach()).requires_grad_(role != "grad")
    check(make("batch", device, activation="relu"), tensors.pop("input"), **tensors)
    assert len(launches) == 2


def test_a_slice_of_a_channels_last_tensor_gives_a_channels_last_output(device):
    y = make("batch", device)(VIEWS["channel slice"](random(device)))
    assert y.is_contiguous(memory_format=torch.channels_last)


def test_strided_parameters_and_statistics(device):
    module = make("batch", device)
    for tensor in (module.weight, module.bias):
        tensor.data = tensor.data.repeat_interleave(2)[::2]
    check(module, random(device))
    module.running_mean = module.running_mean.repeat_interleave(2)[::2]
    check(module, random(device))
    check(module.eval(), random(device))


def test_a_residual_may_broadcast_and_promote(device):
    module = make("batch", device, activation="relu")
    check(module, random(device), residual=random(device, (8, 1, 6), last=False))
    assert module(random(device, dtype=torch.bfloat16), residual=random(device)).dtype == torch.float32


@pytest.mark.parametrize("with_residual", [False, True])
def test_the_output_may_be_changed_in_place(device, with_residual):
    module = make("batch", device)
    tensors = {"residual": random(device)} if with_residual else {}
    check(
        module,
        random(device),
        run=lambda *a, **k: module(*a, **k).neg_().neg_(),
        activation="relu",
        **tensors,
    )


def test_changing_the_input_before_backward_is_caught(device):
    x = random(device) * 1
    y = make("batch", device)(x)
    x.add_(1)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()


@pytest.mark.parametrize("norm", ["batch", "instance"])
def test_buffers_get_new_versions_as_pytorchs_do(device, norm):
    def changed(module, x):
        before = [buffer._version for buffer in module.buffers()]
        module(x)
        return [buffer._version > version for buffer, version in zip(module.buffers(), before, strict=True)]

    module, x = make(norm, device), random(device)
    assert changed(module, x) == changed(twin_of(module), wide(x))


def test_hooks_may_give_saved_tensors_back_in_another_layout(device):
    module = make("batch", device, activation="silu")

    def run(x, **keywords):
        with torch.autograd.graph.saved_tensors_hooks(lambda x: x.cpu().contiguous(), lambda x: x.to(device)):
            return module(x, **keywords)

    check(module, random(device), run=run, residual=random(device))


def test_a_parametrized_weight(device):
    module, x = make("batch", device), random(device)
    twin = twin_of(module)
    for each in (module, twin):
        nn.utils.parametrize.register_parametrization(each, "weight", nn.Softplus())
    assert_near(module(x), twin(wide(x)))


def saved_bytes(function):
    storages = {}

    def pack(x):
        storages[x.data_ptr()] = x.nbytes
        return x

    with torch.autograd.graph.saved_tensors_hooks(pack, lambda x: x):
        function()
    return sum(storages.values())


def test_backward_keeps_the_input_and_at_most_a_bit_an_element(device):
    module, x, residual = make("batch", device, activation="relu"), random(device), random(device)
    small, bits = 4 * module.weight.nbytes, x.numel() // 8
    assert saved_bytes(lambda: module(x)) == x.nbytes + small
    assert saved_bytes(lambda: module(x, residual=residual)) == x.nbytes + small + bits
    module.eval().requires_grad_(False)
    assert saved_bytes(lambda: module(x)) == small + bits


@norms
@pytest.mark.parametrize("training", [True, False], ids=["train", "eval"])
def test_inference_mode(device, launches, norm, training):
    with torch.inference_mode():
        module, x = make(norm, device).train(training), random(device).detach()
        twin = twin_of(module)
        assert_near(module(x), twin(wide(x)))
        assert_same_buffers(module, twin)
    assert len(launches) == 1


@norms
def test_meta_tensors(norm):
    x = channels_last(torch.empty(SHAPE, device="meta")).requires_grad_()
    y = make(norm, "meta", activation="relu")(x, residual=x)
    y.sum().backward()
    assert (y.device, y.shape, y.stride(), x.grad.shape) == (x.device, x.shape, x.stride(), x.shape)


@norms
@pytest.mark.parametrize(
    "clone", [copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))], ids=["copy", "pickle"]
)
def test_a_used_module_can_be_cloned(device, norm, clone):
    module, x = make(norm, device, activation=Activation("relu")), random(device)
    module(x)
    assert torch.equal(clone(module)(x), module(x))


@norms
def test_a_stock_instance_can_take_our_class_and_our_state(device, norm):
    module = make(norm, device)
    stock = twin_of(module).to(device, torch.float32)
    assert isinstance(module, type(stock))
    stock.load_state_dict(module.state_dict())
    stock.__class__ = type(module)
    check(stock, random(device))


@pytest.mark.parametrize("name", ours.functional.__all__)
def test_functions_have_pytorchs_signatures(name):
    def positional(function):
        parameters = inspect.signature(function).parameters.values()
        return [(p.name, p.default) for p in parameters if p.kind is not p.KEYWORD_ONLY]

    assert positional(getattr(ours.functional, name)) == positional(getattr(F, name))


def test_a_tensor_subclass_keeps_its_class(device):
    class Image(torch.Tensor):
        pass

    module = make("batch", device)
    module(random(device))
    assert type(check(module, random(device).as_subclass(Image))) is Image


@norms
def test_a_mask_equals_leaving_the_positions_out(device, norm):
    module, x = make(norm, device, rank=3), random(device, (3, 8, 24)).detach()
    twin, cut = twin_of(module), wide(x[..., :17]).requires_grad_()
    x[..., 17:] = torch.nan
    mask = (torch.arange(24, device=device) < 17).expand(3, 24)
    y, expected, grad = module(x.requires_grad_(), mask=mask), twin(cut), torch.randn_like(x)
    y.backward(grad)
    expected.backward(wide(grad[..., :17]))
    assert_near(y, F.pad(expected, (0, 7)))
    assert_near(x.grad, F.pad(cut.grad, (0, 7)))
    assert_near(module.weight.grad, twin.weight.grad)
    assert_same_buffers(module, twin)


def test_the_plan_cache_is_bounded(device, monkeypatch, no_plans):
    monkeypatch.setattr(plan, "MAX_PLANS", 4)
    module = make("batch", device)
    for samples in sorted([*range(3, 10)] * 2):
        check(module, random(device, (samples, *SHAPE[1:])))
    assert len(plan._plans) == 4
    assert 0 < len(plan._guarded) <= 4


def test_convert_sync_batchnorm_keeps_the_state_and_the_activation(device):
    module = make("batch", device, activation="relu")
    model = ours.SyncBatchNorm.convert_sync_batchnorm(nn.Sequential(module, nn.BatchNorm2d(8)))
    assert [type(child) for child in model] == [ours.SyncBatchNorm] * 2
    assert model[0].weight is module.weight
    assert check(model[0], random(device)).min() == 0
