"""Compiles the kernels for CUDA, which needs no GPU, and keeps the binaries on disk."""

import hashlib
import os
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from cuda.bindings import nvrtc

from bnorm_ocl.errors import DeviceError
from bnorm_ocl.resources import user_cache

_DIGEST_BYTES = 32
_CACHE_FILES = 4096


def _ok(result: tuple[Any, ...]) -> Any:
    if result[0]:
        raise DeviceError(f"NVRTC failed with {result[0].name}.")
    return result[1] if len(result) == 2 else result[1:]


def version() -> tuple[int, int]:
    try:
        return _ok(nvrtc.nvrtcVersion())
    except RuntimeError as error:
        raise DeviceError(f"Cannot load NVRTC ({error}). Install this package's `cuda` extra.") from error


def compile_cubin(source: str, architecture: int) -> bytes:
    program = _ok(nvrtc.nvrtcCreateProgram(source.encode(), b"norm.cl", 0, [], []))
    try:
        options = [f"-arch=sm_{architecture}".encode(), b"-w"]
        if nvrtc.nvrtcCompileProgram(program, len(options), options)[0]:
            log = bytes(_ok(nvrtc.nvrtcGetProgramLogSize(program)))
            nvrtc.nvrtcGetProgramLog(program, log)
            raise DeviceError(f"Cannot build a kernel for sm_{architecture}:\n{log[:-1].decode()}")
        cubin = bytes(_ok(nvrtc.nvrtcGetCUBINSize(program)))
        _ok(nvrtc.nvrtcGetCUBIN(program, cubin))
        return cubin
    finally:
        nvrtc.nvrtcDestroyProgram(program)


def cached_cubin(source: str, architecture: int) -> bytes:
    """A file holds a digest and the binary. One that is absent, corrupt or unwritable costs a compile."""
    key = hashlib.sha256(f"{version()} {architecture} {source}".encode()).hexdigest()
    path = user_cache() / "cuda" / key
    with suppress(OSError):
        stored = path.read_bytes()
        if hashlib.sha256(stored[_DIGEST_BYTES:]).digest() == stored[:_DIGEST_BYTES]:
            return stored[_DIGEST_BYTES:]
    cubin = compile_cubin(source, architecture)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
            draft.write(hashlib.sha256(cubin).digest() + cubin)
        os.replace(draft.name, path)
        for oldest in sorted(path.parent.iterdir(), key=os.path.getmtime)[:-_CACHE_FILES]:
            oldest.unlink()
    return cubin


class Binaries:
    """Those that this process has compiled or read for one architecture."""

    def __init__(self, architecture: int) -> None:
        self._architecture = architecture
        self._ready: dict[str, bytes] = {}

    def get(self, source: str) -> bytes:
        if source not in self._ready:
            self._ready[source] = cached_cubin(source, self._architecture)
        return self._ready[source]

    def prepare(self, needed: str, likely: Iterable[str]) -> None:
        """While `needed` compiles, each idle core compiles one that is likely to follow."""
        if needed not in self._ready:
            others = (source for source in likely if source not in self._ready)
            sources = [*dict.fromkeys([needed, *others])][: os.cpu_count() or 1]
            # Once the main thread has ended, a pool takes no work.
            with suppress(RuntimeError), ThreadPoolExecutor(len(sources)) as threads:
                threads.map(self.get, sources)  # a fault shows when its program is asked for
