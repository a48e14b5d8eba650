"""The times that a search has measured so far, kept on disk so that it can resume."""

import contextlib
import hashlib
import json
from pathlib import Path

from bnorm_ocl.resources import user_cache
from bnorm_ocl.table_format import Key


class Journal:
    """One problem's measurements for one table: a line of JSON for each, appended as it is made."""

    def __init__(self, table: Path, key: Key) -> None:
        identity = hashlib.sha256(repr((str(table.resolve()), key)).encode()).hexdigest()[:32]
        self._path = user_cache() / "tuning" / f"{identity}.jsonl"
        self.times_us: dict[str, float] = {}
        self.costs_s: dict[str, float] = {}
        for line in self._path.read_bytes().splitlines() if self._path.exists() else ():
            with contextlib.suppress(ValueError, TypeError):  # a kill can cut a line short
                name, time_us, cost_s = json.loads(line)
                self.times_us[name], self.costs_s[name] = float(time_us), float(cost_s)

    def add(self, name: str, time_us: float, cost_s: float) -> None:
        self.times_us[name], self.costs_s[name] = time_us, cost_s
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("a") as file:
            file.write("\n" + json.dumps([name, time_us, cost_s]))

    def discard(self) -> None:
        self._path.unlink(missing_ok=True)
