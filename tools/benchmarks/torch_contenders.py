"""Times PyTorch, torch.compile, and bnorm_ocl.torch under each. On a GPU, in a CUDA graph unless `wall`."""

import contextlib
import math
import statistics
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any

import torch
import torch._functorch.config
import torch.nn.functional as F

from benchmarks.job import REPEATS, Job, Work, wall_us
from benchmarks.layers import shrunk
from bnorm_ocl.problem import Problem

Tensors = dict[str, torch.Tensor]
Layer = Callable[[Tensors], torch.Tensor]

_DTYPES = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16, "f64": torch.float64}
_CHECKED_ELEMENTS = 1 << 25
_WRONG = 0.05  # a relative error that 16-bit rounding cannot explain


def _norm(functional: Any, problem: Problem) -> Callable[..., torch.Tensor]:
    """Reads the problem here, so that torch.compile traces nothing but tensor operations."""
    function, training, groups = (
        getattr(functional, f"{problem.norm}_norm"),
        problem.computes_stats,
        problem.groups,
    )
    if problem.norm == "group":
        return lambda t, **fused: function(t["x"], groups, t["weight"], t["bias"], **fused)
    return lambda t, **fused: function(
        t["x"], t.get("mean"), t.get("var"), t["weight"], t["bias"], training, **fused
    )


def _masked_norm(problem: Problem) -> Layer:
    """What a PyTorch user writes to keep padding out of the statistics."""
    batch, groups = problem.norm == "batch", problem.groups or problem.channels
    spatial = len(problem.spatial)
    axes = [0] * batch + list(range(2, 3 + spatial))
    real = _DTYPES[problem.dtype.real.value]

    def norm(t: Tensors) -> torch.Tensor:
        x, mask = t["x"].to(real).unflatten(1, (groups, -1)), t["mask"][:, None, None]
        count = mask.sum(axes, keepdim=True) * x.shape[2]
        mean = torch.where(mask, x, 0).sum(axes, keepdim=True) / count
        centered = torch.where(mask, x - mean, 0)
        variance = centered.square().sum(axes, keepdim=True) / count
        if batch:
            t["mean"].lerp_(mean.detach().flatten(), 0.1)
            t["var"].lerp_((variance * count / (count - 1)).detach().flatten(), 0.1)
        weight, bias = (t[name].view(-1, *[1] * spatial) for name in ("weight", "bias"))
        return ((centered * (variance + 1e-5).rsqrt()).flatten(1, 2) * weight + bias).to(t["x"].dtype)

    return norm


def stock_layer(problem: Problem) -> Layer:
    norm = _masked_norm(problem) if problem.masked and problem.computes_stats else _norm(F, problem)
    name = problem.activation.name
    activation = None if name == "identity" else getattr(F, name)

    def layer(t: Tensors) -> torch.Tensor:
        y = norm(t)
        if "residual" in t:
            y = y + t["residual"]
        if activation:
            y = activation(y)
        return torch.where(t["mask"][:, None], y, 0) if "mask" in t else y

    return layer


def our_layer(problem: Problem) -> Layer:
    from bnorm_ocl.torch import functional  # not at the top, so that the peers' process loads none of it

    norm = _norm(functional, problem)
    activation = None if problem.activation.name == "identity" else problem.activation.name
    return lambda t: norm(t, activation=activation, residual=t.get("residual"), mask=t.get("mask"))


def _full_size(job: Job) -> torch.Tensor:
    problem, skipped = job.layer, int(job.misaligned)
    size, dtype = problem.size + skipped, _DTYPES[problem.dtype.value]
    # Drawing every value would take a CPU longer than the timing does.
    block = torch.randn(min(size, 1 << 20), dtype=dtype, device=job.cuda or "cpu")
    flat = block.repeat(math.ceil(size / len(block)))[skipped:size]
    return flat.view(problem.shape).movedim(problem.channel_axis, 1).detach()


def _tensors(job: Job) -> Tensors:
    problem = job.layer
    # On a GPU, PyTorch's group norm takes parameters only in the data's type.
    dtype = _DTYPES[(problem.dtype if problem.norm == "group" else problem.dtype.real).value]
    channel = partial(torch.rand, problem.channels, dtype=dtype, device=job.cuda or "cpu")
    t = {"x": _full_size(job), "weight": channel() + 0.5, "bias": channel() - 0.5}
    if problem.residual:
        t["residual"] = _full_size(job)
    for leaf in t.values():
        leaf.requires_grad_(job.mode != "inference")
    if problem.running:
        t |= {"mean": channel(), "var": channel() + 0.5}
    if problem.masked:
        t["mask"] = torch.rand(problem.mask_shape, device=job.cuda or "cpu") < 0.9
    if job.passes[-1].backward:
        t["dy"] = _full_size(job)
    return t


def _gradients(t: Tensors, y: torch.Tensor, retain: bool = False) -> tuple[torch.Tensor, ...]:
    leaves = [each for each in t.values() if each.requires_grad]
    return torch.autograd.grad(y, leaves, t["dy"], retain_graph=retain)


def _work(job: Job, layer: Layer, sets: list[Tensors]) -> Work:
    """Every result lives until the end, or the allocator would hand out memory that is still in cache."""

    def forwards() -> list[torch.Tensor]:
        return [layer(t) for t in sets]

    def backwards(outputs: list[torch.Tensor]) -> list[Any]:
        return [_gradients(t, y, job.mode == "backward") for t, y in zip(sets, outputs, strict=True)]

    if job.mode == "backward":
        return partial(backwards, forwards())
    return (lambda: backwards(forwards())) if job.mode == "step" else forwards


def _check_step(job: Job, layer: Layer, t: Tensors) -> None:
    """A coarse guard against timing a wrong kernel; `bnorm-ocl check` is the exact one."""
    wide = {name: each.detach().double().requires_grad_(each.requires_grad) for name, each in t.items()}
    y, expected = layer(t), stock_layer(job.forward)(wide)
    for got, wanted in zip((y, *_gradients(t, y)), (expected, *_gradients(wide, expected)), strict=True):
        error = float((got.detach() - wanted.detach()).norm() / wanted.detach().norm())
        if not error < _WRONG:
            raise AssertionError(f"a result of shape {tuple(got.shape)} is {error:.1%} off PyTorch's float64")


def _graph_us(job: Job, work: Work) -> float:
    work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
        work()
    # Back to back, so that each replay is submitted while the one before it runs.
    marks = [torch.cuda.Event(enable_timing=True) for _ in range(REPEATS + 1)]
    for mark in marks:
        graph.replay()
        mark.record()
    torch.cuda.synchronize()
    return statistics.median(map(torch.cuda.Event.elapsed_time, marks, marks[1:])) * 1e3 / job.sets


@cache
def _stream(device: str) -> torch.cuda.Stream:
    return torch.cuda.Stream(device)


@contextlib.contextmanager
def _placed(job: Job) -> Iterator[None]:
    torch.set_num_threads(job.threads)
    torch._functorch.config.donated_buffer = job.mode != "backward"  # which would forbid a second backward
    # The default stream cannot be captured, and autograd runs backward on forward's stream.
    stream = torch.cuda.stream(_stream(job.cuda)) if job.cuda else contextlib.nullcontext()
    with stream, torch.set_grad_enabled(job.mode != "inference"):
        yield
    torch.cuda.empty_cache()  # many processes share the GPU


def _time_us(job: Job, work: Work, wall: bool = False) -> float:
    if not job.cuda:
        return wall_us(job, work)
    return wall_us(job, work, torch.cuda.synchronize) if wall else _graph_us(job, work)


@cache
def _layer(name: str, job: Job) -> Layer:
    layer = (our_layer if name.startswith("torch") else stock_layer)(job.forward)
    if not name.endswith("compiled"):
        return layer
    # Dynamo keeps its work with the code object, so no layer meets another's guards or recompile limit.
    layer.__code__ = layer.__code__.replace()
    return torch.compile(layer, dynamic=False, fullgraph=True)


def _layer_us(name: str, job: Job) -> float:
    layer, sets = _layer(name, job), [_tensors(job) for _ in range(job.sets)]
    time_us = _time_us(job, _work(job, layer, sets), wall=name.endswith("_wall"))
    if name == "torch" and job.mode == "step" and not job.layer.masked:
        # Last, and shrunk: on an H100, steps that followed a check of gigabytes took up to 15% longer.
        job = replace(job, layer=shrunk(job.layer, _CHECKED_ELEMENTS * job.layer.dtype.size))
        _check_step(job, layer, _tensors(job))
    return time_us


def _copy_us(job: Job) -> float:
    pairs = [(_full_size(job), _full_size(job)) for _ in range(job.sets)]
    return _time_us(job, lambda: [dst.copy_(src) for dst, src in pairs])


def measure(name: str, job: Job) -> float:
    with _placed(job):
        return _copy_us(job) if name == "torch_copy" else _layer_us(name, job)


def rehearse(name: str, job: Job) -> None:
    """Compiles what a contender will need, by running it once."""
    with _placed(job):
        _work(job, _layer(name, job), [_tensors(job)])()
