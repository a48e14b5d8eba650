"""More than 2^31 and more than 2^32 elements.

A tensor repeats a small one, so its statistics are the small one's, its first repeat can be compared with the
reference, and every other must have the same bits. No period divides 2^31, so a wrapped index shows.
"""

import numpy as np
import pytest
from helpers import check, describe, problem

from bnorm_ocl import Primitive
from bnorm_ocl.check import compare, make_inputs
from bnorm_ocl.signature import signature

CHUNK_BYTES = 64 << 20
# The words, and the size that repeats.
SHAPES = {
    "channels_last": ("--tag=axb --flags=CHR mb{}ic72", 1009),
    "channels_first": ("--tag=abx --flags=CHR mb{}ic3iw1000", 17),
    "one_channel": ("--tag=axb --flags=CH mb{}ic1", 100_003),
    "one_line": ("--tag=abx --flags=CH mb1ic1iw{}", 8 * 10_007),
    "group_norm": ("--gnorm --tag=axb --flags=CH g3mb1ic24iw{}", 1009),
}


class Device:
    """Arrays by name in the device's memory. A tensor holds `repeats` periods."""

    def __init__(self, engine, repeats):
        self.runtime, self.queue, self.repeats, self.memory = engine.runtime, engine.queue, repeats, {}

    def at(self, name, offset):
        buffer, start = self.memory[name]
        return buffer, start + offset

    def put(self, name, array, repeats=1):
        total, filled = array.nbytes * repeats, array.nbytes
        self.memory[name] = self.memory.get(name) or self.runtime.allocate(total)
        self.runtime.upload(self.queue, self.memory[name], array)
        while filled < total:
            nbytes = min(filled, total - filled, 1 << 30)
            start = filled % array.nbytes
            nbytes = min(nbytes, filled - start)
            self.runtime.copy(self.queue, self.at(name, filled), self.at(name, start), nbytes)
            filled += nbytes

    def get(self, name, like):
        array = np.empty_like(like)
        self.runtime.download(self.queue, array, self.memory[name])
        return array

    def get_period(self, name, like):
        first = self.get(name, like)
        chunk = np.empty((CHUNK_BYTES // first.nbytes, first.size), np.uint16)
        for done in range(0, self.repeats, len(chunk)):
            periods = chunk[: self.repeats - done]
            self.runtime.download(self.queue, periods, self.at(name, done * first.nbytes))
            assert (periods == first.view(np.uint16).ravel()).all(), f"{name} differs after period {done}"
        return first

    def run(self, desc):
        names = self.memory.keys() & signature(desc.problem).keys()
        Primitive(desc).launcher().run(self.queue, {name: self.memory[name] for name in names})


def check_training_step(engine, shape, elements):
    words, period = SHAPES[shape]
    small = problem("--dir=BWD_DW --dt=bf16 " + words.format(period))
    repeats = elements // small.size + 3
    large = problem("--dir=BWD_DW --dt=bf16 " + words.format(period * repeats))
    if large.nbytes > engine.hardware.max_allocation_bytes:
        pytest.skip("the device cannot allocate that much")
    inputs, device = make_inputs(small, mean=2.0), Device(engine, repeats)
    saved = check(describe(engine, small.forward()), inputs)
    statistics = {name: saved[name] for name in ("mean", "variance", "inv_std")}

    for name in ("scale", "shift"):
        device.put(name, inputs[name])
        device.put("diff_" + name, np.full_like(inputs[name], np.nan))
    for name, array in statistics.items():
        device.put(name, np.full_like(array, np.nan))
    device.put("src", inputs["src"], repeats)
    device.put("dst", np.full_like(saved["dst"], np.nan), repeats)
    if "workspace" in saved:
        device.memory["workspace"] = engine.runtime.allocate(*signature(large)["workspace"].shapes[0])
    device.run(describe(engine, large.forward()))
    saved |= {name: device.get(name, like) for name, like in statistics.items()}
    compare(small.forward(), inputs, saved | {"dst": device.get_period("dst", saved["dst"])})

    device.memory["diff_src"] = device.memory["diff_dst"] = device.memory.pop("dst")
    device.put("diff_dst", inputs["diff_dst"], repeats)
    device.run(describe(engine, large))
    gradients = {name: device.get(name, inputs["scale"]) / repeats for name in ("diff_scale", "diff_shift")}
    compare(small, inputs | saved, gradients | {"diff_src": device.get_period("diff_src", inputs["src"])})


@pytest.mark.parametrize("shape", SHAPES)
def test_a_few_periods(engine, shape):
    check_training_step(engine, shape, 1 << 20)


@pytest.mark.slow
@pytest.mark.parametrize("power", [31, 32])
@pytest.mark.parametrize("shape", SHAPES)
def test_past_32_bits(engine, shape, power):
    if engine.hardware.kind == "cpu" and (shape, power) != ("channels_last", 31):
        pytest.skip("a CPU's indices always have 64 bits, so one case serves")
    check_training_step(engine, shape, 1 << power)
