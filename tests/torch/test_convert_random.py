"""Random forwards, with branches, loops, aliases and in-place operators, give the same results converted."""

import copy
import random
import runpy

import pytest
import torch
from converting import counting_fusions, sample, twins

PROGRAMS = 150
HEADER = """
import torch
from torch import nn
from torch.nn import functional as F

class Layers(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.bn, self.other = nn.Conv2d(4, 4, 1), nn.BatchNorm2d(4), nn.BatchNorm2d(4)
        self.tail = nn.Sequential(nn.Conv2d(4, 4, 1), self.other)
        self.relu, self.inplace, self.identity = nn.ReLU(), nn.ReLU(inplace=True), nn.Identity()
        self.yes, self.no = True, False
"""
CALLEES = ["self.bn"] * 3 + [
    f"self.{name}" for name in ("other", "tail", "conv", "relu", "inplace", "identity")
]
CALLEES += ["F.relu", "torch.relu_", "torch.neg_"]
TESTS = ["self.yes", "self.no", "flag", "not flag", "a.sum() > 0"]


def expression(rng, depth):
    if depth == 0:
        return rng.choice("aaabc")
    first, second = expression(rng, depth - 1), expression(rng, rng.randrange(depth))
    forms = [f"{rng.choice(CALLEES)}({first})"] * 6 + [f"({first} + {second})", f"({second} + {first})"]
    return rng.choice([*forms, f"({first} if flag else {second})", f"{first}.relu()", first])


def block(rng, depth, in_loop=False):
    lines = []
    for _ in range(rng.randint(1, 2 + 2 * depth)):
        name, value = rng.choice("aaabc"), expression(rng, rng.randint(1, 2))
        forms = [[f"{name} = {value}"]] * 6 + [
            [f"{name} += {value}"],
            [f"{name} += {rng.choice('bc')}"],
            [value],
        ]
        forms += [["a = self.conv(a)", "a = self.bn(a)"], ["a = self.inplace(a)"], [f"a, b = b, {value}"]]
        forms += [["a = self.tail(a)", f"a += {value}", "a = self.relu(a)"]]
        if depth:
            branches = [block(rng, depth - 1, in_loop) for _ in range(2)]
            forms += [[f"if {rng.choice(TESTS)}:", *branches[0], "else:", *branches[1]]]
            forms += [["if flag:", *branches[0]], ["for _ in range(2):", *block(rng, depth - 1, True)]]
        elif rng.random() < 0.5:
            forms += [[rng.choice(["break", "continue"]) if in_loop else f"return {value}"]]
        lines += rng.choice(forms)
    return [f"    {line}" for line in lines]


def program(seed):
    rng = random.Random(seed)
    body = [*block(rng, 2), f"    return {rng.choice(['a', 'a, b', expression(rng, 2)])}"]
    return "\n    ".join([f"class Net{seed}(Layers):", "def forward(self, a, b, c, flag):", *body])


def observed(model, flag):
    inputs = [sample(3, 4, 5, 5, seed=seed) for seed in range(3)]
    with torch.no_grad():
        return copy.deepcopy((model(*inputs, flag), inputs, model.state_dict()))


@pytest.mark.parametrize(
    "first", [0, *(pytest.param(PROGRAMS * n, marks=pytest.mark.slow) for n in range(1, 20))]
)
def test_random_forwards_match_stock(first, tmp_path):
    seeds = range(first, first + PROGRAMS)
    path = tmp_path / "programs.py"
    path.write_text("\n\n".join([HEADER, *map(program, seeds)]))
    classes = runpy.run_path(str(path))

    with counting_fusions() as counts:
        for seed in seeds:
            torch.manual_seed(seed)
            stock, converted = twins(classes[f"Net{seed}"]())
            for flag in (False, True):
                torch.testing.assert_close(
                    observed(converted, flag),
                    observed(stock, flag),
                    msg=lambda text, seed=seed: f"{text}\n{program(seed)}",
                )
    assert counts.keys() == {"relu", "add", "add+relu"}
