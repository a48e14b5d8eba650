"""What the tests of the NumPy and pyopencl interface share."""

from pathlib import Path

import pytest

from bnorm_ocl.benchdnn import parse

BATCHES = Path(__file__).parent / "batches"


def onednn_batch(name):
    """One of oneDNN's own batch files (tests/benchdnn/inputs), which are not part of this repository."""
    path = Path(__file__).parents[2] / "shared" / "benchdnn" / name
    if not path.is_file():
        pytest.skip(f"oneDNN's batch file {name} is not in ../shared/benchdnn")
    return path


def problems(text):
    """The problems that benchdnn's words describe."""
    cases = parse(text.split())
    assert [case.skip for case in cases if case.skip] == []
    return [case.problem for case in cases]


def problem(text):
    (only,) = problems(text)
    return only
