"""Where the kernels and the shipped tables live, and where a user's files go."""

from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).parent
# A wheel holds these folders inside the package; a checkout holds them beside it.
_ROOT = _PACKAGE if (_PACKAGE / "cl").is_dir() else _PACKAGE.parent

KERNELS = _ROOT / "cl"
SHIPPED_TABLES = _ROOT / "lookup_tables"


def user_data() -> Path:
    return platformdirs.user_data_path("bnorm_ocl", appauthor=False)


def user_cache() -> Path:
    return platformdirs.user_cache_path("bnorm_ocl", appauthor=False)
