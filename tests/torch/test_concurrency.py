"""Threads, processes, streams and CUDA graphs."""

import copy
import os
import re
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from torch.profiler import ProfilerActivity, profile
from torch.utils._python_dispatch import TorchDispatchMode
from twins import assert_near, assert_same_buffers, check, make, random, twin_of, wide

import bnorm_ocl.torch as bn
from bnorm_ocl.torch import devices

# Large enough that work-groups share a channel's statistics, and so need their flags and a scratchpad.
LARGE = (32, 8, 64, 96)


def step(module, x, grad):
    y = module(x, residual=x, activation="silu")
    return y.detach(), *torch.autograd.grad(y, [x, *module.parameters()], grad)


def job(device, shape=LARGE, **options):
    return make("batch", device, **options), random(device, shape), random(device, shape).detach()


def assert_same_bits(got, expected):
    torch.testing.assert_close(got, expected, rtol=0, atol=0)


def test_eight_threads_on_one_plan(device):
    jobs = [job(device, (8, 8, 32, 32)) for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda job: [step(*job) for _ in range(10)], jobs))
    for arguments, repeats in zip(jobs, results, strict=True):
        assert arguments[0].num_batches_tracked == 10
        assert_same_bits(repeats, [step(*arguments)] * 10)


class Normalized(torch.utils.data.Dataset):
    def __init__(self):
        self.module, self.x = make("group", "cpu", activation="relu"), random("cpu").detach()

    def __len__(self):
        return 3

    def __getitem__(self, index):
        with warnings.catch_warnings(record=True) as caught, torch.no_grad():
            warnings.simplefilter("always")
            return self.module(self.x), [str(warning.message) for warning in caught]


@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.filterwarnings("ignore:.*fork")
def test_data_loader_workers(method):
    dataset = Normalized()
    expected, said = dataset[0]
    assert not said
    loader = torch.utils.data.DataLoader(
        dataset, None, num_workers=1, multiprocessing_context=method, timeout=120
    )
    outputs, messages = zip(*loader, strict=True)
    for y in outputs:
        assert_near(y, expected)
    assert [len(said) for said in messages] == [method == "fork", 0, 0]
    assert all("fork" in message for message in messages[0])


def test_a_device_with_no_runtime_is_announced_once(monkeypatch):
    monkeypatch.setattr(devices, "_announced", set())
    monkeypatch.setattr(torch.version, "hip", "7.0")
    devices.why_unusable.cache_clear()
    try:
        with pytest.warns(UserWarning, match="PyTorch's own operators") as caught:
            assert not any(devices.usable(torch.device(name)) for name in ("mps", "cuda:0", "mps", "cuda:0"))
    finally:
        devices.why_unusable.cache_clear()
    assert len(caught) == 2
    assert "ROCm" in str(caught[1].message)


def test_cpu_memory_that_the_runtime_cannot_address_goes_through_numpy(monkeypatch, no_plans):
    monkeypatch.setattr(devices, "_step_type", lambda engine, device: devices.NumpyStep)
    module = make("batch", "cpu", torch.bfloat16, activation="relu")
    x, residual = (random("cpu", dtype=torch.bfloat16) for _ in range(2))
    check(module, x, residual=residual)
    check(module.eval().requires_grad_(False), x)


class Operators(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        self.seen.append(func.name())
        return func(*args, **(kwargs or {}))


def test_a_dispatch_mode_sees_our_operators(device):
    arguments = job(device, (8, 8, 16, 16))
    expected = step(*arguments)
    with Operators() as mode:
        assert_same_bits(step(*arguments), expected)
    assert [name for name in mode.seen if "norm" in name] == ["bnorm_ocl::norm", "bnorm_ocl::norm_backward"]


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_a_step_calls_pytorch_only_to_allocate(device, dtype):
    module = make("batch", device, dtype, activation="relu", momentum=None)
    x, residual, grad = (random(device, dtype=torch.bfloat16) for _ in range(3))
    check(module, x, residual=residual)
    with profile(activities=[ProfilerActivity.CPU]) as recording:
        torch.autograd.grad(module(x, residual=residual), [x, residual, *module.parameters()], grad)
    called = {event.name for event in recording.events() if event.name.startswith("aten::")}
    assert "aten::empty_like" in called
    assert called <= {"aten::empty", "aten::empty_like", "aten::empty_strided", "aten::_is_zerotensor"}


def test_a_large_tensor(device):
    check(make("batch", device), random(device, LARGE), activation="silu", residual=random(device, LARGE))


def test_a_step_never_synchronizes(cuda):
    arguments = job(cuda, momentum=None)
    step(*arguments)
    torch.cuda.set_sync_debug_mode("error")
    try:
        torch.cuda._sleep(2 * 10**9)  # cycles
        step(*arguments)
        assert not torch.cuda.current_stream().query()
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert arguments[0].num_batches_tracked == 2


def test_several_streams_at_once(cuda):
    jobs, results = [job(cuda) for _ in range(4)], []
    expected = [step(*copy.deepcopy(arguments)) for arguments in jobs]
    streams = [torch.cuda.Stream() for _ in jobs]
    torch.cuda.synchronize()
    for _ in range(10):
        for stream, (module, x, grad) in zip(streams, jobs, strict=True):
            with torch.cuda.stream(stream):
                torch.cuda._sleep(10**6)  # so that a launch on another stream would read the copy too soon
                results.append(step(module, x.clone(), grad))
    torch.cuda.synchronize()
    assert_same_bits(results, expected * 10)


def capture(arguments):
    step(*copy.deepcopy(arguments))
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        outputs = step(*arguments)
    return graph, outputs


@pytest.mark.parametrize("momentum", [0.1, None])
def test_a_cuda_graph_follows_new_inputs(cuda, momentum):
    module, x, grad = arguments = job(cuda, momentum=momentum)
    twin = twin_of(module)
    graph, outputs = capture(arguments)
    for mean in range(3):
        x.data.normal_(mean)
        graph.replay()
        twin(wide(x))
        assert_same_buffers(module, twin)
        assert_same_bits(outputs, step(copy.deepcopy(module), x.detach().requires_grad_(), grad))


def test_two_cuda_graphs_replayed_at_once(cuda):
    jobs = [job(cuda) for _ in range(2)]
    expected = [step(*copy.deepcopy(arguments)) for arguments in jobs]
    graphs, results = [capture(arguments) for arguments in jobs], []
    streams = [torch.cuda.Stream() for _ in jobs]
    torch.cuda.synchronize()
    for stream in streams:
        with torch.cuda.stream(stream):
            torch.cuda._sleep(10**8)  # so that the replays queue up, and then overlap
    for _ in range(20):
        for stream, (graph, outputs) in zip(streams, graphs, strict=True):
            with torch.cuda.stream(stream):
                graph.replay()
                results.append(tuple(output.clone() for output in outputs))
    torch.cuda.synchronize()
    assert_same_bits(results, expected * 20)


def test_a_tensor_on_a_gpu_that_is_not_the_current_one(cuda):
    if torch.cuda.device_count() < 2:
        pytest.skip("one CUDA device")
    other = torch.device("cuda", 1 - cuda.index)
    check(make("batch", other), random(other))
    assert torch.cuda.current_device() == cuda.index


@pytest.mark.skipif(
    not os.path.exists("/sys/kernel/mm/transparent_hugepage"), reason="needs Linux's huge pages"
)
def test_a_large_cpu_output_asks_for_huge_pages():
    y = bn.functional.group_norm(torch.randn(2, 8, 1 << 20), 2)
    with open("/proc/self/smaps") as file:
        mappings = re.findall(r"^(\w+)-(\w+) .*?^VmFlags:(.*?)$", file.read(), re.M | re.S)
    [flags] = [flags for start, end, flags in mappings if int(start, 16) <= y[1].data_ptr() < int(end, 16)]
    assert "hg" in flags.split()
