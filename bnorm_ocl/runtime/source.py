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


def assemble(
    name: str, defines: Mapping[str, int], generated: Mapping[str, str] | None = None, folder: str = ""
) -> str:
    """The file `name` after its options. An include is taken from `generated`, or else from cl/.

    Of cl/'s subfolders, only `folder` is read.
    """

    def expand(file: str) -> str:
        if file.rpartition("/")[0] not in ("", folder):
            return ""
        lines = [f'#line 1 "{file}"']
        for number, line in enumerate(((generated or {}).get(file) or _read(file)).splitlines(), start=1):
            included = _INCLUDE.match(line)
            lines.append(f'{expand(included[1])}\n#line {number + 1} "{file}"' if included else line)
        return "\n".join(lines)

    return "".join(f"#define {key} {int(value)}\n" for key, value in defines.items()) + expand(name) + "\n"


@cache
def kernel_revision(kind: str) -> str:
    """A hash of a GPU's or a CPU's kernels. It ignores comments and spacing, which change no measurement."""
    source = assemble("norm.cl", {}, {"arguments.h": " "}, kind)
    code = re.sub(r"/\*.*?\*/|#line[^\n]*|[\s\\]", "", source, flags=re.S)
    return hashlib.sha256(code.encode()).hexdigest()[:12]
