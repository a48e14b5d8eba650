"""Runs code in a process of its own, for what a driver settles once: its devices, its caches, a fork."""

import os
import subprocess
import sys
from pathlib import Path

import pyopencl as cl

TESTS = Path(__file__).parent
HANG_S = 600  # only so that a hang ends

# Defines `works()`, which raises unless a small norm comes out right.
PRELUDE = """
import os, sys
import numpy as np
import pyopencl as cl
from bnorm_ocl import *

X = np.array([[1, 2], [3, 6]], np.float32)

def works(engine=None):
    np.testing.assert_allclose(batch_norm(X, eps=0, engine=engine), [[-1, -1], [1, 1]], rtol=1e-6)
"""


def start(*words, launcher=(), **variables):
    """Starts Python on `words`. A variable that is None is unset."""
    environment = {name: str(value) for name, value in (os.environ | variables).items() if value is not None}
    return subprocess.Popen(
        [*launcher, sys.executable, *map(str, words)],
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def output_of(process, status=0):
    try:
        output, _ = process.communicate(timeout=HANG_S)
    finally:
        process.kill()
    assert process.returncode == status, output
    return output


def run_code(code, **keywords):
    return output_of(start("-c", PRELUDE + code, **keywords))


def another_queue(engine, properties=0):
    """A second queue on the engine's device; under CUDA a stream."""
    if engine.hardware.runtime == "opencl":
        return cl.CommandQueue(engine.context, properties=properties)
    from cuda.bindings import driver

    with engine.runtime._current():
        error, stream = driver.cuStreamCreate(driver.CUstream_flags.CU_STREAM_NON_BLOCKING)
    assert not error
    return int(stream)
