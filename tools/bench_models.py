"""Times whole models, stock against converted, with random weights.

    python tools/bench_models.py                 # every part that runs on the GPU
    python tools/bench_models.py resnet host     # some parts
    python tools/bench_models.py cpu --resnet transformers

Steps on the GPU are channels-last under bf16 autocast, forward plus backward. The cold start comes first.
Then all parts warm up, while other processes run torch.compile, and are timed one at a time.
"""

import argparse
import copy
import ctypes
import multiprocessing
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import torch
from torch import Tensor, nn

from bnorm_ocl.torch import convert

Step = Callable[[], None]
Part = Iterator[str | None]  # warms up, yields None, then yields its rows

# Like NCCL's kernels, it holds some multiprocessors and does little on them.
HOLD_SOURCE = b"""
extern "C" __global__ void hold(long long cycles) {
    const long long start = clock64();
    while (clock64() - start < cycles) {}
}
"""
HOLD_BLOCKS, HOLD_THREADS, HOLD_SHARED_BYTES, HOLD_CYCLES = 16, 1024, 48 * 1024, 2_000_000
HOLD_LAUNCHES = 250  # of about a millisecond each, which outlasts a round of steps


def resnet(library: str) -> nn.Module:
    if library == "transformers":
        import transformers

        return transformers.ResNetForImageClassification(transformers.ResNetConfig())
    if library == "timm":
        import timm

        return timm.create_model("resnet50")
    import torchvision

    return torchvision.models.resnet50()


def channels_last(value: Any, device: str) -> Any:
    return value.to(device, memory_format=torch.channels_last)


def images(batch: int, device: str) -> Tensor:
    return channels_last(torch.randn(batch, 3, 224, 224, device=device), device)


def training_step(model: Any, *inputs: Tensor, autocast: bool = True) -> Step:
    def step() -> None:
        with torch.autocast(inputs[0].device.type, torch.bfloat16, enabled=autocast):
            output = model(*inputs)
        (output if isinstance(output, Tensor) else output[0]).float().square().mean().backward()
        model.zero_grad()

    return step


def warmed_pair(model: nn.Module, make_step: Callable[[Any], Step]) -> list[Step]:
    steps = [make_step(model), make_step(convert(copy.deepcopy(model)))]
    for step in steps * 2:
        step()
    return steps


def wait() -> None:
    if torch.cuda.is_initialized():
        torch.cuda.current_stream().synchronize()


def times_ms(steps: list[Step], rounds: int = 5, count: int = 3, before: Step = wait) -> list[float]:
    """Each step's median over rounds of `count` calls. They take turns, so that drift hits all alike."""
    samples: list[list[float]] = [[] for _ in steps]
    for _ in range(rounds):
        for step, times in zip(steps, samples, strict=True):
            before()
            start = time.perf_counter()
            for _ in range(count):
                step()
            wait()
            times.append((time.perf_counter() - start) * 1e3 / count)
    return [statistics.median(times) for times in samples]


def peak_mb(step: Step) -> float:
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    step()
    return (torch.cuda.max_memory_allocated() - before) / 1e6


def row(name: str, values: list[float], unit: str = "ms") -> str:
    stock, converted = values
    return (
        f"{name:56} stock {stock:8.1f} {unit}  converted {converted:8.1f} {unit}  {stock / converted:5.2f}×"
    )


def compare(name: str, steps: list[Step], count: int = 3) -> Part:
    yield None
    yield row(name, times_ms(steps, count=count))
    if torch.cuda.is_initialized():
        yield row(f"{name}, peak memory", [peak_mb(step) for step in steps], "MB")


def resnet_steps(args: argparse.Namespace, batch: int) -> list[Step]:
    x = images(batch, args.device)
    return warmed_pair(channels_last(resnet(args.resnet), args.device), lambda model: training_step(model, x))


def part_resnet(args: argparse.Namespace) -> Part:
    yield from compare(f"ResNet-50, batch {args.batch}", resnet_steps(args, args.batch))


def part_small_batch(args: argparse.Namespace) -> Part:
    yield from compare(f"ResNet-50, batch {args.batch // 8}", resnet_steps(args, args.batch // 8), count=10)


def part_contended(args: argparse.Namespace) -> Part:
    steps, hold = resnet_steps(args, args.batch), holder()
    yield None
    name = f"ResNet-50, batch {args.batch}, {HOLD_BLOCKS} blocks of another stream"
    yield row(name, times_ms(steps, rounds=3, count=2, before=hold))
    torch.cuda.synchronize()


def checked(result: tuple[Any, ...]) -> Any:
    status, *values = result
    if status.value:
        raise RuntimeError(f"CUDA returned {status.name}")
    return values[0] if values else None


def hold_binary(major: int, minor: int) -> bytes:
    from cuda.bindings import nvrtc

    program = checked(nvrtc.nvrtcCreateProgram(HOLD_SOURCE, b"hold.cu", 0, [], []))
    checked(nvrtc.nvrtcCompileProgram(program, 1, [f"--gpu-architecture=sm_{major}{minor}".encode()]))
    binary = b" " * checked(nvrtc.nvrtcGetCUBINSize(program))
    checked(nvrtc.nvrtcGetCUBIN(program, binary))
    return binary


def holder() -> Step:
    """A function that waits for the GPU, then queues kernels on another stream that hold a part of it."""
    from cuda.bindings import driver

    module = checked(driver.cuModuleLoadData(hold_binary(*torch.cuda.get_device_capability())))
    kernel = checked(driver.cuModuleGetFunction(module, b"hold"))
    stream = torch.cuda.Stream(priority=-1)

    def hold() -> None:
        torch.cuda.synchronize()
        shape = (HOLD_BLOCKS, 1, 1, HOLD_THREADS, 1, 1, HOLD_SHARED_BYTES)
        arguments = ((HOLD_CYCLES,), (ctypes.c_longlong,))
        for _ in range(HOLD_LAUNCHES):
            checked(driver.cuLaunchKernel(kernel, *shape, stream.cuda_stream, arguments, 0))

    return hold


class Residual(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm, self.relu = nn.BatchNorm2d(64), nn.ReLU(inplace=True)

    def forward(self, x: Tensor) -> Tensor:
        out = self.norm(x)
        out += x
        return self.relu(out)


def part_host(args: argparse.Namespace) -> Part:
    """On a tensor so small that the host is the limit. A chain of layers shares the start of a backward."""
    layers = 50
    x = channels_last(torch.randn(4, 64, 4, 4, dtype=torch.bfloat16), args.device).requires_grad_()
    units: dict[str, Callable[[], nn.Module]] = {
        "batch norm + ReLU": lambda: nn.Sequential(nn.BatchNorm2d(64), nn.ReLU(inplace=True)),
        "batch norm + add + ReLU": Residual,
        "group norm + SiLU": lambda: nn.Sequential(nn.GroupNorm(32, 64, dtype=torch.bfloat16), nn.SiLU()),
    }
    pairs = {}
    for name, unit in units.items():
        chain = nn.Sequential(*[unit() for _ in range(layers)]).to(args.device)
        pairs[f"{name}, forward"] = warmed_pair(chain, lambda model: lambda: model(x))
        pairs[f"{name}, forward and backward"] = warmed_pair(
            chain, lambda m: training_step(m, x, autocast=False)
        )
    yield None
    for name, steps in pairs.items():
        yield row(f"Host: {name}", [ms * 1e3 / layers for ms in times_ms(steps, rounds=9)], "µs")


def part_efficientnet(args: argparse.Namespace) -> Part:
    import torchvision

    model, x = (
        channels_last(torchvision.models.efficientnet_b0(), args.device),
        images(args.batch, args.device),
    )
    yield from compare(
        f"EfficientNet-B0, batch {args.batch}", warmed_pair(model, lambda m: training_step(m, x))
    )


def decoding(args: argparse.Namespace, dtype: torch.dtype, label: str) -> Part:
    """Stable Diffusion's VAE, from 64×64 latents to 512×512 images."""
    import diffusers

    with torch.device(args.device):
        vae: Any = diffusers.AutoencoderKL(
            down_block_types=("DownEncoderBlock2D",) * 4,
            up_block_types=("UpDecoderBlock2D",) * 4,
            block_out_channels=(128, 256, 512, 512),
            layers_per_block=2,
        )
        latents = channels_last(torch.randn(max(args.batch // 64, 1), 4, 64, 64, dtype=dtype), args.device)

    def make_step(model: Any) -> Step:
        autocast = torch.autocast(args.device, torch.bfloat16, enabled=dtype == torch.float32)
        return torch.no_grad()(autocast(lambda: model.decode(latents)))

    model = channels_last(vae.to(dtype).eval(), args.device)
    yield from compare(f"VAE decoding, batch {len(latents)}, {label}", warmed_pair(model, make_step), count=1)


def part_unet(args: argparse.Namespace) -> Part:
    """Stable Diffusion 1.5's."""
    import diffusers

    batch = max(args.batch // 32, 1)
    with torch.device(args.device):
        model = channels_last(diffusers.UNet2DConditionModel(cross_attention_dim=768), args.device)
        latents = channels_last(torch.randn(batch, 4, 64, 64), args.device)
        inputs = latents, torch.full((batch,), 500), torch.randn(batch, 77, 768)
    yield from compare(
        f"UNet, batch {batch}", warmed_pair(model, lambda m: training_step(m, *inputs)), count=1
    )


def part_cpu(args: argparse.Namespace) -> Part:
    """PyTorch's defaults: float32, channels-first, its own number of threads."""
    x = torch.randn(max(args.batch // 16, 2), 3, 224, 224)
    steps = warmed_pair(resnet(args.resnet), lambda model: training_step(model, x, autocast=False))
    yield None
    yield row(
        f"ResNet-50 on the CPU, batch {len(x)}, {torch.get_num_threads()} threads", times_ms(steps, count=1)
    )


WORKER: dict[str, Step] = {}  # the step that a worker process has warmed up


def first_step_s(args: argparse.Namespace, kind: str, cache: str) -> float:
    """In a fresh process with empty caches: the time to convert or compile, and to take one step."""
    caches = (
        "XDG_CACHE_HOME",
        "CUDA_CACHE_PATH",
        "POCL_CACHE_DIR",
        "TORCHINDUCTOR_CACHE_DIR",
        "TRITON_CACHE_DIR",
    )
    os.environ.update(dict.fromkeys(caches, cache))
    model, x = channels_last(resnet(args.resnet), args.device), images(args.batch, args.device)
    wait()
    start = time.perf_counter()
    WORKER["step"] = training_step(
        convert(model) if kind == "convert" else torch.compile(model, backend=kind), x
    )
    WORKER["step"]()
    wait()
    return time.perf_counter() - start


def worker_step_ms() -> float:
    WORKER["step"]()
    return times_ms([WORKER["step"]])[0]


def in_fresh_process(args: argparse.Namespace, kind: str, label: str) -> Part:
    context = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as cache, ProcessPoolExecutor(1, context) as process:
        first = process.submit(first_step_s, args, kind, cache)
        yield None
        seconds = first.result()
        yield None
        ms = process.submit(worker_step_ms).result()
        name = f"ResNet-50, batch {args.batch}, {label}"
        yield f"{name:56} {ms:.1f} ms, after a first step of {seconds:.1f} s"


FRESH_PROCESSES = {
    "cold": ("convert", "converted, cold cache"),
    "compile": ("inductor", "torch.compile"),
    "backend": ("bnorm_ocl", "torch.compile with our backend"),
}
PARTS: dict[str, Callable[[argparse.Namespace], Part]] = {
    "resnet": part_resnet,
    "small-batch": part_small_batch,
    "host": part_host,
    "efficientnet": part_efficientnet,
    "vae": lambda args: decoding(args, torch.float32, "autocast"),
    "vae-bf16": lambda args: decoding(args, torch.bfloat16, "bf16 weights"),
    "unet": part_unet,
    "contended": part_contended,
    "cpu": part_cpu,
}


def parse_arguments() -> argparse.Namespace:
    known = [*FRESH_PROCESSES, *PARTS]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=known[:-1], help=f"any of {', '.join(known)}")
    parser.add_argument("--resnet", choices=("torchvision", "timm", "transformers"), default="torchvision")
    parser.add_argument("--batch", type=int, default=256, help="ResNet-50's; the other batches scale with it")
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
    args = parser.parse_args()
    if unknown := [name for name in args.parts if name not in known]:
        parser.error(f"parts: got {', '.join(unknown)}, expected any of {', '.join(known)}")
    return args


def main() -> None:
    args = parse_arguments()
    fresh = {
        name: in_fresh_process(args, *FRESH_PROCESSES[name]) for name in args.parts if name in FRESH_PROCESSES
    }
    alone = [fresh.pop("cold")] if "cold" in fresh else []
    parts = [PARTS[name](args) for name in args.parts if name in PARTS]
    # A process's first turn starts it, and its second waits for it.
    for part in (*alone, *alone, *fresh.values(), *parts, *fresh.values()):
        next(part)
        torch.cuda.empty_cache()  # the other processes need their share
    device = torch.cuda.get_device_name() if torch.cuda.is_initialized() else "CPU"
    print(f"{device}, PyTorch {torch.__version__}, {args.resnet}'s ResNet-50", flush=True)
    for part in (*alone, *fresh.values(), *parts):
        for line in part:
            print(line, flush=True)


if __name__ == "__main__":
    main()
