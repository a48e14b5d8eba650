"""The environment variables that steer `init_conf`."""

import os
from dataclasses import dataclass
from pathlib import Path

from bnorm_ocl.params import Pins, parse_pins
from bnorm_ocl.resources import user_data


@dataclass(frozen=True)
class Settings:
    tuning: bool
    pins: Pins  # empty outside tuning mode
    tables: bool  # false in tuning mode
    verbose: bool


def read() -> Settings:
    tuning = _switch("BN_TUNING", default=False)
    return Settings(
        tuning=tuning,
        pins=parse_pins(os.environ.get("BN_PARAMS"), "BN_PARAMS") if tuning else {},
        tables=_switch("BN_ENABLE_LOOKUP_TABLE", default=True) and not tuning,
        verbose=_switch("BN_VERBOSE", default=False),
    )


def user_tables() -> Path:
    """The user's table, or a folder of them."""
    named = os.environ.get("BN_LOOKUP_TABLE")
    return Path(os.path.expanduser(named)) if named else user_data()


def _switch(name: str, default: bool) -> bool:
    value = os.environ.get(name, "").strip()
    if value not in ("", "0", "1"):
        raise ValueError(f"{name}: got {value!r}, expected 0 or 1. Set it to one of them, or unset it.")
    return value == "1" if value else default
