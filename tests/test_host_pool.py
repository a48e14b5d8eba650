"""The memory that NumPy outputs reuse."""

import re
import sys
from pathlib import Path

import numpy as np
import pytest
from processes import run_code

from bnorm_ocl import host_pool

MIB = 1 << 20
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs MADV_FREE")


def take(nbytes):
    return host_pool.empty((nbytes,), np.dtype(np.uint8))


def block_of(nbytes):
    return memoryview(bytearray(nbytes))


def reclaimable_bytes():
    return int(re.search(r"LazyFree: +(\d+)", Path("/proc/self/smaps_rollup").read_text())[1]) << 10


@pytest.fixture
def pool(monkeypatch):
    monkeypatch.setattr(host_pool, "POOL_BYTES", 8 * MIB)
    monkeypatch.setattr(host_pool, "_pool", host_pool.Pool())
    return host_pool._pool


def test_a_pooled_block_is_lent_again_only_after_its_last_view(monkeypatch):
    monkeypatch.setattr(host_pool, "POOL_BYTES", 1 << 20)
    monkeypatch.setattr(host_pool, "_pool", host_pool.Pool())
    view = take(200_001)[:5]
    start, second = view.ctypes.data, take(200_001)
    assert second.ctypes.data != start
    del view
    take(2 << 20)  # too large to keep, and no reason to drop the others
    assert host_pool._pool.idle.nbytes == 200_001
    assert take(200_001).ctypes.data == start


def test_the_pool_keeps_many_blocks_of_a_size_but_few_sizes_and_bytes(monkeypatch):
    pool = host_pool.Pool()
    for block in [block_of(1000) for _ in range(100)]:
        pool.give_back(block)
    assert pool.idle.nbytes == 100_000
    sizes = range(1, host_pool.POOL_SIZES + 1)
    for nbytes in sizes:
        pool.give_back(block_of(nbytes))
    assert pool.idle.nbytes == sum(sizes)
    monkeypatch.setattr(host_pool, "POOL_BYTES", 500)
    pool.give_back(block_of(500))
    assert pool.idle.nbytes == 500


@linux
@pytest.mark.parametrize(("count", "nbytes"), [(1, 32 * MIB), (5, 8 * MIB)])
def test_past_the_limit_a_block_is_reused_but_the_system_may_take_its_pages(pool, count, nbytes):
    outputs = [take(nbytes) for _ in range(count)]
    starts = {each.fill(1) or each.ctypes.data for each in outputs}
    before = reclaimable_bytes()  # only now: malloc may have handed out pages that were surrendered earlier
    outputs.clear()
    assert pool.idle.nbytes <= 8 * MIB
    assert pool.surrendered.nbytes == 32 * MIB
    assert reclaimable_bytes() - before > 30 * MIB
    outputs = [take(nbytes) for _ in range(count)]
    assert {each.fill(2) or each.ctypes.data for each in outputs} == starts
    assert reclaimable_bytes() - before < MIB


@linux
def test_surrendered_blocks_make_way_for_new_ones(pool):
    for nbytes in range(20 * MIB, 10 * MIB, -MIB):
        take(nbytes)
        assert pool.surrendered.nbytes == nbytes


@linux
def test_surrendered_blocks_are_bounded_too(pool, monkeypatch):
    monkeypatch.setattr(host_pool, "SURRENDERED_BYTES", 35 * MIB)
    outputs = [take(nbytes * MIB) for nbytes in (40, 10, 10, 10, 10, 10)]
    outputs.clear()
    assert pool.surrendered.nbytes == 30 * MIB


def test_a_block_that_cannot_be_surrendered_is_freed(pool, monkeypatch):
    monkeypatch.setattr(host_pool.pages, "surrender", lambda *_: False)
    take(32 * MIB)
    assert pool.idle.nbytes == pool.surrendered.nbytes == 0


def test_an_output_may_outlive_the_pools_module():
    code = "from bnorm_ocl import host_pool; os.kept = host_pool, host_pool.empty((1 << 20,), X.dtype)"
    assert not run_code(code)
