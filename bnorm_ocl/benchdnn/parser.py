"""Reads benchdnn's words in order: an option holds until it is set again, and sizes make cases."""

import itertools
import math
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from bnorm_ocl.benchdnn.cases import Case, Value, make_case
from bnorm_ocl.benchdnn.options import DRIVERS, IGNORED, OPTIONS
from bnorm_ocl.benchdnn.sizes import Sizes, parse_sizes
from bnorm_ocl.benchdnn.words import RECORD_PREFIX, Word, from_arguments, from_file

MAX_CASES = 100_000
MAX_WORDS = 1_000_000  # files that include each other can be long without making a case
MAX_DEPTH = 32
_SHOWN_CHARS = 80


def _values(name: str, text: str) -> tuple[Value, ...]:
    """An empty list means the default."""
    option = OPTIONS[name]
    return tuple(Value(each, option.read(each)) for each in (text or option.default).split(","))


_DEFAULTS = {name: _values(name, "") for name in OPTIONS}


@dataclass(frozen=True)
class _Settings:
    norm: str = "batch"
    lists: dict[str, tuple[Value, ...]] = field(default_factory=_DEFAULTS.copy)
    match: re.Pattern[str] = re.compile("")

    def cases(self, sizes: Sizes) -> Iterator[Case]:
        for values in itertools.product(*self.lists.values()):
            case = make_case(self.norm, dict(zip(self.lists, values, strict=True)), sizes)
            if self.match.search(case.text):
                yield case


class _LocatedError(ValueError):
    """Already says where, so the files that led there add nothing."""


def parse(words: Sequence[str]) -> list[Case]:
    """Expands command-line words, and the batch files that they name. A mistake raises ValueError."""
    reader = _Reader()
    reader.read(from_arguments(words))
    return [case for settings, sizes in reader.requests for case in settings.cases(sizes)]


class _Reader:
    """Only counts the cases, so that too many are refused before any is made."""

    def __init__(self) -> None:
        self.requests: list[tuple[_Settings, Sizes]] = []
        self._settings = _Settings()
        self._around_record: _Settings | None = None
        self._open: list[str] = []
        self._files: dict[tuple[Path | None, str], tuple[str, list[Word]]] = {}
        self._cases = self._words = 0

    def read(self, words: Iterable[Word]) -> None:
        for word in words:
            try:
                self._take(word)
            except _LocatedError:
                raise
            except (ValueError, OSError) as error:
                raise _LocatedError(f"{word.place}: {word.text[:_SHOWN_CHARS]!r}: {error}") from None

    def _take(self, word: Word) -> None:
        name, equals, value = word.text.removeprefix("--").partition("=")
        if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'":
            value = value[1:-1]
        if word.text == RECORD_PREFIX:
            self._start_record()
        elif not word.text.startswith("-"):
            self._request(parse_sizes(word.text))
        elif word.text in DRIVERS:
            self._settings = replace(self._settings, norm=DRIVERS[word.text])
        elif word.text == "--reset":
            self._settings = _Settings(self._settings.norm)
        elif name not in (*OPTIONS, *IGNORED, "batch", "match"):
            known = [*DRIVERS, "--reset", *(f"--{each}=" for each in ("batch", "match", *OPTIONS))]
            raise ValueError(f"unknown option. The options are {' '.join(known)}")
        elif not equals:
            raise ValueError(f"expected --{name}=VALUE, with no space.")
        elif name == "batch":
            self._include(value, word.file)
        elif name == "match":
            self._settings = replace(self._settings, match=_pattern(value))
        elif name in OPTIONS:
            self._settings = replace(
                self._settings, lists=self._settings.lists | {name: _values(name, value)}
            )

    def _start_record(self) -> None:
        """A line of BN_VERBOSE stands alone, but for the options that it never holds."""
        around = self._around_record = self._around_record or self._settings
        kept = {name: around.lists[name] for name in ("mb", "inplace")}
        self._settings = _Settings(lists=_DEFAULTS | kept, match=around.match)

    def _request(self, sizes: Sizes) -> None:
        settings = self._settings
        if settings.norm == "group" and sizes.groups is None:
            raise ValueError("--gnorm needs the number of groups, as in g32mb2ic64ih28.")
        if settings.norm != "group" and sizes.groups is not None:
            raise ValueError("only group norm has groups. Put --gnorm first.")
        self._cases += math.prod(map(len, settings.lists.values()))
        if self._cases > MAX_CASES:
            raise ValueError(f"the input expands to more than {MAX_CASES:,} problems. Split it.")
        self.requests.append((settings, sizes))
        self._settings, self._around_record = self._around_record or settings, None

    def _include(self, name: str, parent: Path | None) -> None:
        if (parent, name) not in self._files:
            path = _locate(name, parent)
            self._files[parent, name] = os.path.realpath(path), from_file(path)
        identity, words = self._files[parent, name]
        if identity in self._open:
            raise ValueError(f"{name} includes itself.")
        self._words += len(words)
        if self._words > MAX_WORDS or len(self._open) >= MAX_DEPTH:
            raise ValueError(
                f"the batch files hold over {MAX_WORDS:,} words in all, or nest over {MAX_DEPTH} deep."
            )
        self._open.append(identity)
        self.read(words)
        self._open.pop()


def _locate(name: str, parent: Path | None) -> Path:
    """Beside the file that names it, else in the working folder."""
    places = [parent.parent / name, Path(name)] if parent else [Path(os.path.expanduser(name))]
    for path in places:
        if path.exists() and not path.is_dir():
            return path
    raise ValueError(f"found no file {' or '.join(dict.fromkeys(map(str, places)))}.")


def _pattern(text: str) -> re.Pattern[str]:
    if re.search(r"\)[*+{]", text):
        raise ValueError("a repeated group can take forever to match. Repeat single characters only.")
    try:
        return re.compile(text)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"expected a regular expression: {error}.") from None
