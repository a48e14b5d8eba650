"""Converted models under torch.compile, and the backend."""

import copy
import importlib.metadata
from collections import Counter

import pytest
import torch
from converting import SmallNet, assert_same, randomized, sample, step, twins
from test_convert_models import norms_before_silu, small_unet, unet_inputs
from test_convert_patterns import CASES, Layers, ShortcutOverwritesInput
from torch import nn
from torch._dynamo.backends.registry import lookup_backend
from torch.utils.checkpoint import checkpoint

from bnorm_ocl.torch import fusion_report, ops
from bnorm_ocl.torch.convert import backend


@pytest.fixture(autouse=True)
def fresh_dynamo():
    torch.compiler.reset()


def fusions_in(graph):
    counts = Counter()
    for node in (n for m in graph.modules() if isinstance(m, torch.fx.GraphModule) for n in m.graph.nodes):
        if node.target is backend.fused_norm:
            residual, activation = node.args[3:5]
        elif node.target is torch.ops.bnorm_ocl.norm.default:
            spec, tensors, _ = ops.parse(node.args)
            residual, activation = tensors.residual, spec.activation
        else:
            continue
        counts["+".join(["add"] * (residual is not None) + [activation[0]]).removesuffix("+identity")] += 1
    del counts["identity"]
    return counts


def compare_compiled(stock, model, *inputs, fuse=True, **settings):
    """Compiles all but Inductor's slow last stage, compares a step, and returns the graph's fusions."""
    counts = Counter()

    def compiler(graph, example_inputs):
        if fuse:
            backend.fuse(graph)
        found = fusions_in(graph)
        compiled = lookup_backend("aot_eager")(graph, example_inputs)  # which may make Dynamo start again
        counts.update(found)
        return compiled

    compiled = torch.compile(model, backend=compiler, **settings)
    assert_same(step(model, *inputs, call=compiled), step(stock, *inputs))
    return dict(counts)


def stock_twins(model, device="cpu"):
    stock = randomized(model, device)
    return stock, copy.deepcopy(stock)


@pytest.mark.parametrize("dynamic", [False, True])
def test_converted_model_stays_fused_in_one_graph(dynamic, device):
    stock, converted = twins(SmallNet(), device)
    x = sample(3, 1, 5, 5, device=device)
    fusions = compare_compiled(stock, converted, x, fuse=False, fullgraph=True, dynamic=dynamic)
    assert fusions == dict(SmallNet.FUSIONS)


@pytest.mark.parametrize("pair", [twins, stock_twins])
def test_activation_constants_under_dynamic_shapes(pair, device):
    layers = [nn.GroupNorm(2, 4), nn.LeakyReLU(0.2), nn.InstanceNorm2d(4), nn.ReLU6()]
    models = pair(nn.Sequential(*layers), device)
    fusions = compare_compiled(*models, sample(3, 4, 5, 5, device=device), fullgraph=True, dynamic=True)
    assert fusions == {"leaky_relu": 1, "clipped_relu": 1}


# Where a graph shows more than the source does.
IN_A_GRAPH = {
    "output_used_in_the_next_iteration": {"relu": 1},
    "super_private_names_defaults_and_other_methods": {"relu": 4},
}


# Dynamo itself loses the variables of locals() at a graph break.
@pytest.mark.parametrize("name", [name for name in CASES if name != "output_seen_by_locals"])
def test_backend_matches_stock_and_fuses_what_is_safe(name):
    cls, expected = CASES[name]
    assert compare_compiled(*stock_twins(cls()), sample(3, 4, 5, 5)) == IN_A_GRAPH.get(name, expected)


def test_backend_reads_the_input_before_an_inplace_shortcut():
    stock, model = stock_twins(ShortcutOverwritesInput())
    compiled = torch.compile(model, backend=lambda graph, _: backend.fuse(graph) or graph)
    with torch.no_grad():
        torch.testing.assert_close(compiled(sample(3, 4, 5, 5)), stock(sample(3, 4, 5, 5)))


def test_backend_keeps_the_stock_type_under_autocast(device):
    model = randomized(
        nn.Sequential(nn.Conv2d(4, 4, 1), nn.GroupNorm(2, 4), nn.SiLU()), device, torch.float32
    )
    x = sample(3, 4, 5, 5, device=device, dtype=torch.float32)
    compiled = torch.compile(model, backend=lambda graph, _: backend.fuse(graph) or graph)

    with torch.autocast(device.type, torch.bfloat16):
        actual, expected = compiled(x), model(x)

    # The norm and the activation each round once, to bfloat16 at worst.
    bound = 2 * torch.finfo(torch.bfloat16).eps * expected.abs().max().item()
    torch.testing.assert_close(actual, expected, rtol=0, atol=bound)


class Opaque(Layers):
    def forward(self, x):
        y = self.conv(x)
        for layer in (self.bn, lambda y: y + x, self.relu):
            y = layer(y)
        return y


def test_backend_fuses_what_convert_cannot_see():
    stock, converted = twins(Opaque())
    assert fusion_report(converted).activations == 0
    assert compare_compiled(stock, converted, sample(3, 4, 5, 5), fullgraph=True) == {"add+relu": 1}


class GraphBreak(Layers):
    def __init__(self):
        super().__init__()
        self.side.forward = torch.compiler.disable(torch.tanh)

    def forward(self, x):
        y = self.bn(self.conv(x))
        skip = self.side(x)
        return self.relu(y + skip)


def test_graph_break_while_a_norm_is_pending():
    stock, converted = twins(GraphBreak())
    assert compare_compiled(stock, converted, sample(3, 4, 5, 5), fuse=False) == {"add+relu": 1}


class Checkpointed(nn.Module):
    def __init__(self):
        super().__init__()
        self.block = nn.Sequential(nn.Conv2d(4, 4, 1), nn.GroupNorm(2, 4), nn.SiLU())

    def forward(self, x):
        return checkpoint(self.block, x, use_reentrant=False)


@pytest.mark.parametrize("pair", [twins, stock_twins])
def test_checkpointed_region_is_fused(pair):
    assert compare_compiled(*pair(Checkpointed()), sample(3, 4, 5, 5), fullgraph=True) == {"silu": 1}


@pytest.mark.slow
@pytest.mark.parametrize("pair", [twins, stock_twins])
def test_unet_fuses_every_silu(pair, device):
    stock, model = pair(small_unet(), device)
    assert compare_compiled(stock, model, *unet_inputs(device), fullgraph=True) == {
        "silu": norms_before_silu(stock)
    }


def test_backend_hands_the_rest_to_inductor(device):
    stock, model = stock_twins(SmallNet(), device)
    x = sample(3, 1, 5, 5, device=device)
    compiled = torch.compile(
        model, backend=backend.compile_graph, fullgraph=True, options={"epilogue_fusion": True}
    )
    assert_same(step(model, x, call=compiled), step(stock, x))

    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        step(model, x, call=compiled)
    calls = Counter(event.name for event in profile.events())
    assert (calls["bnorm_ocl::norm"], calls["bnorm_ocl::norm_backward"]) == (6, 6)


def test_backend_is_registered_by_name():
    if not any(importlib.metadata.distributions(name="bnorm-ocl")):
        pytest.skip("the entry point exists only once the package is installed")
    assert lookup_backend("bnorm_ocl") is backend.compile_graph
