"""Prints, as Markdown, our error beside PyTorch's on the hard numeric cases.

A cell is the largest absolute error of a float32 training forward's output, against float64.
PyTorch runs on CUDA if our device is an NVIDIA GPU, and otherwise on the CPU.
"""

import argparse

import numpy as np
import torch

from bnorm_ocl.check import expected, run
from bnorm_ocl.check.hard_cases import HARD_CASES, fill
from bnorm_ocl.descriptor import Descriptor
from bnorm_ocl.dtypes import DataType
from bnorm_ocl.engine import default_engine
from bnorm_ocl.problem import Problem

PROBLEMS = {
    "Batch NCHW": Problem("batch", (8, 32, 64, 64), DataType.F32, "nchw"),
    "Batch NHWC": Problem("batch", (8, 64, 64, 32), DataType.F32, "nhwc"),
    "Group NCHW": Problem("group", (1, 32, 128, 256), DataType.F32, "nchw", groups=8),
    "Group NHWC": Problem("group", (1, 128, 256, 32), DataType.F32, "nhwc", groups=8),
}


def pytorch(problem: Problem, src: np.ndarray, device: str) -> np.ndarray:
    x = torch.from_numpy(src).to(device).movedim(problem.channel_axis, 1)  # keeps the memory format
    if problem.groups:
        dst = torch.nn.functional.group_norm(x, problem.groups, eps=problem.eps)
    else:
        # PyTorch hands a batch norm to cuDNN only if it has a weight and a bias.
        weight = torch.ones(problem.channels, device=device)
        dst = torch.nn.functional.batch_norm(
            x, None, None, weight, 0 * weight, training=True, eps=problem.eps
        )
    return dst.movedim(1, problem.channel_axis).cpu().numpy()


def error(result: np.ndarray, exact: np.ndarray) -> str:
    largest = abs(result - exact).max()
    return f"{largest:.0e}".replace("e-0", "e-").replace("e+0", "e") if largest else "0"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device")
    engine = default_engine(parser.parse_args().device)
    device = "cuda" if engine.hardware.ptx else "cpu"
    print(f"Ours / PyTorch {torch.__version__} ({device}), on {engine.hardware.name}:\n")
    print(f"| Values | {' | '.join(PROBLEMS)} |\n|---|{'---|' * len(PROBLEMS)}")
    for name, series in HARD_CASES.items():
        cells = []
        for problem in PROBLEMS.values():
            inputs = {"src": fill(problem, series)}
            exact = expected(problem, inputs)["dst"]
            results = run(Descriptor(engine, problem), inputs)["dst"], pytorch(problem, inputs["src"], device)
            cells.append(" / ".join(error(result, exact) for result in results))
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
