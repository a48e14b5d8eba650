"""The API reference's examples run."""

import re
from pathlib import Path

import numpy as np
from helpers import opencl_queue


def test_the_references_examples(engine):
    opencl_queue(engine)
    page = (Path(__file__).parents[1] / "docs" / "api.md").read_text(encoding="utf-8")
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, flags=re.S)), names)
    synchronized = np.concatenate([out.dst for out in names["outs"]])
    np.testing.assert_allclose(synchronized, names["on_device"].get(), atol=1e-5)
