"""A lookup table as YAML text. docs/tuning.md describes the format."""

import math
import reprlib
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, fields
from typing import Any, NamedTuple

import yaml
from yaml.composer import Composer
from yaml.constructor import BaseConstructor, ConstructorError
from yaml.cyaml import CParser  # type: ignore[attr-defined]
from yaml.resolver import BaseResolver

from bnorm_ocl.activations import KINDS
from bnorm_ocl.dtypes import DataType
from bnorm_ocl.errors import check_choice
from bnorm_ocl.params import FIELDS, Conf, parse_pins
from bnorm_ocl.view import Lowered, View

VERSION = 1
HEADER = (
    f"# Parameters measured by `bnorm-ocl tune`. For one problem, the last entry wins.\nversion: {VERSION}\n"
)

_VIEW = tuple(each.name for each in fields(View))
_SWITCHES = tuple(each.name for each in fields(View) + fields(Lowered) if each.type is bool)
_DEFAULTS = {"fold": 1, "groups": 0, "activation": "identity", "phase": "whole"} | dict.fromkeys(
    _SWITCHES, False
)
_CHOICES: dict[str, Collection[str]] = {
    "dtype": [each.value for each in DataType],
    "activation": KINDS,
    "phase": ("whole", "local", "merged"),
}
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Key(NamedTuple):
    device: str
    runtime: str
    kernels: str  # their revision
    lowered: Lowered


@dataclass(frozen=True)
class Entry:
    key: Key
    conf: Conf
    driver: str
    time_us: float
    model_us: float  # the measured time of the model's own choice


class Table(NamedTuple):
    entries: list[Entry]
    faults: list[str]  # where and why, for each part that could not be read


class _Loader(Composer, CParser, BaseConstructor, BaseResolver):
    """Builds only lists, mappings and text, so that driver 550.10 or revision 1234e5 is not a number.

    libyaml parses, for speed; Python nests the nodes, since libyaml's nesting can overflow the C stack.
    """

    def __init__(self, text: bytes) -> None:
        CParser.__init__(self, text)
        Composer.__init__(self)
        BaseConstructor.__init__(self)
        BaseResolver.__init__(self)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):
            names = [key.value for key, _ in node.value]
            twice = next(name for name in names if names.count(name) > 1)
            raise ConstructorError(problem=f"the key {twice!r} is given twice", problem_mark=node.start_mark)
        return mapping


def parse(text: bytes) -> Table:
    """The entries that can be read. Whatever the text, this reports faults and does not raise."""
    try:
        items = _items(yaml.load(text, _Loader))  # type: ignore[arg-type]
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        return Table([], [f"{line}{error.problem}."])
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        return Table([], [str(error).partition("\n")[0]])
    table = Table([], [])
    for number, item in enumerate(items, 1):
        try:
            table.entries.append(_entry(item))
        except ValueError as error:
            table.faults.append(f"entry {number}: {error}")
    return table


def render(entries: Iterable[Entry]) -> bytes:
    return f"{HEADER}entries:\n".encode() + b"".join(map(render_entry, entries))


def render_entry(entry: Entry) -> bytes:
    problem = asdict(entry.key.lowered)
    problem = problem.pop("view") | problem | {"dtype": entry.key.lowered.dtype.value}
    item = {
        "device": entry.key.device,
        "runtime": entry.key.runtime,
        "kernels": entry.key.kernels,
        "problem": {name: value for name, value in problem.items() if value != _DEFAULTS.get(name)},
        "params": entry.conf.pins(),
        "driver": entry.driver,
        "time_us": round(entry.time_us, 2),
        "model_us": round(entry.model_us, 2),
    }
    return yaml.safe_dump([item], sort_keys=False, default_flow_style=None, width=100).encode()


def _items(document: Any) -> list[Any]:
    if document is None:  # an empty file
        return []
    if isinstance(document, dict) and document.get("version", str(VERSION)) != str(VERSION):
        raise _unexpected("version", document["version"], f"{VERSION}. Tune again with this release")
    items = _mapping("table", document, ("version", "entries"))["entries"] or []
    if not isinstance(items, list):
        raise _unexpected("entries", items, "a list")
    return items


def _entry(item: Any) -> Entry:
    texts, times = ("device", "runtime", "kernels", "driver"), ("time_us", "model_us")
    item = _mapping("keys", item, (*texts, *times, "problem", "params"))
    device, runtime, kernels, driver = (_text(name, item[name]) for name in texts)
    check_choice("runtime", runtime, ("opencl", "cuda"))
    key = Key(device, runtime, kernels, _lowered(item["problem"]))
    return Entry(key, _conf(item["params"]), driver, *(_time(name, item[name]) for name in times))


def _lowered(given: Any) -> Lowered:
    names = _VIEW + tuple(each.name for each in fields(Lowered) if each.name != "view")
    texts = _mapping("problem", given, names, optional=_DEFAULTS)
    values: dict[str, Any] = _DEFAULTS | {name: _field(name, _text(name, texts[name])) for name in texts}
    view = View(**{name: values.pop(name) for name in _VIEW})
    return Lowered(view, DataType(values.pop("dtype")), **values)


def _field(name: str, text: str) -> str | int:
    if name in _CHOICES:
        check_choice(name, text, _CHOICES[name])
        return text
    if name in _SWITCHES:
        if text.lower() not in _TRUTH:
            raise _unexpected(name, text, "true or false")
        return _TRUTH[text.lower()]
    if not text.isdecimal():
        raise _unexpected(name, text, "a whole number")
    return int(text)


def _conf(given: Any) -> Conf:
    texts = _mapping("params", given, FIELDS)
    pins = parse_pins({name: _text(name, texts[name]) for name in texts})
    return Conf(**_mapping("params", pins, FIELDS))  # -1, which pins nothing, counts as missing


def _time(name: str, value: Any) -> float:
    try:
        time_us = float(_text(name, value))
    except ValueError:
        time_us = math.nan
    if not 0 <= time_us < math.inf:
        raise _unexpected(name, value, "a time in microseconds")
    return time_us


def _mapping(name: str, value: Any, keys: Collection[str], optional: Collection[str] = ()) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise _unexpected(name, value, f"a mapping of {', '.join(keys)}")
    for key in value:
        if key not in keys:
            raise _unexpected(name, key, f"a key among {', '.join(keys)}")
    if missing := [key for key in keys if key not in value and key not in optional]:
        raise ValueError(f"{name}: no value for {', '.join(missing)}.")
    return value


def _text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise _unexpected(name, value, "a single value")
    return " ".join(value.split())  # a pasted name may have no-break spaces


def _unexpected(name: str, value: Any, expected: str) -> ValueError:
    return ValueError(f"{name}: got {reprlib.repr(value)}, expected {expected}.")
