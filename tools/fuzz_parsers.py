"""Feeds mutated text to the parsers of benchdnn's syntax, BN_PARAMS and lookup tables.

A parser must give a result that reads back the same, or a clear error, and must not take long over it.
"""

import argparse
import contextlib
import random
import re
import tempfile
import time
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path

from bnorm_ocl import table_format
from bnorm_ocl.benchdnn import format_problem, parse
from bnorm_ocl.check.random_problems import random_kind, random_shape
from bnorm_ocl.params import Conf, parse_pins
from bnorm_ocl.view import lower

BATCHES = Path(__file__).parents[1] / "tests" / "batches"
SLOW_SECONDS = 5  # of CPU time; the most cases that a batch file may expand to take about 3
CONF = Conf("regular", 1, 4, 64, 49, 8, 4, 256)
SPICES = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"#'()*+,-.:=[\\]_{}|&!?%~/\xff"),
    *"-1 0 nan inf 1e999 true null ² ٣ \ufeff \u2028".encode().split(),
    *b"&a *a <<: !!python/object --- .. --batch=input".split(),
    b"9" * 5000,
    b"[" * 5000,
    b"," * 300,
]


def mutate(rng: random.Random, seeds: Sequence[bytes]) -> bytes:
    pieces = re.findall(rb"\w+|\W", rng.choice(seeds))
    for _ in range(rng.choice((1, 1, 1, 2, 3, 8))):
        start = rng.randint(0, len(pieces))
        other = re.findall(rb"\w+|\W", rng.choice(seeds))
        offset = rng.randrange(len(other))
        new = rng.choice(
            ([], [rng.choice(SPICES)], [rng.randbytes(1)], other[offset : offset + rng.randint(1, 9)])
        )
        pieces[start : start + rng.choice((0, 1, 1, 4))] = new
    return b"".join(pieces)


def try_benchdnn(text: bytes) -> bool:
    """Returns whether the text was accepted, as the other two do."""
    Path("input").write_bytes(text)
    with contextlib.suppress(ValueError):
        parse(text.decode(errors="surrogateescape").split(" "))
    try:
        cases = parse(["--batch=input"])
    except ValueError as error:
        assert re.match(r"(command line|.+:\d+): ", str(error)), f"no place in: {error}"
        return False
    for case in cases[:5]:
        assert case.problem is None or parse([format_problem(case.problem)])[0].problem == case.problem
        assert case.problem is not None or case.skip
    return True


def try_params(text: bytes) -> bool:
    try:
        pins = parse_pins(text.decode(errors="surrogateescape"), "BN_PARAMS")
    except ValueError as error:
        assert str(error).startswith("BN_PARAMS: "), f"no origin in: {error}"
        return False
    assert parse_pins(pins) == pins
    return True


def try_table(text: bytes) -> bool:
    entries, faults = table_format.parse(text)
    assert all(faults), "a fault with no message"
    again = table_format.parse(table_format.render(entries)).entries
    assert [(each.key, each.conf) for each in again] == [(each.key, each.conf) for each in entries]
    return not faults


def corpora(rng: random.Random) -> dict[str, tuple[Callable[[bytes], bool], list[bytes]]]:
    problems = [random_shape(rng, random_kind(rng), 10**6) for _ in range(20)]
    lines = [f"bnorm_ocl: {format_problem(problem)} # {CONF}\n".encode() for problem in problems]
    batches = [path.read_bytes() for path in sorted(BATCHES.iterdir())]
    lacking = b"--match=.*a.* --dt=f32:u8 --tag=nChw16c --attr-post-ops=add:f32+clip:0:6 --mb=1,2 ic3n_a"
    keys = [table_format.Key("Device 9000", "opencl", "12ab", lower(problem)) for problem in problems]
    entries = [table_format.Entry(key, CONF, "550.10", 12.5, 14.0) for key in keys]
    return {
        "benchdnn": (try_benchdnn, [*lines, *batches, lacking]),
        "params": (try_params, [str(CONF).encode(), b"far=0 mv=8 icb=64,sspb=49 uspb=-1 uspu=4"]),
        "tables": (try_table, [table_format.render(entries[i : i + 2]) for i in range(len(entries))]),
    }


def fuzz(name: str, seed: int, seconds: float) -> bool:
    rng = random.Random(seed)
    attempt, seeds = corpora(rng)[name]
    tried = accepted = 0
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        text, start = mutate(rng, seeds), time.process_time()
        try:
            accepted += attempt(text)
            assert time.process_time() - start < SLOW_SECONDS, "too slow"
        except Exception:
            print(f"{name}: input {tried} of seed {seed} failed: {text[:2000]!r}\n{traceback.format_exc()}")
            return False
        tried += 1
    print(f"{name}: {tried:,} inputs, {accepted:,} accepted, the rest refused clearly")
    return True


def main() -> int:
    names = ("benchdnn", "params", "tables")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parser", choices=names, help="default: each in turn")
    parser.add_argument("--seconds", type=float, default=600, help="for each parser (default: 600)")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for path in BATCHES.iterdir():
            Path(path.name).write_bytes(path.read_bytes())
        passed = [fuzz(name, args.seed, args.seconds) for name in names if args.parser in (None, name)]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    raise SystemExit(main())
