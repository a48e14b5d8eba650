"""Where the kernels and the shipped tables live, and where a user's files go."""

import os
from collections.abc import Callable
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).parent
# A wheel holds these folders inside the package; a checkout holds them beside it.
_ROOT = _PACKAGE if (_PACKAGE / "cl").is_dir() else _PACKAGE.parent

KERNELS = _ROOT / "cl"
SHIPPED_TABLES = _ROOT / "lookup_tables"


def user_data() -> Path:
    return _user_folder(platformdirs.user_data_path)


def user_cache() -> Path:
    return _user_folder(platformdirs.user_cache_path)


def _user_folder(find: Callable[..., Path]) -> Path:
    try:
        return find("bnorm_ocl", appauthor=False)
    except RuntimeError:  # no home folder: nothing lies under this path, and nothing can be written there
        return Path(os.devnull)
