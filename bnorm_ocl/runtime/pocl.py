"""Keeps PoCL from aborting, hanging, listing no device or crowding its threads on one core."""

import atexit
import os
import platform
import shutil
import struct
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs
import pyopencl as cl

from bnorm_ocl.errors import DeviceError

_VARIABLE = "POCL_CACHE_DIR"
_STRING_TABLE = 23  # the block that ends LLVM's bitcode
_ELF_64 = b"\x7fELF\x02\x01"  # little-endian


def drives(device: cl.Device) -> bool:
    return "Portable" in device.platform.name


def may_lend_kernels(device: cl.Device) -> bool:
    """Whether this is a PoCL known to compile pointers to functions. Another might abort on them."""
    known = device.driver_version.partition(".")[0] in ("3", "4", "5", "6", "7")
    return drives(device) and known and (sys.platform, platform.machine()) == ("linux", "x86_64")


def check_linker(device: cl.Device) -> None:
    needs_ld = drives(device) and device.driver_version.startswith("3.")
    if needs_ld and not shutil.which("ld"):
        raise DeviceError("This PoCL needs the linker `ld` on PATH, and would abort. Install binutils.")


def is_loaded() -> bool:
    """By anyone in this process. Only Linux can tell, and only there is fork the usual way to start one."""
    with suppress(OSError):
        return b"/libpocl" in Path("/proc/self/maps").read_bytes()
    return False


def nameless_threads() -> set[int]:
    """Those that Python did not start and that have this one's name, as PoCL's do. Only Linux can tell."""
    with suppress(OSError):
        name = Path("/proc/thread-self/comm").read_bytes()
        tasks = {
            int(task.name)
            for task in Path("/proc/self/task").iterdir()
            if (task / "comm").read_bytes() == name
        }
        return tasks - {each.native_id for each in threading.enumerate()}
    return set()


def spread_workers(devices: Iterable[cl.Device], started: set[int]) -> None:
    """Pins the threads that PoCL has just started, one to each CPU that this process may use.

    Linux often wakes two on one core and leaves them there for a whole kernel. Fewer threads than CPUs stay
    free, or the processes that share a machine would all take its first cores.
    """
    units = [each.max_compute_units for each in devices if drives(each)]
    extra = len(started) - sum(units)  # PoCL 7 starts one more, for callbacks
    if not units or not 0 <= extra <= len(units) or "POCL_AFFINITY" in os.environ:
        return
    with suppress(OSError):
        cpus = sorted(os.sched_getaffinity(0))
        if min(units) >= len(cpus):
            for number, thread in enumerate(sorted(started)):
                os.sched_setaffinity(thread, {cpus[number % len(cpus)]})


@contextmanager
def sound_cache() -> Iterator[None]:
    """PoCL that starts inside this gets its usual cache, mended, or else a temporary one."""
    chosen = os.environ.get(_VARIABLE)
    try:
        folder = Path(chosen or platformdirs.user_cache_path("pocl", appauthor=False) / "kcache")
        folder.mkdir(parents=True, exist_ok=True)
        if sys.platform == "linux":  # elsewhere its files have other formats
            _mend(str(folder))
    except (OSError, RuntimeError):  # platformdirs raises the second if there is no home folder
        folder = Path(tempfile.mkdtemp(prefix="bnorm_ocl-"))
        atexit.register(_remove, folder, os.getpid())
    os.environ[_VARIABLE] = str(folder)
    try:
        yield
    finally:  # other processes choose for themselves, as they may outlive a temporary folder
        del os.environ[_VARIABLE]
        if chosen:
            os.environ[_VARIABLE] = chosen


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)


def _mend(folder: str) -> None:
    """Removes the files that PoCL could not load. It renames each into place, so none is half written."""
    if not os.access(folder, os.W_OK):
        raise PermissionError(folder)
    # PoCL loads PROGRAM/program.bc and PROGRAM/KERNEL/SIZE/KERNEL.so. Any other file may be the user's.
    loaded = "program.bc", os.path.basename(os.path.dirname(folder)) + ".so"
    for entry in list(os.scandir(folder)):
        with suppress(FileNotFoundError):  # another process was first
            if entry.is_dir(follow_symlinks=False):
                _mend(entry.path)
            elif entry.name in loaded and _is_damaged(entry):
                os.unlink(entry.path)


def _is_damaged(entry: os.DirEntry[str]) -> bool:
    """Cut short, zeroed or overwritten, which is what a crash or a full disk leaves."""
    with open(entry.path, "rb", buffering=0) as file:
        size = os.fstat(file.fileno()).st_size

        def read(layout: str, at: int) -> tuple:
            file.seek(min(at, size))
            return struct.unpack(layout, file.read(struct.calcsize(layout)))

        try:
            if entry.name.endswith(".so"):
                magic, table_at, header_bytes, sections = read("<6s34xQ10xHH", 0)
                (last_type,) = read("<4xI", table_at + header_bytes * max(sections - 1, 0))
                return not (magic == _ELF_64 and last_type and table_at + header_bytes * sections <= size)
            at, block = 4, None
            while at < size and block != _STRING_TABLE:
                header, words = read("<II", at)
                if header & 3 != 1:  # not the start of a block
                    return True
                at, block = at + 8 + 4 * words, header >> 2 & 255
            return read("4s", 0) != (b"BC\xc0\xde",) or block != _STRING_TABLE or at > size
        except struct.error:
            return True
