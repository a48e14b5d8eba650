"""What the tests of convert and of the compile backend share."""

import copy
from collections import Counter
from contextlib import contextmanager
from unittest import mock

import torch
from torch import nn
from torch.utils._pytree import tree_leaves

from bnorm_ocl.activations import Activation
from bnorm_ocl.torch import convert
from bnorm_ocl.torch.convert.pending import Pending

# Models run in float64, where no rounding flips a ReLU, so a wrong fusion cannot hide behind a loose bound.
# This leaves seven digits for what a hundred layers make of the last one.
FLOAT64_ERROR = 1e-9


def randomized(model, device="cpu", dtype=torch.float64):
    """Fresh norms have scale 1 and shift 0, or even scale 0, under which many mistakes are invisible."""
    generator = torch.Generator().manual_seed(1)
    for module in model.modules():
        if "Norm" in type(module).__name__:
            for name, low in (("weight", 0.5), ("bias", -0.5), ("running_mean", -0.5), ("running_var", 0.5)):
                if isinstance(array := getattr(module, name, None), torch.Tensor):
                    array.detach().uniform_(low, low + 1, generator=generator)
    return model.to(device, dtype)


def sample(*shape, device="cpu", dtype=torch.float64, seed=0):
    values = torch.randn(*shape, dtype=dtype, generator=torch.Generator().manual_seed(seed))
    return values.to(device)


def twins(model, device="cpu", dtype=torch.float64):
    stock = randomized(model, device, dtype)
    return stock, convert(copy.deepcopy(stock))


@contextmanager
def counting_fusions():
    """Counts the fused calls that really run, by what they took in: "relu", "add+relu" or "add"."""
    counts = Counter()
    run = Pending.run

    def counted(pending):
        add = [] if pending.residual is None else ["add"]
        activation = [] if pending.activation is None else [Activation.parse(pending.activation).name]
        if add or activation:
            counts["+".join(add + activation)] += 1
        return run(pending)

    with mock.patch.object(Pending, "run", counted):
        yield counts


def step(model, *inputs, call=None):
    """Runs forward and backward, and returns the outputs, the gradients and the buffers."""
    torch.manual_seed(0)  # for dropout
    model.zero_grad()
    leaves = [x.clone().requires_grad_(x.is_floating_point()) for x in inputs]
    arguments = [x.clone() for x in leaves]  # which the model may change in place
    outputs = [
        y for y in tree_leaves((model if call is None else call)(*arguments)) if isinstance(y, torch.Tensor)
    ]
    weighted = [
        y * sample(y.numel(), device=y.device, dtype=y.dtype).view(y.shape)
        for y in outputs
        if y.requires_grad
    ]
    sum(y.sum() for y in weighted).backward()
    gradients = [x.grad for x in (*leaves, *model.parameters())]
    return {"outputs": outputs + arguments, "gradients": gradients, "buffers": list(model.buffers())}


def assert_same(actual, expected, error=FLOAT64_ERROR):
    for kind, tensors in expected.items():
        # Against the largest of its kind: a bias before a norm has a gradient of pure rounding noise.
        largest = max((x.abs().max().item() for x in tensors if x is not None and x.numel()), default=0)
        torch.testing.assert_close(
            actual[kind], tensors, rtol=0, atol=error * largest, msg=lambda text, kind=kind: f"{kind}: {text}"
        )


def compare_step(stock, converted, *inputs, error=FLOAT64_ERROR):
    """Asserts that the two models take the same step, and returns the fusions that ran."""
    with counting_fusions() as counts:
        actual = step(converted, *inputs)
    assert_same(actual, step(stock, *inputs), error)
    return dict(counts)


class Block(nn.Module):
    """A residual block as torchvision writes it, with one ReLU module for both calls."""

    def __init__(self, inputs, outputs):
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = nn.Conv2d(outputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs)
        self.relu = nn.ReLU(inplace=True)
        projection = nn.Sequential(nn.Conv2d(inputs, outputs, 1, bias=False), nn.BatchNorm2d(outputs))
        self.downsample = None if inputs == outputs else projection

    def forward(self, x):
        identity = x
        out = self.conv1(x)
        out = self.bn1(out)
        out = self.relu(out)
        out = self.conv2(out)
        out = self.bn2(out)
        if self.downsample is not None:
            identity = self.downsample(x)
        out += identity
        out = self.relu(out)
        return out


class SmallNet(nn.Module):
    FUSIONS = (("relu", 3), ("add+relu", 2))

    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(1, 8, 3, padding=1, bias=False), nn.BatchNorm2d(8), nn.ReLU())
        self.first, self.second = Block(8, 8), Block(8, 16)
        self.head = nn.Linear(16, 10)

    def forward(self, x):
        return self.head(self.second(self.first(self.stem(x))).mean((2, 3)))
