"""Ways to write a forward. Each must give the stock result, and must fuse exactly what is listed."""

import functools

import pytest
import torch
from converting import assert_same, compare_step, counting_fusions, sample, step, twins
from torch import nn
from torch.nn import functional as F
from torch.utils._pytree import tree_map

from bnorm_ocl.torch import fusion_report

CASES = {}


class Layers(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.side = nn.Conv2d(4, 4, 1), nn.Conv2d(4, 4, 1)
        self.bn, self.other = nn.BatchNorm2d(4), nn.BatchNorm2d(4)
        self.relu, self.inplace = nn.ReLU(), nn.ReLU(inplace=True)
        self.identity, self.absent = nn.Identity(), None
        self.tail = nn.Sequential(nn.Conv2d(4, 4, 1), nn.Sequential(nn.Conv2d(4, 4, 1), nn.BatchNorm2d(4)))
        self.norms = nn.ModuleList([nn.BatchNorm2d(4), nn.BatchNorm2d(4)])


def fuses(expected):
    def register(forward):
        CASES[forward.__name__] = type(forward.__name__, (Layers,), {"forward": forward}), expected

    return register


@fuses({"relu": 1})
def nested_calls(self, x):
    return F.relu(self.bn(self.conv(x)), inplace=True)


@fuses({"relu": 1})
def tensor_method(self, x):
    return self.bn(x).relu_()


@fuses({"relu": 1})
def through_identity_and_new_names(self, x):
    y = self.identity(self.bn(x))
    z = y
    return torch.relu(z)


@fuses({"add+relu": 1})
def residual_on_the_left(self, x):
    return self.relu(x + self.bn(self.conv(x)))


@fuses({"add": 1})
def add_without_activation(self, x):
    return x + self.bn(self.conv(x))


@fuses({"add": 1})
def two_adds(self, x):
    return self.relu(self.bn(x) + x + x)


@fuses({"add+relu": 1})
def norm_inside_grandchild(self, x):
    out = self.tail(x)
    out += self.side(x)
    return self.inplace(out)


@fuses({"add+relu": 1})
def norms_on_both_sides(self, x):
    return self.relu(self.bn(self.conv(x)) + self.other(self.side(x)))


@fuses({"relu": 2})
def loop_over_module_list(self, x):
    for _, norm in enumerate(self.norms):
        y = norm(x)
        x = self.relu(y)
    return x


@fuses({"relu": 1})
def indexed_module_list(self, x):
    return self.relu(self.norms[1](x))


@fuses({"relu": 1})
def conditional_expression(self, x):
    x = self.bn(x) if self.training else x
    return self.relu(x)


@fuses({"relu": 1})
def norm_in_either_branch(self, x):
    if self.training:  # noqa: SIM108
        y = self.bn(x)
    else:
        y = self.other(x)
    if self.absent is not None:
        y = self.absent(y)
    return self.relu(y)


@fuses({})
def activation_in_the_branch_not_taken(self, x):
    y = self.bn(x)
    if not self.training:
        y = self.relu(y)
    return y


@fuses({"relu": 1})
def output_consumed_in_one_branch_only(self, x):
    y = self.bn(x)
    if self.training:
        x = self.relu(y)
    return self.conv(x)


@fuses({})
def variable_that_may_be_unbound(self, x):
    if not self.training:
        y = self.bn(x)
    if not self.training:
        return self.relu(y)
    return self.conv(x)


@fuses({})
def output_used_twice(self, x):
    y = self.bn(x)
    return self.relu(y) * y


@fuses({})
def output_used_again_later(self, x):
    y = self.bn(x)
    z = self.relu(y)
    return z, y


@fuses({})
def output_seen_through_inplace_relu(self, x):
    y = self.bn(x)
    self.inplace(y)
    return y


@fuses({"add": 1})
def sum_used_twice(self, x):
    y = self.bn(x) + x
    return self.relu(y), y


@fuses({})
def output_used_in_the_next_iteration(self, x):
    y = x
    for _ in range(2):
        x = x + y
        y = self.bn(x)
        x = self.relu(y)
    return x


@fuses({})
def output_used_after_break(self, x):
    for _ in range(2):
        y = self.bn(x)
        x = self.relu(y)
        if self.training:
            break
        y = x
    return x, y


@fuses({})
def output_seen_by_a_closure(self, x):
    def later():
        return y

    y = self.bn(x)
    return self.relu(y), later()


@fuses({})
def output_seen_by_locals(self, x):
    y = self.bn(x)
    z = self.relu(y)
    return z, locals()["y"]


@fuses({})
def output_seen_by_a_handler(self, x):
    try:
        y = self.bn(self.conv(x))
        x = self.norms(x)  # a list has no forward
        return self.relu(y)
    except NotImplementedError:
        return x * y


@fuses({})
def output_dropped_but_statistics_kept(self, x):
    y = self.bn(x)
    return self.conv(x) if self.training else self.relu(y)


@fuses({})
def added_into_a_tensor_with_an_alias(self, x):
    alias = x
    x += self.bn(self.conv(x.clone()))
    return self.relu(x), alias


@fuses({"add": 1})
def residual_changed_in_place_before_the_activation(self, x):
    skip = self.side(x)
    y = self.bn(self.conv(x)) + skip
    z = self.inplace(skip)
    return self.relu(y), z


@fuses({"add+relu": 1})
def one_norm_called_twice_keeps_its_order(self, x):
    first = self.bn(self.conv(x))
    second = self.bn(self.side(x))
    return self.relu(first + second)


@fuses({})
def broadcast_residual(self, x):
    skip = x.mean((2, 3), keepdim=True)
    return self.relu(self.bn(x) + skip)


@fuses({})
def residual_larger_than_the_norm(self, x):
    return self.relu(self.bn(x[:, :, :1]) + x)


@fuses({})
def residual_of_another_type(self, x):
    skip = x.float()
    return self.relu(self.bn(x) + skip)


@fuses({})
def residual_that_is_a_number(self, x):
    number = 3
    return self.relu(self.bn(x) + number)


@fuses({})
def sum_takes_the_layout_of_the_residual(self, x):
    skip = x.contiguous(memory_format=torch.channels_last)
    return self.relu(skip + self.bn(x)).permute(0, 2, 3, 1).view(-1)


@fuses({})
def grad_mode_changes_before_the_activation(self, x):
    with torch.no_grad():
        y = self.bn(x)
    return self.relu(y) * self.conv(x)


def without_gradients(forward):
    @functools.wraps(forward)
    def wrapper(self, x):
        with torch.no_grad():
            return forward(self, x)

    return wrapper


class Decorated(Layers):
    @without_gradients
    def forward(self, x):
        return self.other(self.relu(self.bn(x)))


class AroundDecorated(nn.Module):
    def __init__(self):
        super().__init__()
        self.inner = Decorated()

    def forward(self, x):
        return F.relu(self.inner(x)) * x


class Parent(Layers):
    __offset = 1

    def forward(self, x):
        return self.relu(self.other(x)) * self.__offset


class Child(Parent):
    __offset = 3

    def forward(self, x, gain=2, *, power=1):
        x = super(Child, self).forward(super().forward(x))  # noqa: UP008
        return self.features(x) * gain**power + self.relu(self.bn(x)) * self.__offset

    def features(self, x):
        return self.relu(self.norms[0](x))


CASES["decorated_forward_ends_inside_its_decorator"] = AroundDecorated, {"relu": 1}
CASES["super_private_names_defaults_and_other_methods"] = Child, {"relu": 2}


@pytest.mark.parametrize("name", CASES)
def test_matches_stock_and_fuses_what_is_safe(name, device):
    cls, expected = CASES[name]
    stock, converted = twins(cls(), device)
    x = sample(3, 4, 5, 5, device=device)

    assert compare_step(stock, converted, x) == expected
    compare_step(stock.eval(), converted.eval(), x)


class ShortcutOverwritesInput(Layers):
    def forward(self, x):
        y = self.bn(x)
        skip = self.inplace(x)
        return self.relu(y + skip)


def test_norm_reads_its_input_before_an_inplace_shortcut(device):
    stock, converted = twins(ShortcutOverwritesInput(), device)
    x = sample(3, 4, 5, 5, device=device)

    with torch.no_grad():  # autograd refuses this model, stock or converted
        torch.testing.assert_close(converted(x.clone()), stock(x.clone()))
    [norm] = [norm for norm in fusion_report(converted).norms if norm.name == "bn"]
    assert "self.inplace(x)" in norm.reason


ACTIVATIONS = {
    "leaky_relu": nn.LeakyReLU(0.2, inplace=True),
    "clipped_relu": nn.ReLU6(),
    "clamp": nn.Hardtanh(-0.5, 0.25),
    "elu": nn.ELU(0.7),
    "silu": nn.SiLU(inplace=True),
    "gelu": nn.GELU(),
    "gelu_tanh": nn.GELU("tanh"),
    "hardswish": nn.Hardswish(),
    "mish": nn.Mish(),
    "logistic": nn.Sigmoid(),
    "tanh": nn.Tanh(),
}


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_activation_module_keeps_its_constants(name, device):
    stock, converted = twins(nn.Sequential(nn.BatchNorm2d(4), ACTIVATIONS[name]))
    x = sample(3, 4, 5, 5)
    with counting_fusions() as counts:
        actual = step(converted.to(device), x.to(device))
    # Against the CPU, since PyTorch's CUDA hardswish rounds its 1/6 to float32 whatever the type.
    assert_same(tree_map(torch.Tensor.cpu, actual), step(stock, x))
    assert counts == {name: 1}


class Slope(Layers):
    def __init__(self):
        super().__init__()
        self.slope = 0.3

    def forward(self, x):
        return F.leaky_relu(self.bn(x), negative_slope=self.slope)


def test_constant_is_read_at_each_call():
    stock, converted = twins(Slope())
    stock.slope = converted.slope = 0.6
    assert compare_step(stock, converted, sample(3, 4, 5, 5)) == {"leaky_relu": 1}


@pytest.mark.parametrize(
    ("norm", "shape"),
    [
        (nn.BatchNorm1d(4), (6, 4)),
        (nn.BatchNorm3d(4, momentum=None), (3, 4, 5, 5, 1)),
        (nn.GroupNorm(2, 4), (3, 4, 5, 5)),
        (nn.InstanceNorm2d(4, affine=True, track_running_stats=True), (3, 4, 5, 5)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_every_kind_of_norm_fuses(norm, shape, device):
    stock, converted = twins(nn.Sequential(norm, nn.ReLU()), device)
    assert compare_step(stock, converted, sample(*shape, device=device)) == {"relu": 1}


class Doubled(nn.ReLU):
    def forward(self, x):
        return 2 * super().forward(x)


class Shifted(nn.BatchNorm2d):
    def forward(self, x):
        return super().forward(x) + 1


def test_subclasses_with_their_own_forward_are_left_alone():
    stock, converted = twins(nn.Sequential(Shifted(4), nn.ReLU(), nn.BatchNorm2d(4), Doubled()))

    assert compare_step(stock, converted, sample(3, 4, 5, 5)) == {}
    assert type(converted[0]) is Shifted
    assert [str(norm) for norm in fusion_report(converted).norms] == [
        "left alone: the forward of Shifted is unknown",
        "norm: its output goes to Doubled, which does not fuse",
    ]
