"""The kernels on PyTorch's own threads."""

import pytest
import torch
from processes import run_code
from twins import random

from bnorm_ocl import Engine
from bnorm_ocl.torch import functional, openmp

SHAPE = (32, 8, 32, 32)


def step(x):
    y = functional.batch_norm(x, None, None, training=True, activation="silu")
    return y.detach(), *torch.autograd.grad(y, x, x)


def assert_same_bits(got, expected):
    assert [each.numpy().tobytes() for each in got] == [each.numpy().tobytes() for each in expected]


@pytest.fixture(autouse=True)
def _needs_direct_calls():
    if not (Engine("cpu").runtime.caller and openmp._available):
        pytest.skip("the kernels run on the driver's threads")


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_any_number_gives_a_launchs_bits_with_no_launch(monkeypatch, threads):
    x, runtime, usual = random("cpu", SHAPE), Engine("cpu").runtime, torch.get_num_threads()
    with monkeypatch.context() as patch:
        patch.setattr(openmp, "team_for", lambda _: None)
        expected = step(x)
    step(x)
    monkeypatch.setattr(runtime, "enqueue", None)
    monkeypatch.setattr(runtime.caller, "crew", None)
    torch.set_num_threads(threads)
    try:
        assert_same_bits(step(x), expected)
    finally:
        torch.set_num_threads(usual)


def test_flushing_denormals_changes_no_bit_and_stays_on():
    x = (random("cpu", SHAPE).detach() * 1e-41).requires_grad_()
    expected = step(x)
    assert expected[0].any()
    torch.set_flush_denormal(True)
    try:
        assert_same_bits(step(x), expected)
        assert not (x[0, 0, 0] * 1).any()
    finally:
        torch.set_flush_denormal(False)


@pytest.mark.parametrize(
    ("setting", "nbytes"), [("64", 64 << 10), (" 2 M", 2 << 20), ("1g", 1 << 30), ("99B", 99), ("much", 0)]
)
def test_stack_sizes_are_read_as_openmp_does(setting, nbytes):
    assert openmp._stack_bytes(setting) == nbytes


def test_small_stacks_and_a_forked_child():
    """The child opens the device first, after its parent's threads have started."""
    run_code(
        """
import torch, bnorm_ocl.torch as bn
x = torch.randn(64, 2048, dtype=torch.float64)
expected = torch.nn.functional.batch_norm(x, None, None, training=True).numpy()
if child := os.fork():
    assert os.waitpid(child, 0)[1] == 0
y = bn.functional.batch_norm(x, None, None, training=True)
np.testing.assert_allclose(y.numpy(), expected, atol=1e-12)
""",
        OMP_STACKSIZE="64K",
    )
