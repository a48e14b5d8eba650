"""Prints rows as they finish, and saves them."""

import argparse
import csv
import json
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.contest import Contest, Times
from benchmarks.job import Job
from bnorm_ocl.benchdnn import format_problem
from bnorm_ocl.tuning.report import label


class Row(NamedTuple):
    network: str
    job: Job
    times: Times

    def peer_us(self, interface: str) -> Times:
        """The peers' times, and "faster". A wall-clock interface meets eager by that clock, if it was run."""
        if interface.endswith("_wall") and "eager_wall" in self.times:
            peers = {"eager": self.times["eager_wall"]}
        else:
            peers = {name: self.times[name] for name in ("eager", "compiled") if name in self.times}
        return peers | {"faster": min(peers.values())} if peers else {}

    def __str__(self) -> str:
        return f"{self.job.mode} {label(self.job.layer)}" + " misaligned" * self.job.misaligned


class Report:
    def __init__(self, args: argparse.Namespace, contest: Contest) -> None:
        self.rows: list[Row] = []
        self._args, self._contest = args, contest
        print(columns(contest.names), " (microseconds)", flush=True)

    def add(self, row: Row) -> None:
        self.rows.append(row)
        print(columns(row.times.get(name) for name in self._contest.names), "", row, flush=True)
        if self._args.csv:
            records = [self._record(each) for each in self.rows]
            with open(self._args.csv, "w", newline="") as file:
                writer = csv.DictWriter(file, records[0])
                writer.writeheader()
                writer.writerows(records)

    def finish(self, summary: Any) -> int:
        """Returns the exit status."""
        if self._args.json:
            rows = [self._record(row) for row in self.rows]
            document = {"hardware": asdict(self._contest.hardware), "rows": rows, "summary": summary}
            Path(self._args.json).write_text(json.dumps(document, indent=1) + "\n")
        if self._contest.failures:
            print(f"{self._contest.failures} timings FAILED, and are left out above")
        return int(self._contest.failures > 0)

    def _record(self, row: Row) -> dict[str, Any]:
        job = row.job
        return {
            "network": row.network,
            "layer": label(job.layer),
            "problem": format_problem(job.forward),
            "mode": job.mode,
            "misaligned": job.misaligned,
            "bytes": job.layer.nbytes,
            "floor_copies": job.floor_copies,
        } | {f"{name}_us": row.times.get(name) for name in self._contest.names}


def columns(cells: Iterable[str | float | None], digits: int = 1) -> str:
    texts = (f"{cell:.{digits}f}" if isinstance(cell, float) else cell or "-" for cell in cells)
    return " ".join(f"{text:>11}" for text in texts)
