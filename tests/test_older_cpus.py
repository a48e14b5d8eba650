"""The CPU traversal's code for narrower vectors, which this machine's compiler would otherwise never see."""

from dataclasses import replace

import pyopencl as cl
import pytest
from helpers import check, describe, problem

from bnorm_ocl import Engine

AVX_512 = ["__AVX512F__", "__AVX512BW__", "__AVX512VL__", "__AVX512DQ__", "__AVX512BF16__"]
CPUS = {"avx2": (8, AVX_512), "portable": (4, [*AVX_512, "__AVX2__", "__AVX__", "__F16C__"])}


@pytest.mark.parametrize(
    "words",
    [
        "--flags=CHR --dt=f16 --tag=axb mb3ic37iw21",
        "--flags=CHR --dt=bf16 --tag=abx mb3ic5iw83",
        "--flags=CHR --tag=axb mb3ic37iw21",
        "--flags=CHR --tag=axb mb3ic24iw99",
        "--flags=CH --activation=silu --residual=true --tag=axb mb3ic24iw99",
    ],
)
@pytest.mark.parametrize("cpu", CPUS)
def test_a_training_step(pocl, monkeypatch, cpu, words):
    width, lacking = CPUS[cpu]
    hardware = replace(Engine("cpu").hardware, vector_width=width)
    engine = Engine(cl.CommandQueue(cl.Context([pocl])), hardware)  # with programs of its own
    build, undefined = engine.runtime._build, "".join(f"#undef {name}\n" for name in lacking)
    monkeypatch.setattr(engine.runtime, "_build", lambda source, *rest: build(undefined + source, *rest))
    check(describe(engine, problem(f"--dir=BWD_DW {words}")))


def test_bf16_without_its_instruction(pocl):
    engine = Engine("cpu", replace(Engine("cpu").hardware, converts_bf16=False))
    check(describe(engine, problem("--dir=BWD_DW --flags=CHA --dt=bf16 --tag=axb mb3ic37iw21")))
