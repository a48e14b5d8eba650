"""The CPU traversal's short cuts, each of which only some shapes or addresses reach (cl/cpu/)."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import check, complete_inputs, describe, problem

from bnorm_ocl import Engine, Primitive
from bnorm_ocl.check import make_inputs
from bnorm_ocl.check.hard_cases import HARD_CASES, fill

PAGE_BYTES = 4096
GROUPS = ["--tag=abx g2mb2ic600iw7", "--tag=axb g5mb2ic185iw9", "--tag=axb g3mb1ic15iw203"]
WAYS = ["red=resident", "red=regular icb=11", "red=regular pass=2"]


@pytest.mark.parametrize("params", WAYS)
@pytest.mark.parametrize("words", GROUPS)
def test_channels_that_join_into_one_record(pocl, words, params):
    each = problem(f"--gnorm --flags=CH {words}")
    desc, inputs = describe(Engine("cpu"), each, params=params), make_inputs(each)
    for series in HARD_CASES.values():
        check(desc, inputs | {"src": fill(each, series)})
    inputs["src"].flat[-1] = np.nan
    assert np.flatnonzero(np.isnan(check(desc, inputs)["mean"])).tolist() == [each.samples * each.groups - 1]


def test_more_lines_in_a_tile_than_have_sums_at_once(pocl):
    each = problem("--dir=BWD_DW --tag=abx --flags=CHR mb5ic700iw19")
    inputs = make_inputs(each, mean=4)
    saved = check(describe(Engine("cpu"), each.forward(), params="icb=700"), inputs)
    check(describe(Engine("cpu"), each, params="icb=700"), inputs | saved)


def placed(array, offset):
    """A copy that starts `offset` bytes into a page, and the bytes round it, which are all 255."""
    memory = np.full(array.nbytes + 3 * PAGE_BYTES, 255, np.uint8)
    start = PAGE_BYTES + (offset - memory.ctypes.data) % PAGE_BYTES
    copy = memory[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy, (memory[:start], memory[start + array.nbytes :])


@pytest.mark.parametrize("words", ["--tag=axb mb3ic184iw21", "--tag=abx mb3ic5iw88"])
def test_stores_round_the_cache_give_the_same_bits_at_any_address(pocl, words):
    each = problem(f"--dir=BWD_DW --dt=bf16 --flags=CHA {words}")
    desc = describe(Engine("cpu"), each)
    inputs = complete_inputs(desc.engine, each)
    expected = check(desc, inputs)
    inputs |= {name: placed(inputs[name], 0)[0] for name in ("src", "diff_dst")}
    cacheless = Engine("cpu", replace(desc.engine.hardware, cache_bytes=64))
    primitive = Primitive(describe(cacheless, each, params=desc.conf))
    for offset in (0, 2, 64, 1024 + 16, 1024 + 32):
        outputs = {name: placed(-expected[name], offset) for name in ("diff_src", "diff_residual")}
        primitive.execute(**inputs, **{name: array for name, (array, _) in outputs.items()})
        for name, (array, margins) in outputs.items():
            assert array.tobytes() == expected[name].tobytes()
            assert all((margin == 255).all() for margin in margins)


@pytest.mark.parametrize("activation", ["elu", "logistic"])
def test_the_exponential_over_its_whole_range(pocl, activation):
    each = problem(f"--dir=FWD_I --tag=nc --flags=G --activation={activation} mb4096ic16")
    far = np.geomspace(100, 1e38, each.size // 4)
    values = np.concatenate([np.linspace(-100, 100, each.size // 2), far, -far]).astype(np.float32)
    unit = {"mean": np.zeros(16, np.float32), "variance": np.ones(16, np.float32)}
    check(describe(Engine("cpu"), each), make_inputs(each) | unit | {"src": values.reshape(each.shape)})
