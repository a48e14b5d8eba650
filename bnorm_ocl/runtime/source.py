"""Joins the kernel files into one source, so that neither include paths nor a driver's cache can go stale."""

import hashlib
import re
from collections.abc import Mapping
from functools import cache

from bnorm_ocl.resources import KERNELS

_INCLUDE = re.compile(r'#include "(.+)"')


@cache
def _read(name: str) -> str:
    return (KERNELS / name).read_text(encoding="utf-8")


def assemble(name: str, defines: Mapping[str, int], generated: Mapping[str, str] | None = None) -> str:
    """The file `name` after its options. An include is taken from `generated`, or else from cl/."""

    def expand(file: str) -> str:
        lines = [f'#line 1 "{file}"']
        for number, line in enumerate(((generated or {}).get(file) or _read(file)).splitlines(), start=1):
            included = _INCLUDE.match(line)
            lines.append(f'{expand(included[1])}\n#line {number + 1} "{file}"' if included else line)
        return "\n".join(lines)

    return "".join(f"#define {key} {int(value)}\n" for key, value in defines.items()) + expand(name) + "\n"


@cache
def kernel_revision() -> str:
    """A hash of the kernels that ignores comments and spacing, which cannot change a measurement."""
    code = re.sub(
        r"/\*.*?\*/|#line[^\n]*|[\s\\]", "", assemble("norm.cl", {}, {"arguments.h": " "}), flags=re.S
    )
    return hashlib.sha256(code.encode()).hexdigest()[:12]
