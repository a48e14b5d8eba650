"""benchdnn's problem descriptor, such as mb4ic200ih17iw16_n"name*3"."""

import math
import re
from typing import NamedTuple

DEFAULT_MB = 2
DEFAULT_EPS = 1 / 16
SPATIAL_KEYS = ("id", "ih", "iw")

_FIELD = re.compile(
    r"_*(?:(?P<key>g|mb|ic|id|ih|iw)(?P<size>[0-9]{1,18})"
    r"|eps(?P<eps>[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    r"|n(?P<name>.*)|\Z)"
)


class Sizes(NamedTuple):
    mb: int
    ic: int
    spatial: tuple[int, ...]
    groups: int | None = None
    eps: float = DEFAULT_EPS
    name: str = ""

    def __str__(self) -> str:
        keys = SPATIAL_KEYS[len(SPATIAL_KEYS) - len(self.spatial) :]
        return (
            (f"g{self.groups}" if self.groups else "")
            + f"mb{self.mb}ic{self.ic}"
            + "".join(f"{key}{size}" for key, size in zip(keys, self.spatial, strict=True))
            + (f"eps{float(self.eps)!r}" if self.eps != DEFAULT_EPS else "")
            + (f'_n"{self.name}"' if self.name else "")
        )


def parse_sizes(text: str) -> Sizes:
    fields = _fields(text)
    sizes = {key: int(value) for key, value in fields.items() if key not in ("eps", "name")}
    eps = float(fields.get("eps", DEFAULT_EPS))
    groups = sizes.get("g")
    if not sizes.get("ic"):
        raise ValueError("it has no channels. Add them, as in mb2ic64ih28.")
    if groups is not None and (groups == 0 or sizes["ic"] % groups):
        raise ValueError(f"g{groups} does not divide the {sizes['ic']} channels.")
    if not math.isfinite(eps):
        raise ValueError(f"got eps{fields['eps']}, expected a finite number.")
    name = fields.get("name", "").replace('"', "")
    return Sizes(sizes.get("mb", DEFAULT_MB), sizes["ic"], _spatial(sizes), groups, eps, name)


def _fields(text: str) -> dict[str, str]:
    fields: dict[str, str] = {}
    position = 0
    while position < len(text):
        match = _FIELD.match(text, position)
        if not match:
            raise ValueError('expected an option such as --dt=f16, or sizes such as mb2ic64ih28iw28_n"name".')
        position = match.end()
        if match.lastgroup:
            key = match["key"] or match.lastgroup
            if key in fields:
                raise ValueError(f"{key} is given twice. Put a space between two problems.")
            fields[key] = match[match.lastgroup]
    return fields


def _spatial(sizes: dict[str, int]) -> tuple[int, ...]:
    """The outermost size sets the rank; given alone, it makes a square or a cube."""
    given = tuple(key for key in SPATIAL_KEYS if key in sizes)
    if not given:
        return ()
    needed = SPATIAL_KEYS[SPATIAL_KEYS.index(given[0]) :]
    if len(given) > 1 and given != needed:
        raise ValueError("id needs both ih and iw, or neither for a cube.")
    return tuple(sizes.get(key, sizes[given[0]]) for key in needed)
