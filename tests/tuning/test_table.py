"""Lookup tables as files: edited, broken and shared. No device is needed."""

import subprocess
import sys
import warnings
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from bnorm_ocl import benchdnn, table, table_format
from bnorm_ocl.params import Conf
from bnorm_ocl.table_format import Entry
from bnorm_ocl.view import lower

DEVICE = SimpleNamespace(name="Some GPU: 80GB", runtime="opencl", kind="gpu")
CONF = Conf("regular", 1, 4, 64, 49, 8, 4, 256)


def entry(batch=2, conf=CONF, words="--tag=nhwc --flags=CHR"):
    (case,) = benchdnn.parse([f"{words} mb{batch}ic64ih7" + "g8" * ("gnorm" in words)])
    return Entry(table.key_of(lower(case.problem), DEVICE), conf, "550.10", 3.25, 4.5)


def found(wanted, device=DEVICE):
    return [conf for conf, _ in table.lookup(wanted.key.lowered, device)]


@pytest.mark.parametrize(
    "words",
    [
        "--dir=BWD_DW --dt=bf16 --tag=nhwc --flags=CHA",
        "--gnorm --activation=silu --masked=true",
        "--pre-bias=sample --dt=f64",
        "--dir=FWD_I --flags=G --dt=s8",
        "--phase=merged --ranks=2",
    ],
)
def test_an_entry_round_trips(user_table, words):
    table.merge(user_table, [entry(words=words)])
    assert table.read(user_table) == [entry(words=words)]


def test_only_this_problem_device_runtime_and_revision_match(user_table):
    stale = entry(batch=3)
    table.merge(user_table, [entry(), replace(stale, key=stale.key._replace(kernels="1234e5"))])
    assert found(entry()) == [CONF]
    assert found(stale) == found(entry(batch=4)) == []
    assert found(entry(), SimpleNamespace(name="Another", runtime="opencl", kind="gpu")) == []
    assert found(entry(), SimpleNamespace(name=DEVICE.name, runtime="cuda", kind="gpu")) == []


def test_the_last_entry_comes_first_and_a_change_is_seen(user_table):
    table.merge(user_table, [entry()])
    assert found(entry()) == [CONF]
    table.merge(user_table, [entry(conf=replace(CONF, sp_block=7))])
    assert [conf.sp_block for conf in found(entry())] == [7, 49]


def test_the_variable_names_a_file_or_a_folder(user_table, tmp_path, monkeypatch):
    table.merge(user_table, [entry(conf=replace(CONF, sp_block=7))])
    table.merge(tmp_path / "mine" / "a.yml", [entry()])
    for place in tmp_path / "mine", tmp_path / "mine" / "a.yml":
        monkeypatch.setenv("BN_LOOKUP_TABLE", str(place))
        assert found(entry()) == [CONF]
    monkeypatch.setenv("BN_LOOKUP_TABLE", str(tmp_path / "mistyped.yaml"))
    with pytest.warns(table.TableWarning, match="mistyped.yaml: No such file"):
        assert found(entry()) == []


EDITS = {
    "no_break_spaces": lambda text: text.replace("Some GPU", "Some\u00a0GPU").encode(),
    "comments": lambda text: ("# mine\n" + text.replace("opencl", "opencl  # not CUDA")).encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "no last newline": lambda text: text.rstrip().encode(),
    "reordered": lambda text: yaml.safe_dump(yaml.safe_load(text), sort_keys=True).encode(),
    "flow style": lambda text: yaml.safe_dump(yaml.safe_load(text), default_flow_style=True).encode(),
    "unquoted": lambda text: text.replace("'550.10'", "550.10").replace("true", "Yes").encode(),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_table_reads_the_same_and_can_grow(user_table, edit):
    table.merge(user_table, [entry()])
    user_table.write_bytes(EDITS[edit](user_table.read_text()))
    assert table.read(user_table) == [entry()]
    table.merge(user_table, [entry(batch=3)])
    assert table.read(user_table) == [entry(), entry(batch=3)]


def test_comments_survive_a_merge(user_table):
    table.merge(user_table, [entry()])
    edited = EDITS["comments"](user_table.read_text())
    user_table.write_bytes(edited)
    table.merge(user_table, [entry(batch=3)])
    assert user_table.read_bytes().startswith(edited)


@pytest.mark.parametrize(
    ("old", "new", "cause", "others_survive"),
    [
        ("sp_block: 49", "sp_block: many", "entry 1: params: sp_block: got 'many'", True),
        ("sp_block: 49", "sp_block: -1", "entry 1: params: no value for sp_block", True),
        ("dtype: f32", "dtype: f8", "entry 1: dtype: got 'f8'", True),
        ("ic: 64", "channels: 64", "entry 1: problem: got 'channels'", True),
        ("time_us: 3.25", "time_us: [1]", "entry 1: time_us", True),
        ("time_us: 3.25", "time_us: !!python/object/apply:sys.exit [1]", "entry 1: time_us", True),
        ("ic: 64", "ic: 64, ic: 32", "'ic' is given twice", False),
        ("version: 1", "version: 2", "version: got '2'", False),
        ("problem: {", "problem: {{", "line ", False),
        ("entries:", "entries: " + "[" * 100_000, "", False),
        ("entries:", "\0", "character", False),
    ],
    ids=lambda value: str(value)[:24].replace("\0", ""),
)
def test_a_broken_table_is_reported_once_and_left_alone(user_table, old, new, cause, others_survive):
    table.merge(user_table, [entry(), entry(batch=3)])
    broken = user_table.read_text().replace(old, new, 1)
    user_table.write_text(broken)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert found(entry()) == []
        assert found(entry(batch=3)) == [CONF] * others_survive
    (warning,) = caught
    assert str(user_table) in str(warning.message) and cause in str(warning.message)
    with pytest.raises(ValueError, match="unchanged"):
        table.merge(user_table, [entry(batch=4)])
    assert user_table.read_text() == broken


@pytest.mark.filterwarnings("error")
def test_hardware_profiles_are_not_tables(user_table):
    table.merge(user_table, [entry()])
    profiles = user_table.with_name("hardware.yaml")
    profiles.write_text("profiles: []")
    assert found(entry()) == [CONF]
    with pytest.raises(ValueError, match="another name"):
        table.merge(profiles, [entry()])


def test_stale_entries_can_be_dropped(user_table):
    table.merge(user_table, [replace(entry(), key=entry().key._replace(kernels="old")), entry(batch=3)])
    table.drop_stale(user_table)
    assert table.read(user_table) == [entry(batch=3)]


WRITER = """
import sys
from dataclasses import replace
from pathlib import Path
from bnorm_ocl import table

path = Path(sys.argv[1])
first = table.read(path)[0]
print(flush=True)
input()
for count in range(20):
    table.merge(path, [replace(first, driver=f"{sys.argv[2]}{count}")])
"""


def test_two_writers_lose_nothing(user_table):
    table.merge(user_table, [entry()])
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    command = [sys.executable, "-c", WRITER, user_table]
    with subprocess.Popen([*command, "a"], **pipes) as a, subprocess.Popen([*command, "b"], **pipes) as b:
        a.stdout.readline(), b.stdout.readline()
        a.stdin.write(b"\n"), b.stdin.write(b"\n")
    assert {each.driver for each in table.read(user_table)[1:]} == {
        f"{who}{n}" for who in "ab" for n in range(20)
    }


def test_the_manuals_example_is_a_sound_table():
    page = (Path(__file__).parents[2] / "docs" / "tuning.md").read_text(encoding="utf-8")
    entries, faults = table_format.parse(page.split("```yaml")[1].split("```")[0].encode())
    (case,) = benchdnn.parse(["--dt=bf16 --tag=nhwc --flags=CHR mb32ic64ih56"])
    assert (faults, [each.key.lowered for each in entries]) == ([], [lower(case.problem)])


def test_the_shipped_tables_are_sound():
    for path in (Path(__file__).parents[2] / "lookup_tables").glob("*.yaml"):
        assert path.name == "hardware.yaml" or table.read(path)
