"""Finds measured parameters in the lookup tables, and adds to them."""

import os
import shutil
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from filelock import FileLock

from bnorm_ocl import environment, resources, table_format
from bnorm_ocl.hardware import Hardware
from bnorm_ocl.params import Conf
from bnorm_ocl.runtime.source import kernel_revision
from bnorm_ocl.table_format import Entry, Key
from bnorm_ocl.view import Lowered

_PROFILES = "hardware.yaml"  # lives beside the tables, and is not one
_FAULTS_SHOWN = 3


class TableWarning(UserWarning):
    """A lookup table, or a part of one, cannot be read and is passed over."""


def key_of(lowered: Lowered, hardware: Hardware) -> Key:
    return Key(" ".join(hardware.name.split()), hardware.runtime, kernel_revision(hardware.kind), lowered)


def lookup(lowered: Lowered, hardware: Hardware) -> Iterator[tuple[Conf, str]]:
    """The entries for this problem, device and kernels, best first, each with its source."""
    key = key_of(lowered, hardware)
    for source, place in (
        ("user table", environment.user_tables()),
        ("shipped table", resources.SHIPPED_TABLES),
    ):
        for path in _files(place):
            for conf in _index(path, _stamp(path)).get(key, ()):
                yield conf, source


def default_path() -> Path:
    """Where the tuner writes, unless told otherwise."""
    place = environment.user_tables()
    return place / "tuned.yaml" if _is_folder(place) else place


def read(path: Path) -> list[Entry]:
    """The entries of a table that is about to be added to. Any fault in it is an error."""
    return _sound_entries(path, _text(path))


def merge(path: Path, entries: Sequence[Entry]) -> None:
    """Adds entries, creating the table if need be."""
    _edit(path, lambda text, present: _extended(text, present, entries))


def drop_stale(path: Path) -> None:
    """Keeps only the entries that were measured on today's kernels."""
    current = kernel_revision("gpu"), kernel_revision("cpu")
    _edit(
        path, lambda _, present: table_format.render(each for each in present if each.key.kernels in current)
    )


def _edit(path: Path, change: Callable[[bytes, list[Entry]], bytes]) -> None:
    """Writers take turns, and a reader sees all of the old file or all of the new."""
    if path.name == _PROFILES or path.is_dir():
        raise ValueError(f"table: got {path}, expected a file, with another name than {_PROFILES}.")
    path = path.resolve()  # so that a link stays a link, and all of a file's names share a lock
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")):
        old = _text(path)
        new = change(old, _sound_entries(path, old))
        if new != old:
            _replace(path, new)


def _text(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def _sound_entries(path: Path, text: bytes) -> list[Entry]:
    entries, faults = table_format.parse(text)
    if faults:
        raise ValueError(f"{_report(path, faults)} The file is unchanged: mend it, or name another table.")
    return entries


def _extended(text: bytes, present: list[Entry], added: Sequence[Entry]) -> bytes:
    """Appends to the text where its layout allows, which keeps a person's comments."""
    whole = table_format.render([*present, *added])
    expected = table_format.parse(whole)
    if expected.faults:
        raise ValueError(f"entries: {expected.faults[0]}")
    if not text.strip():
        return whole
    lines = b"".join(map(table_format.render_entry, added)).splitlines(keepends=True)
    ended = text if text.endswith(b"\n") or not lines else text + b"\n"
    for indent in (0, 2, 4):
        appended = ended + b"".join(b" " * indent + line for line in lines)
        if table_format.parse(appended) == expected:
            return appended
    return whole


def _replace(path: Path, text: bytes) -> None:
    draft = path.with_name(f".{path.name}.new")
    with draft.open("wb") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    if path.exists():
        shutil.copymode(path, draft)
    draft.replace(path)


def _is_folder(place: Path) -> bool:
    return os.path.isdir(place) or place == resources.user_data()


def _files(place: Path) -> list[str]:
    if not _is_folder(place):
        return [str(place)]
    try:
        names = os.listdir(place)
    except OSError:  # most users have no folder
        return []
    tables = (name for name in names if name.endswith((".yaml", ".yml")) and not name.startswith("."))
    return [os.path.join(place, name) for name in sorted(tables) if name != _PROFILES]


def _stamp(path: str) -> tuple[int, ...]:
    try:
        status = os.stat(path)
    except OSError:  # reading it reports the cause
        return ()
    return status.st_ino, status.st_mtime_ns, status.st_size


@lru_cache(maxsize=256)
def _index(path: str, stamp: tuple[int, ...]) -> dict[Key, list[Conf]]:
    """Reads, and complains, once for each state of the file, which `stamp` stands for."""
    try:
        entries, faults = table_format.parse(Path(path).read_bytes())
    except OSError as error:
        entries, faults = [], [f"{error.strerror}."]
    if faults:
        warnings.warn(f"{_report(path, faults)} Running without that.", TableWarning, stacklevel=2)
    index: dict[Key, list[Conf]] = {}
    for entry in reversed(entries):
        index.setdefault(entry.key, []).append(entry.conf)
    return index


def _report(path: Path | str, faults: list[str]) -> str:
    more = len(faults) - _FAULTS_SHOWN
    return f"lookup table {path}: " + " ".join(faults[:_FAULTS_SHOWN]) + (f" And {more} more." * (more > 0))
