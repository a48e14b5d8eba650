"""torch.compile, which must see our operators, and export and tracing, which must not."""

import copy
import io

import pytest
import torch
from functorch.compile import make_boxed_func
from torch import nn
from torch._dynamo.backends.common import aot_autograd
from torch.utils.checkpoint import checkpoint
from twins import MODULES, SHAPE, assert_near, assert_same_buffers, check, make, random

from bnorm_ocl.activations import Activation
from bnorm_ocl.torch import functional, ops
from bnorm_ocl.torch.activations import flatten
from bnorm_ocl.torch.call import Spec, Tensors, with_statistics
from bnorm_ocl.torch.outline import wanted_grads

norms = pytest.mark.parametrize("norm", MODULES)
modes = pytest.mark.parametrize("training", [True, False], ids=["train", "eval"])


@pytest.fixture(autouse=True)
def fresh_compiler():
    torch.compiler.reset()


def operators(graph_module):
    return [str(node.target) for node in graph_module.graph.nodes if node.op == "call_function"]


def arguments_of(norm, training, device, activation, last):
    module = make(norm, device).requires_grad_(training)
    statistics = () if norm == "group" else with_statistics(training, *module.buffers())
    tensors = Tensors(
        random(device, last=last), module.weight, module.bias, random(device), None, None, *statistics
    )
    spec = Spec(norm, 2 * (norm == "group"), training, 0.1, 1e-5, flatten(activation))
    return tensors, ops.settings(spec, wanted_grads(tensors))


@pytest.mark.parametrize(
    "case",
    [
        ("batch", True, "relu", True),
        ("batch", True, None, False),
        ("batch", False, "relu", True),
        ("group", True, "silu", True),
        ("instance", True, "relu", True),
    ],
    ids=str,
)
def test_opcheck(device, case):
    norm, training, activation, last = case
    tensors, settings = arguments_of(norm, training, device, activation, last)
    results = torch.library.opcheck(torch.ops.bnorm_ocl.norm.default, (*tensors, *settings))
    with torch.no_grad():
        dst, notes = torch.ops.bnorm_ocl.norm(*tensors, *settings)
    kept = [x if x is None else x.detach() for x in tensors[:8]]
    arguments = (torch.randn_like(dst), notes, True, *kept, *settings)
    backward = torch.library.opcheck(torch.ops.bnorm_ocl.norm_backward.default, arguments)
    assert {*results.values(), *backward.values()} == {"SUCCESS"}


def test_the_operators_refuse_what_would_make_the_kernels_stray(device):
    tensors, settings = arguments_of("batch", True, device, "relu", True)
    with pytest.raises(ValueError, match="do not take these arguments"):
        torch.ops.bnorm_ocl.norm(*tensors._replace(scale=tensors.scale[:7]), *settings)
    dst, notes = torch.ops.bnorm_ocl.norm(*tensors, *settings)
    with pytest.raises(ValueError, match="grad or notes"):
        torch.ops.bnorm_ocl.norm_backward(dst, notes[1:], True, *tensors[:8], *settings)


@norms
@modes
def test_one_graph_serves_every_size(device, launches, norm, training):
    graphs = []

    def record(graph_module, inputs):
        graphs.append(graph_module)
        return make_boxed_func(graph_module.forward)

    module = make(norm, device).train(training)
    compiled = torch.compile(module, backend=aot_autograd(fw_compiler=record), fullgraph=True, dynamic=True)
    for shape in ((3, 8, 4, 6), (5, 8, 6, 4), (4, 8, 7, 2)):
        check(module, random(device, shape), run=compiled, activation="relu", residual=random(device, shape))
    assert len(graphs) == 2  # forward and backward
    assert len(launches) == 6


class Block(nn.Module):
    def __init__(self, norm="batch"):
        super().__init__()
        self.first, self.second = make(norm, "cpu", activation="relu"), make(norm, "cpu")

    def forward(self, x):
        return self.second(self.first(2 * x).sin(), residual=x, activation="relu") + 1


def assert_trains_alike(model, wrap, device):
    compiled = copy.deepcopy(model)
    run = wrap(compiled)
    for _ in range(3):
        x = random(device)
        grad, results = torch.randn_like(x), []
        for forward, module in ((run, compiled), (model, model)):
            y = forward(x)
            results.append([y, *torch.autograd.grad(y, [x, *module.parameters()], grad)])
        for got, expected in zip(*results, strict=True):
            assert_near(got, expected)
        assert_same_buffers(compiled, model)


def test_inductor(device, launches):
    assert_trains_alike(Block().to(device), lambda model: torch.compile(model, fullgraph=True), device)
    assert len(launches) == 3 * 2 * 4


def test_inductor_with_cuda_graphs(cuda):
    assert_trains_alike(Block().to(cuda), lambda model: torch.compile(model, mode="reduce-overhead"), cuda)


def test_checkpointing_inside_a_graph_updates_the_statistics_once(device):
    def wrap(model):
        return torch.compile(
            lambda x: checkpoint(model, x, use_reentrant=False), backend="aot_eager", fullgraph=True
        )

    assert_trains_alike(Block().to(device), wrap, device)


def test_every_keyword_and_a_sliced_input_compile(device, launches):
    def function(x, bias, mask):
        activation = Activation("leaky_relu", alpha=0.2)
        return functional.group_norm(x[:, 1:9], 2, activation=activation, pre_bias=bias, mask=mask)

    x, bias, mask = (
        random(device, (3, 9, 4, 6)),
        random(device, (3, 8)),
        torch.rand(3, 4, 6, device=device) < 0.7,
    )
    grad, results = torch.randn(SHAPE, device=device), []
    for run in (function, torch.compile(function, backend="aot_eager", fullgraph=True)):
        y = run(x, bias, mask)
        results.append([y, *torch.autograd.grad(y, (x, bias), grad)])
    torch.testing.assert_close(*results, rtol=0, atol=0)
    assert len(launches) == 4


@norms
@modes
@pytest.mark.parametrize("strict", [False, True], ids=["loose", "strict"])
def test_export_gives_stock_operators(device, norm, training, strict):
    model = Block(norm).to(device).train(training)
    model(random(device))
    batch = {"x": {0: torch.export.Dim("batch", max=1024)}}
    program = torch.export.export(
        copy.deepcopy(model), (random(device),), dynamic_shapes=batch, strict=strict
    )
    assert operators(program.graph_module).count(f"aten.{norm}_norm.default") == 2
    assert "bnorm_ocl" not in " ".join(operators(program.graph_module))
    exported, x = program.module(), random(device, (5, *SHAPE[1:]))
    assert_near(exported(x), model(x))
    for name, buffer in exported.named_buffers():  # a strict export drops those that it does not use
        assert_near(buffer, model.get_buffer(name))


@norms
@pytest.mark.filterwarnings("ignore:.*deprecated", "error::torch.jit.TracerWarning:bnorm_ocl")
def test_jit_trace_gives_stock_operators(device, norm):
    model = Block(norm).to(device).eval()
    model(random(device))
    file = io.BytesIO()
    torch.jit.save(torch.jit.trace(model, random(device)), file)
    loaded, x = torch.jit.load(io.BytesIO(file.getvalue())), random(device, (5, *SHAPE[1:]))
    assert f"aten::{norm}_norm" in str(loaded.inlined_graph)
    assert_near(loaded(x), model(x))


@norms
def test_onnx_export_runs_without_us(norm):
    onnxruntime = pytest.importorskip("onnxruntime")
    pytest.importorskip("onnxscript")
    model, x = Block(norm).eval(), random("cpu", last=False).detach()
    proto = torch.onnx.export(model, (x,), dynamo=True, verbose=False).model_proto
    session = onnxruntime.InferenceSession(proto.SerializeToString())
    assert_near(torch.from_numpy(session.run(None, {"x": x.numpy()})[0]), model(x))


def test_symbolic_trace_keeps_each_call_whole(device):
    model, x = Block().to(device).eval(), random(device)
    traced = torch.fx.symbolic_trace(model)
    assert [node.target for node in traced.graph.nodes if node.op == "call_module"] == ["first", "second"]
    assert torch.equal(traced(x), model(x))

    def function(x):
        return functional.group_norm(x, 2, residual=x)

    assert torch.equal(torch.fx.symbolic_trace(function)(x), function(x))


def test_compiled_autograd_after_an_eager_forward(device):
    module, x, grad = make("batch", device, activation="relu"), random(device), random(device).detach()
    (expected,) = torch.autograd.grad(module(x), x, grad)
    y = module(x)
    with torch._dynamo.compiled_autograd._enable(torch.compile(backend="eager")):
        y.backward(grad)
    assert torch.equal(x.grad, expected)
