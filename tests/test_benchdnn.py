import random
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import onednn_batch

from bnorm_ocl.activations import Activation
from bnorm_ocl.benchdnn import MAX_CASES, format_problem, parse
from bnorm_ocl.check.random_problems import random_kind, random_shape
from bnorm_ocl.dtypes import DataType
from bnorm_ocl.problem import Problem


def one(text):
    (case,) = parse(text.split())
    return case


def write(path, text):
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return f"--batch={path}"


def test_defaults_are_benchdnns():
    case = one("ic3iw5")
    assert case.problem == Problem("batch", (2, 3, 5), DataType.F32, "ncw", eps=1 / 16)
    assert (case.skip, case.inplace, case.name, case.repeats) == (None, False, "", 1)


@pytest.mark.parametrize(
    ("text", "shape", "layout"),
    [
        ("ic23", (2, 23), "nc"),
        ("ic4ih7", (2, 4, 7, 7), "nchw"),
        ("ic4id3", (2, 4, 3, 3, 3), "ncdhw"),
        ("mb1ic4ih1", (1, 4, 1, 1), "nchw"),
        ("--tag=axb mb5_ic4_id1ih2iw3", (5, 1, 2, 3, 4), "ndhwc"),
        ("--tag=acdb:any iw3ih2ic4", (2, 2, 3, 4), "nhwc"),
        ("--mb=7 mb5ic4", (7, 4), "nc"),
        ("--mb=7 --mb=0 mb5ic4", (5, 4), "nc"),
    ],
)
def test_sizes(text, shape, layout):
    problem = one(text).problem
    assert (problem.shape, problem.layout) == (shape, layout)


def test_name_and_repeats():
    case = one('mb4ic200ih17iw16eps1e-3_n"res:a/b*3"')
    assert (case.name, case.repeats, case.problem.eps) == ("res:a/b", 3, 1e-3)


@pytest.mark.parametrize(
    ("words", "activation"),
    [
        ("--flags=R", Activation("relu")),
        ("--flags=R --attr-post-ops=relu", Activation("relu")),
        ("--attr-post-ops=relu:-1", Activation("leaky_relu", -1)),
        ("--attr-post-ops=eltwise_clip:0:6", Activation("clamp", 0, 6)),
        ("--attr-post-ops=swish:1", Activation("silu")),
        ("--attr-post-ops=gelu_erf", Activation("gelu")),
        ("--attr-post-ops=pow:1:3", Activation("power", 0, 1, 3)),
        ("--attr-post-ops=elu:1e+1", Activation("elu", 10)),
        ("--activation=tanh:2:3", Activation("tanh", 2, 3)),
    ],
)
def test_activations(words, activation):
    assert one(f"{words} ic3").problem.activation == activation


def test_lists_cross_and_hold_until_reset():
    cases = parse(["--dt=f16,BF16", "--flags=,GC,A", "ic3", "--flags=", "ic4", "--reset", "ic5"])
    seen = [(c.problem.channels, c.problem.dtype.value, c.problem.scale, c.problem.residual) for c in cases]
    flags = [(False, False), (True, False), (False, True)]
    assert seen == [
        *[(3, dtype, *each) for dtype in ("f16", "bf16") for each in flags],
        (4, "f16", False, False),
        (4, "bf16", False, False),
        (5, "f32", False, False),
    ]


def test_match_filters():
    assert [case.name for case in parse(["--match=.*_2d.*", "ic3n_1d", "ic3n_2d"])] == ["_2d"]


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("--tag=nChw16c ic16ih2", "blocked"),
        ("--tag=aBx8b ic16ih2", "blocked"),
        ("--tag=abx:axb ic16ih2", "mixed"),
        ("--tag=nhwc ic16iw2", "rank 3"),
        ("--dt=f32:bf16 ic3", "mixed"),
        ("--dt=u8 ic3", "u8"),
        ("--dt=s8 ic3", "s8"),
        ("--attr-post-ops=relu+add:f32 ic3", "binary"),
        ("--attr-post-ops=swish:2 ic3", "swish"),
        ("--flags=R --attr-post-ops=tanh ic3", "more than one"),
        ("--attr-scales=src:common:2 ic3", "quantization"),
    ],
)
def test_what_we_lack_is_skipped_with_its_reason(words, reason):
    case = one(words)
    assert case.problem is None
    assert reason in case.skip
    assert parse([case.text]) == [case]


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("--dtype=f32", "unknown option"),
        ("--dt", "--dt=VALUE"),
        ("--dt=f33", "expected one of f32"),
        ("--flags=CS", "letter 'S'"),
        ("--tag=plain", "expected abx"),
        ("--inplace=yes", "expected one of"),
        ("--attr-post-ops=rellu", "rellu"),
        ("--activation=relu:1", "no constant"),
        ("--running=torch", "torch:0.1"),
        ("--match=[", "regular expression"),
        ("--match=(.*)*x", "repeated group"),
        ("--batch=absent", "found no file"),
        ("resnet", "expected an option"),
        ("mb2ih3", "no channels"),
        ("ic3id2iw4", "both ih and iw"),
        ("ic3ic4", "twice"),
        ("g2ic4", "--gnorm"),
        ("g3ic4", "does not divide"),
        ("ic3eps1e999", "finite"),
    ],
)
def test_a_mistake_names_its_file_and_line(tmp_path, word, message):
    write(tmp_path / "inner", f"# comment\nic3\nic4 {word} ic5\n")
    with pytest.raises(ValueError, match=r"^\S*inner:3: ") as caught:
        parse([write(tmp_path / "outer", "--batch=inner")])
    assert message in str(caught.value)


@pytest.mark.parametrize(
    "text",
    [
        b"\xef\xbb\xbf--dt=f16,bf16\r\n\r\nic3  # caf\xe9\r\n",
        "\t--dt=f16,\\\n   bf16 \\\n ic3",
        '--dt="f16,bf16"\ric3\r#ic4',
    ],
    ids=["windows", "continued", "quoted"],
)
def test_files_as_people_save_them(tmp_path, text):
    assert parse([write(tmp_path / "my batch", text)]) == parse(["--dt=f16,bf16", "ic3"])


def test_utf16_is_refused_by_name(tmp_path):
    with pytest.raises(ValueError, match="not UTF-8"):
        parse([write(tmp_path / "batch", "ic3".encode("utf-16"))])


def test_a_file_may_not_include_itself(tmp_path):
    write(tmp_path / "b", "ic3\n--batch=./a")
    with pytest.raises(ValueError, match=r"b:2: .* includes itself"):
        parse([write(tmp_path / "a", "--batch=b")])


def test_expansion_is_bounded(tmp_path):
    sizes = ",".join(["1"] * 10_000)
    with pytest.raises(ValueError, match=f"more than {MAX_CASES:,} problems"):
        parse([f"--mb={sizes}", f"--ranks={sizes}", "ic3"])
    write(tmp_path / "0", "--reset " * 1000)
    for level in range(1, 20):
        top = write(tmp_path / str(level), f"--batch={level - 1} " * 10)
    with pytest.raises(ValueError, match="words in all"):
        parse([top])


def test_every_problem_round_trips():
    rng = random.Random(0)
    problems = [random_shape(rng, random_kind(rng), 10**6) for _ in range(2000)]
    plain = Problem("batch", (2, 3, 4), DataType.F32, "ncw")
    problems += [
        replace(plain, phase="merged", ranks=8),
        replace(plain, shape=(0, 3, 0), eps=-1e-30),
        replace(plain, activation=Activation("leaky_relu", 0)),
        replace(plain, activation=Activation("clamp", float("-inf"), 1e30)),
    ]
    assert [one(format_problem(problem)).problem for problem in problems] == problems


def test_a_logged_line_stands_alone(tmp_path):
    lines = "bnorm_ocl: --gnorm --dt=f16 --masked=true g2ic4 # red=atomic (model)\nbnorm_ocl: ic5 # mv=4\n"
    expected = [one("--gnorm --dt=f16 --masked=true g2ic4"), one("ic5"), one("--flags=C ic6")]
    for words in (lines.splitlines(), [write(tmp_path / "log", lines)]):
        assert parse(["--flags=C", *words, "ic6"]) == expected
    assert parse(lines.split()) == expected[:2]


@pytest.mark.parametrize(
    ("driver", "allowed"),
    [("bnorm", ()), ("gnorm", ("mixed source and destination types", "quantization", "binary or linear"))],
)
def test_onednns_ci_files_skip_only_what_is_documented(driver, allowed):
    cases = parse([f"--{driver}", f"--batch={onednn_batch(Path(driver, f'test_{driver}_ci'))}"])
    reasons = Counter(case.skip for case in cases)
    assert reasons.pop(None) > 1000
    assert [reason for reason in reasons if not any(each in reason for each in allowed)] == []
