"""A disk cache in any state costs only a recompile: PoCL's, pyopencl's, and ours for CUDA."""

import os
import shutil
import sys

import pytest
from processes import PRELUDE, output_of, run_code, start

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="moves the caches as Linux allows")

DAMAGE = {
    "empty": lambda data: b"",
    "cut_short": lambda data: data[: len(data) // 2],
    "second_half_zeroed": lambda data: data[: len(data) // 2].ljust(len(data), b"\0"),
    "overwritten": lambda data: b"junk" * (len(data) // 4),
}
# Root writes anywhere, unless it gives that up.
OBEYING_PERMISSIONS = ["setpriv", "--inh-caps=-all", "--bounding-set=-dac_override"]


def at_home(folder):
    """The variables that put every cache under `folder`."""
    unset = ("XDG_CACHE_HOME", "XDG_DATA_HOME", "POCL_CACHE_DIR", "PYOPENCL_NO_CACHE", "CUDA_CACHE_PATH")
    return {"HOME": folder, **dict.fromkeys(unset)}


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def binaries_in(home):
    return {
        path: path.stat().st_mtime_ns
        for path in files_in(home)
        if path.suffix in (".so", ".bc") or "cuda" in path.relative_to(home).parts
    }


@pytest.fixture(scope="module")
def warm_home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    run_code("works()", **at_home(folder))
    assert files_in(folder)
    return folder


@pytest.fixture
def home(warm_home, tmp_path):
    return shutil.copytree(warm_home, tmp_path / "home")


def test_eight_processes_on_one_cold_cache(tmp_path):
    for process in [start("-c", PRELUDE + "works()", **at_home(tmp_path)) for _ in range(8)]:
        output_of(process)
    run_code("works()", **at_home(tmp_path))


def test_a_sound_cache_is_kept(home):
    before = binaries_in(home)
    run_code("works()", **at_home(home))
    assert binaries_in(home) == before


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_corrupt_cache(home, damage):
    for path in files_in(home):
        path.write_bytes(DAMAGE[damage](path.read_bytes()))
    run_code("works()", **at_home(home))


def test_other_files_in_pocls_folder_are_left(tmp_path):
    other = tmp_path / "notes.so"
    other.write_text("not PoCL's")
    run_code("works()", POCL_CACHE_DIR=tmp_path)
    assert other.exists()


def test_a_read_only_cache(home, tmp_path):
    for path in (home, *home.rglob("*")):
        path.chmod(0o555)
    code = """
assert not os.access(os.environ["HOME"], os.W_OK)
works()
np.testing.assert_allclose(batch_norm(X, activation="relu", eps=0), [[0, 0], [1, 1]], rtol=1e-6)
"""
    run_code(code, launcher=OBEYING_PERMISSIONS * (os.getuid() == 0), TMPDIR=tmp_path, **at_home(home))
    assert list(tmp_path.glob("bnorm_ocl*")) == []


@pytest.mark.parametrize("folder", [os.devnull + "/home", None], ids=["impossible", "unknown"])
def test_no_home_folder(folder):
    # As for a container's user that has no account.
    run_code("import pwd; pwd.getpwuid = {}.__getitem__; works()", **at_home(folder))
