"""Problems as text, in the syntax of oneDNN's benchdnn, extended to all that a Problem can say."""

from bnorm_ocl.benchdnn.cases import Case
from bnorm_ocl.benchdnn.formatter import format_problem
from bnorm_ocl.benchdnn.parser import MAX_CASES, RECORD_PREFIX, parse

__all__ = ["MAX_CASES", "RECORD_PREFIX", "Case", "format_problem", "parse"]
