"""bench, tune and explain, as a user runs them."""

import json
import os
import signal
import subprocess
import sys
from functools import cache

import pytest
from helpers import problem

from bnorm_ocl import BatchNormDesc, Engine, Primitive, model, table
from bnorm_ocl.check import Mismatch
from bnorm_ocl.check.trials import COMPILED
from bnorm_ocl.cli import bench, main
from bnorm_ocl.descriptor import Descriptor
from bnorm_ocl.tuning import tuner
from bnorm_ocl.tuning.timing import Timer
from bnorm_ocl.view import lower

SMALL = "--tag=nhwc --flags=CHR mb8ic64ih28"


@cache
def _same_kernels(hardware, problem):
    _, choice = model.rank(lower(problem), hardware)[0]
    pins = {name: getattr(choice, name) for name in COMPILED}
    others = (conf for _, conf in model.rank(lower(problem), hardware, pins, exhaustive=True))
    return list(dict.fromkeys([choice, *others]))[:3]


def same_kernels(engine, problem):
    """The model's choice and two that differ from it only in their blocks, so as to compile little."""
    return _same_kernels(engine.hardware, problem)


def rig(monkeypatch, engine):
    """Few candidates, and a clock by which each is faster than the one before."""
    monkeypatch.setattr(tuner, "candidates", lambda problem, *_: same_kernels(engine, problem))
    monkeypatch.setattr(
        Timer, "time_us", lambda _, desc, repeats: 10.0 - same_kernels(engine, desc.problem).index(desc.conf)
    )


def test_bench_writes_a_table_json_and_a_picture(capsys, tmp_path):
    pytest.importorskip("matplotlib")
    outputs = [f"--json={tmp_path / 'a.json'}", f"--plot={tmp_path / 'a.png'}"]
    assert main(["bench", *outputs, "--dir=FWD_D,BWD_DW", SMALL, "--tag=aBcd16b mb2ic16ih4"]) == 0
    assert capsys.readouterr().out.endswith("2 timed and right against float64, 0 failed, 2 skipped\n")
    forward, backward = json.loads((tmp_path / "a.json").read_text())["results"]
    assert (forward["bytes"], backward["bytes"]) == (2 * problem(SMALL).nbytes, 3 * problem(SMALL).nbytes)
    assert problem(forward["problem"]) == problem(SMALL) and forward["time_us"] > 0
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_bench_gives_no_time_for_a_wrong_result(capsys, monkeypatch):
    def refuse(*_, **__):
        raise Mismatch("dst is off")

    monkeypatch.setattr(bench, "verify", refuse)
    assert main(["bench", "--mb=1"]) == 1
    out, err = capsys.readouterr()
    assert "18 failed" in out and "GB/s" not in out
    assert "1x112x112x64 nhwc f32 relu: dst is off" in err


@pytest.mark.slow
def test_bench_runs_resnet_50_by_default(capsys):
    assert main(["bench"]) == 0
    assert "18 timed and right" in capsys.readouterr().out


def test_explain_shows_stages_sources_and_runners_up(engine, capsys, monkeypatch):
    monkeypatch.setenv("BN_TUNING", "1")
    monkeypatch.setenv("BN_PARAMS", "red=regular")
    assert main(["explain", SMALL]) == 0
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["reduction", "red", "regular", "environment"] in lines
    for stage in Descriptor(engine, problem(SMALL)).stages:
        assert [stage.name, f"{stage.groups:,}", f"{stage.bytes:,}"] in [line[:3] for line in lines]
    desc = Descriptor(engine, problem(SMALL))
    runner_up = next(conf for _, conf in model.rank(desc.lowered, engine.hardware) if conf != desc.conf)
    assert str(runner_up).split() in [line[:-1] for line in lines]
    if engine.hardware.kind == "cpu":  # on an H100 the five runners-up are all resident
        assert any("red=regular" in line for line in lines)


def test_record_then_tune_then_hit(engine, capfd, monkeypatch, tmp_path, user_table):
    def create():
        return BatchNormDesc(engine, (8, 28, 28, 64), "f32", "nhwc", flags="CHR")

    with monkeypatch.context() as recording:
        recording.setenv("BN_VERBOSE", "1")
        Primitive(create()), Primitive(create())
    (tmp_path / "log").write_text("".join(capfd.readouterr()))
    rig(monkeypatch, engine)
    assert main(["tune", f"--batch={tmp_path / 'log'}", f"--json={tmp_path / 'a.json'}"]) == 0
    assert create().conf == same_kernels(engine, create().problem)[-1]
    assert set(create().conf.sources.values()) == {"user table"}
    assert [each["kept"] for each in json.loads((tmp_path / "a.json").read_text())["results"]] == [True]
    assert not list(tmp_path.rglob("*.jsonl"))

    assert main(["tune", f"--batch={tmp_path / 'log'}"]) == 0
    assert "0 to tune" in capfd.readouterr().out and len(table.read(user_table)) == 1


def test_a_wrong_winner_is_not_kept(engine, capsys, monkeypatch, user_table):
    *_, second, fastest = same_kernels(engine, problem(SMALL))

    def verify(desc, **_):
        if desc.conf == fastest:
            raise Mismatch("dst is off")

    rig(monkeypatch, engine)
    monkeypatch.setattr(tuner, "verify", verify)
    assert main(["tune", SMALL]) == 1
    assert f"FAILED {fastest}: dst is off" in capsys.readouterr().out
    assert [entry.conf for entry in table.read(user_table)] == [second]


# Tunes two problems on a rigged clock, and sends itself a signal in the middle of the second.
INTERRUPTED_TUNER = """
import os, sys
import pytest
from test_commands import Timer, main, rig
from bnorm_ocl.engine import default_engine

rig(pytest.MonkeyPatch(), default_engine())
rigged, timed = Timer.time_us, []

def time_us(timer, desc, repeats):
    if timed.count(9) == 5 and sys.argv[1] != "0":
        os.kill(os.getpid(), int(sys.argv[1]))
    timed.append(desc.problem.samples)
    print("timed", timed[-1], flush=True)
    return rigged(timer, desc, repeats)

Timer.time_us = time_us
sys.exit(main(["tune", "--tag=nhwc", "--flags=CHR", "mb8ic64ih28", "mb9ic64ih28"]))
"""


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=lambda each: each.name)
def test_tuning_resumes_with_nothing_lost(stop, user_table, monkeypatch):
    def tune(number):
        command = [sys.executable, "-c", INTERRUPTED_TUNER, str(int(number))]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    monkeypatch.setenv("BN_LOOKUP_TABLE", str(user_table))
    first = tune(stop)
    assert first.returncode in (130, -stop) and "Traceback" not in first.stderr
    assert len(table.read(user_table)) == 1
    second = tune(0)
    assert second.returncode == 0 and len(table.read(user_table)) == 2
    assert second.stdout.count("timed 8") == 0
    assert second.stdout.count("timed 9") == first.stdout.count("timed 8") - 5


def test_tune_on_the_real_clock_in_parallel(capsys, tmp_path):
    assert main(["tune", f"--table={tmp_path / 'a.yaml'}", "--candidates=2", "--jobs=2", SMALL]) == 0
    assert "tried 2 of 2" in capsys.readouterr().out
    assert all(entry.time_us < entry.model_us for entry in table.read(tmp_path / "a.yaml"))


def test_calibration_reaches_the_next_engine(engine, capsys):
    assert main(["tune", "--calibrate"]) == 0
    printed = {line.split()[0]: line.split()[1] for line in capsys.readouterr().out.splitlines()}
    hardware = Engine().hardware
    for name in ("dram_gbps", "unit_gbps", "unit_gops", "latency_us", "launch_us", "atomic_ns"):
        assert getattr(hardware, name) == float(printed[name].replace(",", "")) > 0


def test_a_broken_table_stops_the_tuner_and_is_kept(capsys, tmp_path):
    (tmp_path / "a.yaml").write_text("name: not a table\n")
    assert main(["tune", f"--table={tmp_path / 'a.yaml'}", SMALL]) == 2
    assert "a.yaml" in capsys.readouterr().err
    assert (tmp_path / "a.yaml").read_text() == "name: not a table\n"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("tune", "no problem"),
        ("explain", "no problem"),
        ("bench mb0ic4ih4", "no problem"),
        ("bench --fast", "unknown option"),
        ("bench --json=absent/a.json", "folder that exists"),
        ("tune --seconds=nan mb2ic4", "--seconds"),
        ("tune --calibrate mb2ic4", "--calibrate"),
        ("tune --table=a.yaml --json=a.yaml mb2ic4", "different files"),
    ],
)
def test_bad_arguments_are_refused_and_nothing_is_written(words, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(words.split()) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
