"""Splits a command line or a batch file into words that remember where they stood."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

RECORD_PREFIX = "bnorm_ocl:"  # opens a line of BN_VERBOSE
MAX_FILE_CHARS = 2**25

_WORD = re.compile(r'(?:"[^"]*"|\S)+')


class Word(NamedTuple):
    text: str
    file: Path | None = None
    line: int = 0

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.file else "command line"


def from_arguments(arguments: Iterable[str]) -> Iterator[Word]:
    """An argument may hold whole lines. A lone # is a comment that the shell has split: `$(cat log)`."""
    in_comment = False
    for argument in arguments:
        in_comment = argument == "#" or (in_comment and not argument.startswith(RECORD_PREFIX))
        if in_comment:
            continue
        if argument.startswith(("--batch=", "--match=")):  # their values may hold spaces
            yield Word(argument)
        else:
            yield from _split(argument, None)


def from_file(path: Path) -> list[Word]:
    # A comment may be in any encoding; a stray byte elsewhere makes an unknown word.
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(MAX_FILE_CHARS + 1)
    if "\0" in text:
        raise ValueError(f"{path} is not UTF-8 text. Save it as UTF-8.")
    if len(text) > MAX_FILE_CHARS:
        raise ValueError(f"{path} has more than {MAX_FILE_CHARS:,} characters. Split it.")
    return list(_split(text, path))


def _split(text: str, file: Path | None) -> Iterator[Word]:
    """As in benchdnn, a word that starts with # ends its line, and a last backslash joins two words."""
    carried, number = "", 0
    for number, line in enumerate(text.split("\n"), start=1):
        for word in _WORD.findall(line):
            if word.startswith("#"):
                break
            if word.endswith("\\"):
                carried += word[:-1]
            else:
                yield Word(carried + word, file, number)
                carried = ""
    if carried:
        yield Word(carried, file, number)
