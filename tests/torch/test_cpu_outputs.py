"""A large CPU output reuses memory, and is an ordinary tensor all the same."""

import gc
import io
import sys

import pytest
import torch
from torch.multiprocessing.reductions import StorageWeakRef

from bnorm_ocl import host_pool
from bnorm_ocl.torch import functional, outputs

pytestmark = pytest.mark.skipif(
    not outputs._MOVES_MEMORY, reason="this PyTorch cannot move a storage's memory"
)
X = torch.randn(4, 16, 32, 32, generator=torch.Generator().manual_seed(0)).to(
    memory_format=torch.channels_last
)


def norm(x=X):
    return functional.group_norm(x, 4)


def disturb():
    """Overwrites all memory that the pool would hand out."""
    return [norm(-X) for _ in range(3)]


@pytest.fixture(autouse=True)
def pool(monkeypatch):
    """Holds one block, so that the next output gets used memory."""
    monkeypatch.setattr(outputs, "_pool", outputs._Storages())
    norm()
    return outputs._pool


def test_an_output_has_the_last_ones_memory_in_a_new_storage(pool):
    y = norm()
    start, storage = y.data_ptr(), StorageWeakRef(y.untyped_storage())
    assert pool.idle.nbytes == 0
    del y
    assert pool.idle.nbytes == X.nbytes
    y = norm()
    assert y.data_ptr() == start
    assert storage.expired()
    assert (type(y), y._version, y._base, y.stride(), vars(y)) == (torch.Tensor, 0, None, X.stride(), {})
    assert (type(y.untyped_storage()), y.untyped_storage().nbytes()) == (torch.UntypedStorage, X.nbytes)


def over(storage):
    return torch.empty(0).set_(storage, 0, X.shape, X.stride())


def repointed(y):
    alias, y.data = y.detach(), torch.empty(0)
    return alias


KEEPERS = {  # each gives something that outlives the tensor, and the way to read that
    "view": (lambda y: y[:], torch.clone),
    "detach": (torch.detach, torch.clone),
    "repointed": (repointed, torch.clone),
    "storage": (torch.Tensor.untyped_storage, over),
    "part_of_storage": (lambda y: y.untyped_storage()[:], over),
    "numpy": (torch.Tensor.numpy, torch.from_numpy),
    "dlpack": (torch.to_dlpack, torch.from_dlpack),
    "lazy_clone": (torch._lazy_clone, torch.clone),
    "shared": (lambda y: y.share_memory_().detach(), torch.clone),
    "parameter": (torch.nn.Parameter, torch.detach),
}


@pytest.mark.parametrize("limit", [host_pool.POOL_BYTES, 0], ids=["idle", "surrendered"])
@pytest.mark.parametrize("keeper", KEEPERS)
def test_memory_that_can_be_reached_is_not_handed_out(pool, monkeypatch, keeper, limit):
    keep, read = KEEPERS[keeper]
    expected = norm().clone()
    monkeypatch.setattr(host_pool, "POOL_BYTES", limit)
    kept = keep(norm())
    assert pool.surrendered.nbytes == 0
    disturb()
    assert torch.equal(read(kept), expected)


def test_a_finalizer_may_rescue_an_output_from_a_cycle():
    class Holder:
        def __del__(self):
            disturb()
            rescued.append(self.y)

    rescued, holder = [], Holder()
    holder.y, holder.cycle = norm(), holder
    del holder
    gc.collect()
    disturb()
    assert torch.equal(rescued[0], norm())


@pytest.mark.parametrize(
    "change",
    [
        lambda y: y.resize_(2 * y.numel()).zero_(),
        lambda y: y.untyped_storage().resize_(0),
        lambda y: y.untyped_storage().resize_(0).resize_(X.nbytes),
        torch.Tensor.share_memory_,
        torch.Tensor.numpy,
    ],
    ids=["grown", "freed", "freed_and_restored", "shared", "numpy"],
)
def test_a_change_to_one_output_does_not_reach_the_next(change):
    expected = norm().clone()
    change(norm())
    y = norm()
    assert torch.equal(y, expected)
    assert y.untyped_storage().nbytes() == X.nbytes
    assert y.untyped_storage().resizable()
    assert not y.is_shared()


def test_saving_outputs_that_had_one_block_in_turn():
    file = io.BytesIO()
    torch.save([norm(), norm(-X)], file)
    file.seek(0)
    torch.testing.assert_close(torch.load(file), [norm(), norm(-X)], rtol=0, atol=0)


def test_what_autograd_saved_of_a_dead_output_is_intact():
    x = X.clone().requires_grad_()
    expected = torch.autograd.grad(norm(x).tanh().sum(), x)
    loss = norm(x).tanh_().sum()
    disturb()
    torch.testing.assert_close(torch.autograd.grad(loss, x), expected, rtol=0, atol=0)


def test_a_leaf_keeps_its_gradient():
    x = X.clone().requires_grad_()
    norm(x).backward(X.flip(1))
    expected = x.grad.clone()
    disturb()
    assert torch.equal(x.grad, expected)


def test_a_compiled_graph_that_writes_over_an_output():
    def twice(x):
        return norm(norm(x).mul(2).sin()).cos()

    compiled = torch.compile(twice, fullgraph=True)
    results = [compiled(x) for x in (X, -X, X)]
    torch.testing.assert_close(results, [twice(x) for x in (X, -X, X)])


def test_idle_memory_is_bounded(pool, monkeypatch):
    monkeypatch.setattr(host_pool, "POOL_BYTES", 2 * X.nbytes)
    held = [norm() for _ in range(6)]
    held.clear()
    assert pool.idle.nbytes == 2 * X.nbytes
    assert pool.surrendered.nbytes == 4 * X.nbytes * (sys.platform == "linux")
