"""The maintainers' scripts run, on tiny problems."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

TOOLS = Path(__file__).parents[2] / "tools"
LAYERS = """network,norm,shape,layout,dtype,groups,activation,residual
net,batch,8x64x28x28,channels_last,f32,,relu,
"""

pytestmark = pytest.mark.slow


def run(script, *words):
    done = subprocess.run(
        [sys.executable, TOOLS / script, *words], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_bench_peers_times_every_contender(tmp_path):
    pytest.importorskip("torch")
    (tmp_path / "layers.csv").write_text(LAYERS)
    run(
        "bench_peers.py",
        f"--layers={tmp_path / 'layers.csv'}",
        "--peers=eager",
        f"--json={tmp_path / 'a.json'}",
    )
    report = json.loads((tmp_path / "a.json").read_text())
    (row,), first = report["rows"], report["summary"][0]
    assert row["floor_copies"] == 2.5
    assert first["x eager"] == pytest.approx(row["eager_us"] / row[f"{first['interface']}_us"])


def test_bench_wide_lists_the_worst_cases():
    words = "--count=2 --max-mb=0.1 --peers=none --interfaces=opencl --sections=cases,overhead"
    out = run("bench_wide.py", *words.split())
    assert "worst first" in out and "execute, pyopencl arrays" in out


def test_rescoring_agrees_with_the_measuring_run(tmp_path):
    words = "--problems=--tag=nhwc --flags=CHR mb8ic64ih28", "--candidates=3"
    measured = run("evaluate_model.py", tmp_path / "times.csv", *words)
    rescored = run("evaluate_model.py", tmp_path / "times.csv", "--rescore")
    assert "Choice over best, 1 problems" in rescored and rescored in measured
