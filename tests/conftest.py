import pytest

from bnorm_ocl import DeviceError, Engine


@pytest.fixture(scope="session")
def engine():
    """The device that BN_DEVICE names, or else the best one."""
    return Engine()


@pytest.fixture(scope="session")
def pocl():
    """The best CPU device, if it is PoCL's."""
    try:
        device = Engine("cpu").queue.device
    except DeviceError:
        pytest.skip("no CPU device works")
    if "Portable" not in device.platform.name:
        pytest.skip("the CPU device is not PoCL's")
    return device
