"""SyncBatchNorm over three Gloo ranks, each a process, against one process with the joined batch."""

import os
from datetime import timedelta
from unittest import mock

import pytest
import torch
import torch.distributed as distributed
from torch import nn
from twins import assert_near, assert_same_buffers, fresh_plans, make, random, run_twin, twin_of, wide

import bnorm_ocl.torch as ours
from bnorm_ocl.torch import collectives, devices, plan

PARTS = (slice(0, 0), slice(0, 1), slice(1, 6))
JOINED = (6, 8, 4, 6)


def synchronized(device, **options):
    module = make("batch", device, **options)
    return ours.SyncBatchNorm.convert_sync_batchnorm(module), twin_of(module)


def summed(x):
    x = x.clone()
    distributed.all_reduce(x)
    return x


def compare(module, twin, device, part, run=None, second_order=False, **keywords):
    """Every rank draws the same joined batch, and takes its part."""
    x, residual, grad = (random(device, JOINED) for _ in range(3))
    local = [tensor.detach()[part].requires_grad_() for tensor in (x, residual)]
    joined = [wide(x), wide(residual)]
    y = (module if run is None else run)(local[0], residual=local[1], activation="relu", **keywords)
    expected = run_twin(twin, joined[0], "relu", joined[1], **{name: wide(v) for name, v in keywords.items()})
    assert_near(y, expected[part])
    assert_same_buffers(module, twin)

    got = torch.autograd.grad(
        y, [*local, *module.parameters()], grad.detach()[part], create_graph=second_order
    )
    wanted = torch.autograd.grad(
        expected, [*joined, *twin.parameters()], wide(grad), create_graph=second_order
    )
    for gradient, expectation in zip(got[:2], wanted[:2], strict=True):
        assert_near(gradient, expectation[part])
    for gradient, expectation in zip(got[2:], wanted[2:], strict=True):
        assert_near(summed(gradient.detach()), expectation)
    if second_order:
        (second,) = torch.autograd.grad(got[0].square().sum(), local[0])
        assert_near(second, torch.autograd.grad(wanted[0].square().sum(), joined[0])[0][part])


def under_ddp(device, part):
    module, twin = synchronized(device)
    x = random(device, JOINED)
    ddp = nn.parallel.DistributedDataParallel(module)
    ddp(x[part]).sin().sum().backward()
    twin(wide(x)).sin().sum().backward()
    assert_near(module.weight.grad * len(PARTS), twin.weight.grad)
    assert_same_buffers(module, twin)
    with pytest.raises(ValueError, match="only work with GPU modules"):
        nn.parallel.DistributedDataParallel(nn.Sequential(nn.SyncBatchNorm(8)))


def scenarios(device, part):
    module, twin = synchronized(device, momentum=None)
    with mock.patch.object(plan, "gather", wraps=collectives.gather) as gather:
        compare(module, twin, device, part)
    assert gather.call_count == 2
    compare(module, twin, device, part, pre_bias=torch.randn(8, device=device))
    compare(module, twin, device, part, second_order=True)
    compare(module, twin, device, part, run=torch.compile(module, backend="aot_eager", fullgraph=True))
    under_ddp(device, part)
    with (
        mock.patch.object(devices, "usable", return_value=False),
        fresh_plans(),
        mock.patch.object(collectives, "gather", wraps=collectives.gather) as gather,
    ):
        compare(module, twin, device, part)
    assert gather.call_count == 2
    compare(module.eval(), twin.eval(), device, part)


def last_rank_dies(device, part):
    module, _ = synchronized(device)
    distributed.barrier()
    if part == PARTS[-1]:
        os._exit(0)
    with pytest.raises(RuntimeError, match=r"[Cc]onnection (closed|reset)|Broken pipe"):
        module(random(device, JOINED)[part])
    assert module.num_batches_tracked == 0


def main(rank, store, device):
    torch.set_num_threads(1)
    torch.manual_seed(0)
    distributed.init_process_group("gloo", f"file://{store}", timedelta(minutes=3), len(PARTS), rank)
    scenarios(device, PARTS[rank])
    last_rank_dies(device, PARTS[rank])
    os._exit(0)  # a broken group cannot be shut down in order


def test_batches_of_0_1_and_5_equal_the_joined_batch_and_a_dead_rank_is_an_error(
    device, tmp_path, monkeypatch
):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    torch.multiprocessing.spawn(main, (tmp_path / "store", device), nprocs=len(PARTS))


def gather_under_nccl(rank, store):
    distributed.init_process_group("nccl", f"file://{store}", timedelta(minutes=3), 1, rank)
    spec = mock.Mock(process_group=distributed.group.WORLD.group_name, ranks=1)
    record = torch.randn(8, 4, device="cuda")
    collectives.gather(record + 1, spec)  # sets up the communicator, and loads the kernels
    torch.cuda.synchronize()
    torch.cuda._sleep(1_000_000_000)
    gathered = collectives.gather(record + 1, spec)
    assert not torch.cuda.current_stream().query()
    assert torch.equal(gathered, record[None] + 1)
    distributed.destroy_process_group()


@pytest.mark.skipif(not (torch.cuda.is_available() and distributed.is_nccl_available()), reason="needs NCCL")
def test_the_host_does_not_wait_for_nccl(tmp_path, monkeypatch):
    """With one rank, since NCCL wants a GPU for each."""
    monkeypatch.setenv("NCCL_SOCKET_IFNAME", "lo")
    torch.multiprocessing.spawn(gather_under_nccl, (tmp_path / "store",))


def test_alone_it_is_a_batch_norm(device, launches):
    module, twin = synchronized(device)
    x = random(device)
    assert_near(module(x), twin(wide(x)))
    assert [problem.phase for problem in launches] == ["whole"]
