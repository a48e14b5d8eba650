import pytest

from bnorm_ocl import Engine


@pytest.fixture(scope="session")
def engine():
    """The device that BN_DEVICE names, or else the best one."""
    return Engine()
