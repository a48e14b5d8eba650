"""Installed outside the checkout, the README's example and `bnorm-ocl bench` run."""

import os
import re
import subprocess
import sys

import pytest
from processes import TESTS

CHECKOUT = TESTS.parent


@pytest.mark.slow
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_install(origin, tmp_path):
    environment = {
        name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "BN_DEVICE")
    }

    def run(*words):
        done = subprocess.run(words, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    programs = tmp_path / "venv" / "bin"
    run(sys.executable, "-m", "venv", "venv")
    if origin == "wheel":
        run(programs / "pip", "wheel", "--no-deps", CHECKOUT)
        run(programs / "pip", "install", *tmp_path.glob("*.whl"))
    else:
        run(programs / "pip", "install", f"git+{CHECKOUT.as_uri()}")

    kernels = run(programs / "python", "-c", "from bnorm_ocl.resources import KERNELS; print(KERNELS)")
    assert kernels.startswith(str(tmp_path))
    examples = re.findall(r"```python\n(.*?)```", (CHECKOUT / "README.md").read_text("utf-8"), flags=re.S)
    assert "GB/s" in run(programs / "bnorm-ocl", "bench")
    run(programs / "python", "-c", next(example for example in examples if "torch" not in example))
