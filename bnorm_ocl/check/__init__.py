"""Checks results against a float64 reference, within the bounds of docs/accuracy.md."""

from bnorm_ocl.check.comparison import Mismatch, compare, expected
from bnorm_ocl.check.inputs import make_inputs
from bnorm_ocl.check.verification import run, verify

__all__ = ["Mismatch", "compare", "expected", "make_inputs", "run", "verify"]
