import pytest

from bnorm_ocl import resources
from bnorm_ocl.tuning import journal


@pytest.fixture(autouse=True)
def places(tmp_path, tmp_path_factory, monkeypatch):
    """Tables and journals of the test's own, and none of the user's settings."""
    for name in ("BN_TUNING", "BN_PARAMS", "BN_ENABLE_LOOKUP_TABLE", "BN_VERBOSE", "BN_LOOKUP_TABLE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setattr("platformdirs.user_data_path", lambda name, **_: tmp_path / "data" / name)
    monkeypatch.setattr(resources, "SHIPPED_TABLES", tmp_path_factory.mktemp("shipped"))
    monkeypatch.setattr(journal, "user_cache", lambda: tmp_path / "cache")


@pytest.fixture
def user_table(places):
    return resources.user_data() / "tuned.yaml"


@pytest.fixture
def shipped_table(places):
    return resources.SHIPPED_TABLES / "device.yaml"
