"""Which of the environment, the tables and the model chooses the parameters."""

import pytest

from bnorm_ocl import BatchNormDesc, model, table
from bnorm_ocl.params import Conf
from bnorm_ocl.table_format import Entry


@pytest.fixture
def create(engine):
    return lambda **keywords: BatchNormDesc(engine, (8, 28, 28, 64), "f32", "nhwc", flags="CHR", **keywords)


@pytest.fixture
def ranked(engine, create):
    return [conf for _, conf in model.rank(create().lowered, engine.hardware, exhaustive=True)]


@pytest.fixture
def others(create, ranked):
    choice = create().conf
    return [conf for conf in ranked if conf != choice]


@pytest.fixture
def save(engine, create):
    key = table.key_of(create().lowered, engine.hardware)
    return lambda path, conf: table.merge(path, [Entry(key, conf, engine.hardware.driver, 1.0, 2.0)])


def source(desc):
    (only,) = set(desc.conf.sources.values())
    return only


def test_each_source_beats_those_below_it(create, others, save, user_table, shipped_table, monkeypatch):
    assert source(create()) == "model"
    save(shipped_table, others[0])
    assert (create().conf, source(create())) == (others[0], "shipped table")
    save(user_table, others[1])
    assert (create().conf, source(create())) == (others[1], "user table")
    monkeypatch.setenv("BN_PARAMS", str(others[2]))
    assert source(create()) == "user table", "BN_PARAMS counts only in tuning mode"
    monkeypatch.setenv("BN_TUNING", "1")
    assert (create().conf, source(create())) == (others[2], "environment")
    pinned = create(params=others[3])
    assert (pinned.conf, source(pinned)) == (others[3], "params")


@pytest.mark.parametrize(("name", "value"), [("BN_ENABLE_LOOKUP_TABLE", "0"), ("BN_TUNING", "1")])
def test_tables_can_be_off(create, others, save, user_table, shipped_table, monkeypatch, name, value):
    save(user_table, others[0])
    save(shipped_table, others[0])
    monkeypatch.setenv(name, value)
    assert source(create()) == "model"


def test_the_model_fills_in_what_is_unset(create, monkeypatch):
    monkeypatch.setenv("BN_TUNING", "1")
    monkeypatch.setenv("BN_PARAMS", "far=0 icb=-1 sspb=49")
    conf = create().conf
    assert (conf.sp_block, conf.sources["sp_block"], conf.sources["ic_block"]) == (49, "environment", "model")


def test_far_is_honoured_though_deterministic(create, monkeypatch):
    monkeypatch.setenv("BN_TUNING", "1")
    monkeypatch.setenv("BN_PARAMS", "far=1")
    assert create(deterministic=True).conf.reduction == "atomic"


def test_an_invalid_entry_is_passed_over(create, others, save, user_table, shipped_table):
    save(shipped_table, others[0])
    save(user_table, Conf(**others[1].pins() | {"vect": 7}))
    assert (create().conf, source(create())) == (others[0], "shipped table")


def test_an_atomic_entry_needs_consent(create, save, user_table):
    atomic = create(params="far=1").conf
    save(user_table, atomic)
    assert source(create()) == "model"
    assert (create(deterministic=False).conf, source(create(deterministic=False))) == (atomic, "user table")


def test_a_broken_table_does_not_stop_the_library(create, others, save, user_table, shipped_table):
    save(shipped_table, others[0])
    user_table.parent.mkdir(parents=True)
    user_table.write_text("entries: [")
    with pytest.warns(table.TableWarning):
        assert source(create()) == "shipped table"


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("BN_PARAMS", "block=4", "BN_PARAMS.*icb"),
        ("BN_PARAMS", "icb=0", "positive integer"),
        ("BN_PARAMS", "uspu=1000", "unroll|uspu"),
        ("BN_TUNING", "yes", "BN_TUNING.*0 or 1"),
    ],
)
def test_a_bad_setting_says_what_is_valid(create, monkeypatch, name, value, message):
    monkeypatch.setenv("BN_TUNING", "1")
    monkeypatch.setenv(name, value)
    with pytest.raises(ValueError, match=message):
        create()
