"""Completes a driver's facts into Hardware, from the shipped profiles and the user's calibration."""

import math
import os
import warnings
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock

from bnorm_ocl.hardware import Hardware
from bnorm_ocl.resources import SHIPPED_TABLES, user_data
from bnorm_ocl.runtime.base import Runtime

FILE_NAME = "hardware.yaml"
_MATCHED = ("name", "kind", "vendor", "runtime", "ptx", "compute_units")
_SIZES = ("local_bytes", "resident_work_items", "cache_bytes")
_RATES = ("dram_gbps", "cache_gbps", "unit_gbps", "unit_gops", "latency_us", "launch_us", "atomic_ns")


def hardware_of(runtime: Runtime) -> Hardware:
    values: dict[str, Any] = {**runtime.facts._asdict(), "runtime": runtime.name}
    profiles = _load(SHIPPED_TABLES / FILE_NAME)
    try:
        profiles += _load(user_data() / FILE_NAME)
    except ValueError as error:
        warnings.warn(f"{error} Running without it.", stacklevel=2)
    for profile in profiles:
        if all(
            str(wanted) in values[key] if key == "name" else wanted == values[key]
            for key, wanted in profile["match"].items()
        ):
            values |= {key: int(value) if key in _SIZES else value for key, value in profile["set"].items()}
    return Hardware(**values)


def save_calibration(hardware: Hardware, measured: dict[str, float]) -> Path:
    """Replaces this device's profile in the user's file, and keeps the others."""
    path = user_data() / FILE_NAME
    path.parent.mkdir(parents=True, exist_ok=True)
    match = {"name": hardware.name, "runtime": hardware.runtime, "compute_units": hardware.compute_units}
    with FileLock(path.with_suffix(".lock")):
        profiles = [profile for profile in _load(path) if profile["match"] != match]
        profiles.append({"match": match, "set": {key: float(value) for key, value in measured.items()}})
        _check(profiles[-1], "the calibration")
        draft = path.with_suffix(".draft")
        draft.write_text(yaml.safe_dump({"version": 1, "profiles": profiles}, sort_keys=False), "utf-8")
        os.replace(draft, path)
    return path


def _load(path: Path) -> list[dict[str, Any]]:
    try:
        document = yaml.safe_load(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return []
    except (OSError, yaml.YAMLError, RecursionError, ValueError) as error:
        raise ValueError(f"{path}: cannot be read: {error}.") from error
    if not (isinstance(document, dict) and document.get("version") == 1):
        raise ValueError(f"{path}: expected a mapping with `version: 1`.")
    if not isinstance(document.get("profiles"), list):
        raise ValueError(f"{path}: expected a list under `profiles`.")
    for number, profile in enumerate(document["profiles"], start=1):
        _check(profile, f"{path}: profile {number}")
    return document["profiles"]


def _check(profile: Any, where: str) -> None:
    for part, keys in (("match", _MATCHED), ("set", _SIZES + _RATES)):
        if not (
            isinstance(profile, dict)
            and isinstance(profile.get(part), dict)
            and set(profile[part]) <= set(keys)
        ):
            raise ValueError(f"{where}: expected `{part}` to be a mapping with keys among {', '.join(keys)}.")
    for key, value in profile["set"].items():
        if type(value) not in (int, float) or not 0 < value < math.inf or (key in _SIZES and value < 1):
            raise ValueError(f"{where}: {key} is {value!r}, expected a positive number.")
