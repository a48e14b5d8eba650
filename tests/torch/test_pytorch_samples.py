import subprocess
import sys
from pathlib import Path

import pytest

import bnorm_ocl.torch as ours

MODULES = [name for name in ours.__all__ if "Norm" in name and name != "SyncBatchNorm"]


@pytest.mark.parametrize("name", [*ours.functional.__all__, *MODULES])
def test_op_db_and_module_db(device, name):
    pytest.importorskip("expecttest")
    command = [sys.executable, Path(__file__).with_name("pytorch_samples.py"), str(device), name]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr[-4000:]
