"""The parameters that `init_conf` chooses, and the text that pins them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral
from typing import Any

REDUCTIONS = ("regular", "atomic", "resident")

# oneDNN's keys, then ours. `far` is short for reduction="atomic", or for any other.
KEYS = {
    "far": "atomics",
    "mv": "vect",
    "icb": "ic_block",
    "sspb": "sp_block",
    "uspb": "update_sp_block",
    "uspu": "unroll",
    "red": "reduction",
    "pass": "passes",
    "wg": "work_group",
}
_DIGITS = 18

Pins = dict[str, Any]  # some of Conf's fields, and "atomics"


@dataclass(frozen=True)
class Conf:
    """One way to run a problem. `str(conf)` is the text that pins it."""

    reduction: str
    passes: int  # over src, for forward's statistics
    vect: int  # elements in one access
    ic_block: int  # channels in a tile
    sp_block: int  # positions in a tile of the reduce phase
    update_sp_block: int  # and of the apply phase; a resident kernel has one tile for both
    unroll: int  # accesses in flight on a GPU; rows in one step on a CPU
    work_group: int  # work-items that share a tile
    # For each field: "params", "environment", "user table", "shipped table" or "model".
    sources: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)

    def pins(self) -> Pins:
        return {name: getattr(self, name) for name in FIELDS}

    def __str__(self) -> str:
        return " ".join(f"{key}={getattr(self, name)}" for key, name in KEYS.items() if name in FIELDS)


FIELDS = tuple(each.name for each in fields(Conf) if each.name != "sources")


def parse_pins(params: Conf | Mapping[str, Any] | str | None, origin: str = "params") -> Pins:
    """Reads "icb=64 far=0", a mapping by short or long names, or a Conf. A value of -1 pins nothing."""
    if params is None:
        return {}
    if isinstance(params, Conf):
        return params.pins()
    if isinstance(params, str):
        items = [word.partition("=")[::2] for word in params.replace(",", " ").split()]
    elif isinstance(params, Mapping):
        items = list(params.items())
    else:
        raise TypeError(
            f"{origin}: got {params!r}, expected text such as 'icb=64 far=0', a mapping or a Conf."
        )
    pins: Pins = {}
    for key, text in items:
        name = KEYS.get(key, key)
        if name not in KEYS.values():
            known = ", ".join(f"{short} ({long})" for short, long in KEYS.items())
            raise ValueError(f"{origin}: got the key {key!r}, expected key=value with a key among {known}.")
        if str(text) == "-1":
            continue
        value = _parse_value(name, text, f"{origin}: {key}")
        if pins.setdefault(name, value) != value:
            raise ValueError(f"{origin}: {key} is given twice, as {pins[name]} and {value}. Keep one.")
    if "atomics" in pins and "reduction" in pins and pins["atomics"] != (pins["reduction"] == "atomic"):
        raise ValueError(f"{origin}: far={pins['atomics']} contradicts red={pins['reduction']}. Keep one.")
    return pins


def _parse_value(name: str, value: Any, where: str) -> int | str:
    if isinstance(value, str) and value.isdecimal() and len(value) <= _DIGITS:
        value = int(value)
    choices = {"reduction": REDUCTIONS, "atomics": (0, 1), "passes": (1, 2)}.get(name)
    if isinstance(value, Integral):
        value = int(value)
        if value in choices if choices else 0 < value < 10**_DIGITS:
            return value
    elif isinstance(value, str) and choices and value in choices:
        return value
    expected = f"one of {', '.join(map(str, choices))}" if choices else "a positive integer"
    raise ValueError(f"{where}: got {value!r}, expected {expected}, or -1 to leave it unset.")
