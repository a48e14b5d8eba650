"""The commands `check` and `devices`."""

import re
import subprocess
import sys

import numpy as np
import pytest
from helpers import BATCHES, onednn_batch

from bnorm_ocl.check import verification
from bnorm_ocl.cli import main

SMALL = ["--tag=axb", "--flags=CH", "mb3ic17ih7iw5"]


def counts(capsys):
    last = capsys.readouterr().out.splitlines()[-1]
    return tuple(map(int, re.fullmatch(r"(\d+) passed, (\d+) failed, (\d+) skipped", last).groups()))


@pytest.mark.parametrize(("name", "count"), [("batch_norm", 192), ("group_norm", 60), ("extensions", 29)])
def test_our_batch_files(capsys, name, count):
    assert main(["check", f"--batch={BATCHES / name}"]) == 0
    assert counts(capsys) == (count, 0, 0)


@pytest.mark.parametrize(
    ("driver", "suite", "passed", "skipped"),
    [
        ("bnorm", "smoke", 100, 0),
        ("gnorm", "smoke", 152, 36),
        pytest.param("bnorm", "ci", 4445, 0, marks=pytest.mark.slow),
        pytest.param("gnorm", "ci", 1080, 2360, marks=pytest.mark.slow),
    ],
)
def test_onednns_batch_files(capsys, driver, suite, passed, skipped):
    assert main(["check", f"--{driver}", f"--batch={onednn_batch(f'{driver}/test_{driver}_{suite}')}"]) == 0
    assert counts(capsys) == (passed, 0, skipped)


def test_several_processes():
    words = ["check", "--jobs=2", "--dir=FWD_D,BWD_DW", "--dt=f32,bf16,u8", *SMALL]
    done = subprocess.run([sys.executable, "-m", "bnorm_ocl", *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith("Skipped 2: not supported: the data type u8\n4 passed, 0 failed, 2 skipped\n")


def nudge(outputs):
    outputs["dst"].array.flat[-1] += 1e-3


def leave_one_unwritten(outputs):
    outputs["variance"].array.view(np.uint16)[10:12] = verification.POISON


def overrun(outputs):
    outputs["mean"].bytes[-verification.GUARD_BYTES] = 0


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (nudge, "dst: got"),
        (leave_one_unwritten, "variance: 1 elements were never"),
        (overrun, "mean: a byte"),
    ],
)
def test_a_faulty_kernel_fails(capsys, monkeypatch, fault, message):
    launch = verification._launch

    def faulty(desc, arrays, outputs, aligned):
        launch(desc, arrays, outputs, aligned)
        fault(outputs)

    monkeypatch.setattr(verification, "_launch", faulty)
    assert main(["check", *SMALL]) == 1
    out = capsys.readouterr().out
    assert "FAILED  --bnorm --dir=FWD_D --dt=f32 --tag=axb --flags=CH mb3ic17ih7iw5" in out
    assert message in out
    assert out.endswith("0 passed, 1 failed, 0 skipped\n")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("check", "no problem"),
        ("check --match=nothing ic3", "no problem"),
        ("check --batch=absent", "found no file absent"),
        ("check --batch=.", "found no file"),
        ("check --dtype=f16 ic3", "unknown option"),
        ("check --jobs=0 ic3", "--jobs"),
        ("check --device=tpu ic3", "tpu"),
        ("check --device=cpu:99 ic3", "cpu:99"),
        ("devices ic3", "no argument"),
    ],
)
def test_a_mistake_gets_a_message(capsys, words, message):
    assert main(words.split()) == 2
    error = capsys.readouterr().err
    assert error.startswith("bnorm-ocl: ")
    assert message in error


def test_devices(capsys, engine):
    assert main(["devices"]) == 0
    assert f"In use: {engine.hardware.name}" in capsys.readouterr().out
