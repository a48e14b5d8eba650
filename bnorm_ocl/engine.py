"""Finds a device that works."""

import os
import platform
import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import pyopencl as cl

from bnorm_ocl.errors import DeviceError
from bnorm_ocl.hardware import Hardware
from bnorm_ocl.profiles import hardware_of
from bnorm_ocl.runtime.base import Runtime
from bnorm_ocl.runtime.opencl import OpenCLRuntime, kind_of, list_devices

_SPEC = re.compile(r"(cpu|gpu|cuda)(?::([0-9]{1,4}))?")
_OPENING = threading.RLock()
_INSTALL = {
    "Linux": "For the CPU, install PoCL and a linker: `sudo apt install pocl-opencl-icd binutils`, or "
    "conda-forge's pocl-cpu. For a GPU, install its maker's driver with OpenCL.",
    "Darwin": "macOS has OpenCL built in, but not in a virtual machine; there, install conda-forge's pocl.",
    "Windows": "Install your GPU's driver, or Intel's CPU Runtime for OpenCL Applications.",
}


def _renew_lock() -> None:
    """The thread that held it is not in a forked child."""
    global _OPENING
    _OPENING = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)


class Engine:
    """A device and a queue on it.

    `device` is "cpu", "gpu" or "cuda", with an optional index as in "gpu:1", or a pyopencl queue. By default
    it is BN_DEVICE, or else a GPU if one works, or else the CPU. `hardware` replaces what is known of it.
    """

    def __init__(
        self, device: "str | cl.CommandQueue | None" = None, hardware: Hardware | None = None
    ) -> None:
        with _OPENING:
            self.runtime = _open(_resolve(device))
        self.runtime.check_process()
        self.hardware = hardware or hardware_of(self.runtime)

    @property
    def queue(self) -> Any:
        """A pyopencl queue, or under CUDA a stream's handle."""
        return self.runtime.queue

    @property
    def context(self) -> cl.Context:
        return self.queue.context

    def __repr__(self) -> str:
        return f"<Engine {self.hardware.name} through {self.hardware.runtime}>"


def default_engine(device: "str | cl.CommandQueue | None" = None) -> Engine:
    """One shared engine for each device."""
    return _shared_engine(_resolve(device))


_shared_engine = lru_cache(32)(Engine)


@dataclass(frozen=True)
class DeviceReport:
    spec: str | None  # what selects it, if it works
    name: str
    platform: str
    hardware: Hardware | None
    failure: str | None


def survey() -> list[DeviceReport]:
    """Tests every OpenCL device, best first."""
    reports = []
    working = {"cpu": 0, "gpu": 0}
    with _OPENING:
        tried = list(_try_devices(None))
    for device, runtime in tried:
        name, maker, kind = (
            device.name.strip(),
            f"{device.platform.name} {device.driver_version}",
            kind_of(device),
        )
        if isinstance(runtime, str):
            reports.append(DeviceReport(None, name, maker, None, runtime))
        else:
            reports.append(DeviceReport(f"{kind}:{working[kind]}", name, maker, hardware_of(runtime), None))
            working[kind] += 1
    return reports


def _resolve(device: Any) -> "str | cl.CommandQueue | None":
    origin = "device"
    if device is None:
        device, origin = os.environ.get("BN_DEVICE") or None, "BN_DEVICE"
    if (
        device is None
        or isinstance(device, cl.CommandQueue)
        or (isinstance(device, str) and _SPEC.fullmatch(device))
    ):
        return device
    raise (ValueError if isinstance(device, str) else TypeError)(
        f"{origin}: got {device!r}, expected 'cpu', 'gpu' or 'cuda', with an optional index as in 'gpu:1', "
        "or a pyopencl queue."
    )


def _open(device: "str | cl.CommandQueue | None") -> Runtime:
    if isinstance(device, cl.CommandQueue):
        return OpenCLRuntime(device)
    kind, _, number = (device or "").partition(":")
    index = int(number or 0)
    if kind == "cuda":
        return _open_cuda(index)
    notes = []
    for found, runtime in _try_devices(kind or None):
        if isinstance(runtime, str):
            notes.append(f"{found.name.strip()} was passed over: {runtime}")
        elif index == 0:
            return runtime
        else:
            index -= 1
    problem = f"No working OpenCL device answers to {device!r}." if device else "No OpenCL device works."
    advice = _INSTALL.get(platform.system(), "Install an OpenCL driver.")
    raise DeviceError("\n".join([f"{problem} {advice} `bnorm-ocl devices` lists what was found.", *notes]))


@lru_cache(32)
def _open_cuda(index: int) -> Runtime:
    try:
        from bnorm_ocl.runtime.cuda import CudaRuntime
    except ImportError as error:
        raise DeviceError(f"CUDA needs this package's `cuda` extra: {error}.") from error
    return CudaRuntime(index)


def _try_devices(kind: str | None) -> Iterator[tuple[cl.Device, Runtime | str]]:
    return ((device, _try(device)) for device in list_devices() if kind in (None, kind_of(device)))


@lru_cache(32)
def _try(device: cl.Device) -> Runtime | str:
    """The device's runtime, which engines share, or why it has none."""
    try:
        return OpenCLRuntime(device)
    except DeviceError as error:
        lines = str(error).splitlines()
        return next((line.strip() for line in lines if "error:" in line), lines[0])
