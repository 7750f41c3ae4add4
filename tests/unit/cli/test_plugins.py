"""Operators from outside the package."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys

import numpy as np
import onnx.parser
import pytest
from command_line import QUICK, REPOSITORY, kernelproof

from kernelproof.core.case_folder import read_tensor

EXAMPLES = REPOSITORY / "examples"
WITH_EXAMPLES = os.environ | {"PYTHONPATH": str(EXAMPLES)}
GELU = "--plugin", "quick_gelu", "--op", "QuickGelu"
GUIDE = (REPOSITORY / "docs" / "adding-an-operator.md").read_text()
BLOCKS = re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)

# An operator with an optional input and an optional output, and two targets for it.
OPTIONAL = """\
import numpy as np
from kernelproof.operators import Operator, Reference, broadcasting, declare, numbers

declare("Halves", domain="test", inputs={"x": "T", "y?": "T"}, outputs={"first?": "T", "second": "T"},
        types={"T": ["float32", "int32"]})

def answer(node):
    x = node.array(0)
    return x, x if node.optional(1) is None else node.array(1)

def valid(choices, kind):
    x = numbers(choices, kind.dtype, (choices.length(9),), extremes=False)
    y = x[::-1].copy() if choices.one_in(2) else None
    return kind.case(x, y, outputs=[choices.one_in(2), True])

OPERATORS = [Operator(Reference("Halves", (1,), answer, "test"), valid)]

def right(model, feeds):
    outputs = {"output_0": feeds["input_0"], "output_1": feeds.get("input_1", feeds["input_0"])}
    return [outputs[port.name] for port in model.graph.output]

def wrong(model, feeds):
    return [feeds["input_0"] for _ in model.graph.output]
"""


def check(folder, *arguments, env=WITH_EXAMPLES):
    return kernelproof(folder, "check", *arguments, "--jobs", "1", env=env)


def test_the_short_example_passes_on_onnxruntime(tmp_path):
    assert len((EXAMPLES / "quick_gelu.py").read_text().splitlines()) < 40
    section = check(tmp_path, *GELU, "--target", "ort").expect(0).section("QuickGelu")
    assert section["counts"]["passed"] > 100
    assert 0 < section["worst_share"] <= 1
    assert not list(EXAMPLES.glob("__pycache__/quick_gelu*"))


def test_the_guides_examples_are_the_files_and_the_complete_one_passes(tmp_path):
    for name, block in zip(("quick_gelu.py", "unique.py"), BLOCKS, strict=True):
        assert block in (EXAMPLES / name).read_text()
    arguments = "--plugin", "unique", "--op", "com.microsoft.Unique", "--target", "ort", *QUICK
    run = check(tmp_path, *arguments).expect(0)
    assert run.section("com.microsoft.Unique")["counts"]["passed"] > 10
    assert run.section("com.microsoft.Unique", "rejection")["counts"]["passed"]


def test_the_guides_two_lines_add_an_operator_to_the_package(tmp_path):
    package = shutil.copytree(REPOSITORY / "src" / "kernelproof", tmp_path / "copy" / "kernelproof")
    added = re.findall(r"^# (?:src/kernelproof/)?(\S+\.py)\n\+ +(.*)", GUIDE, re.MULTILINE)
    assert len(added) == 2
    for place, line in added:
        module = package / place
        module.write_text(module.read_text().replace("\n]\n", f"\n    {line}\n]\n"))
    op = re.search(r'"(\w+)"', added[0][1])[1]
    env = os.environ | {"PYTHONPATH": str(package.parent)}
    assert (
        check(tmp_path, "--op", op, "--target", "ort", *QUICK, env=env)
        .expect(0)
        .section(op)["counts"]["passed"]
        > 20
    )


def test_a_wrong_target_of_a_plugins_operator_fails_replays_and_can_be_known(tmp_path):
    (tmp_path / "usual.py").write_text(
        "import numpy as np\nfrom quick_gelu import OPERATORS, quick_gelu\n"
        "def run(model, feeds):\n"
        "    x = feeds['input_0']\n"
        "    return [np.asarray(quick_gelu(x.astype(float), float(np.float32(1.702)))).astype(x.dtype)]\n"
    )
    arguments = "--plugin", "quick_gelu", "--target", "python:usual:run", "--check", "agreement", *QUICK
    run = check(tmp_path, *arguments).expect(1)
    assert all("alpha=" in fault["case"] for fault in run.faults)
    replay = shlex.split(run.faults[0]["command"])[1:]
    assert "wrong values" in kernelproof(tmp_path, *replay, env=WITH_EXAMPLES).expect(1).stdout
    assert "--plugin" in kernelproof(tmp_path, *replay[:2]).expect(2).stderr
    check(tmp_path, *arguments, "--write-known", "known.toml").expect(0)
    assert check(tmp_path, *arguments, "--known", "known.toml").expect(0).read()["counts"]["known"]


def test_optional_inputs_and_outputs(tmp_path):
    (tmp_path / "halves.py").write_text(OPTIONAL)
    arguments = "--plugin", "halves", "--check", "agreement", *QUICK, "--target"
    assert check(tmp_path, *arguments, "python:halves:right").expect(0).section("Halves")[
        "counts"
    ].keys() == {"passed"}
    run = check(tmp_path, *arguments, "python:halves:wrong").expect(1)
    (fault,) = run.faults
    assert fault["message"].startswith("second: ")
    data = run.out / fault["folder"] / "test_data_set_0"
    assert np.array_equal(read_tensor(data / "output_0.pb"), read_tensor(data / "input_1.pb"))
    replay = kernelproof(tmp_path, *shlex.split(fault["command"])[1:]).expect(1)
    assert fault["case"].splitlines()[-1].strip() in replay.stdout
    check(tmp_path, *arguments, "python:halves:wrong", "--write-known", "known.toml").expect(0)
    assert "outputs = [false, true]" in (tmp_path / "known.toml").read_text()
    assert [
        f["id"]
        for f in check(tmp_path, *arguments, "python:halves:wrong", "--known", "known.toml").expect(0).faults
    ] == [fault["id"]]


def test_a_reference_need_not_foresee_the_cases_that_kernelproof_derives(tmp_path):
    (tmp_path / "halves.py").write_text(
        OPTIONAL.replace("else node.array(1)", "else node.array(1).reshape(x.shape)")
    )
    run = check(tmp_path, "--plugin", "halves", "--target", "python:halves:wrong", *QUICK).expect(1)
    assert run.section("Halves")["faults"][0]["symptom"] == "wrong values"


def test_a_models_node_of_another_domain(tmp_path):
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17, "com.microsoft": 1]>
        g (float[N, 5] x) => (float[N, 5] y) { y = com.microsoft.QuickGelu <alpha = 1.0> (x) }""")
    onnx.save(model, tmp_path / "model.onnx")
    (node,) = (
        check(tmp_path, "model.onnx", *GELU, "--target", "ort", *QUICK)
        .expect(0)
        .section("QuickGelu")["nodes"]
    )
    assert node["counts"].keys() == {"passed"}


def test_an_installed_plugin_needs_no_option_and_changes_no_default(tmp_path):
    info = tmp_path / "site" / "gelus-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: gelus\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[kernelproof.operators]\ngelus = quick_gelu\n")
    env = os.environ | {"PYTHONPATH": f"{info.parent}:{EXAMPLES}"}
    assert re.search(
        r"QuickGelu +gelus +com.microsoft 1 +no", kernelproof(tmp_path, "ops", env=env).expect(0).stdout
    )
    check(tmp_path, "--op", "gelus", "--target", "ort", *QUICK, env=env).expect(0)
    check(tmp_path, *GELU, "--target", "ort", *QUICK, env=env).expect(0)
    kernelproof(tmp_path, "export", "cases", "--count", "1", env=env).expect(0)
    assert not list(tmp_path.glob("cases/*gelu*"))


def test_under_pytest_with_xdist_and_the_users_pythonpath(tmp_path):
    (tmp_path / "pytest.ini").write_text(f"[pytest]\npythonpath = {shlex.quote(str(EXAMPLES))}\n")
    options = ["plugin=quick_gelu", "op=QuickGelu", "target=ort", "profile=quick", "out=out"]
    command = [
        sys.executable,
        "-B",
        "-m",
        "pytest",
        "-c",
        "pytest.ini",
        "--pyargs",
        "kernelproof.suite",
        "-n",
        "1",
    ]
    done = subprocess.run(
        [*command, *(f"--kernelproof-{o}" for o in options)], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert json.loads((tmp_path / "out/results.json").read_text())["counts"]["passed"] > 20


DRAWN = "    return kind.case(x, y, outputs=[choices.one_in(2), True])"
ANSWER = "    return x, x if node.optional(1) is None else node.array(1)"
SHOWN = "Halves(test opset 1)\n  x: "
LAZY = "    return x, Whole(x.shape, x.dtype, lambda _: [][0])"
MISTAKES = {
    "a reference that raises": (
        ANSWER,
        "    return x, 1 / (x.size < 3) and x",
        "1 / (",
        "ZeroDivisionError",
        SHOWN,
    ),
    "a reference that raises a refusal's error": (
        ANSWER,
        "    raise ValueError('no')",
        "raise",
        "ValueError: no",
        SHOWN,
    ),
    "a reference that raises late": (
        ANSWER,
        "    from kernelproof.references.result import Whole\n" + LAZY,
        "[][0]",
        "IndexError",
        SHOWN,
    ),
    "a reference that exits": (ANSWER, "    raise SystemExit(0)", "raise", "SystemExit", SHOWN),
    "a reference that changes its input": (ANSWER, "    x += 1", "x += 1", "read-only", SHOWN),
    "a reference of another dtype": (
        ANSWER,
        "    return x, x.astype(float)",
        "OPERATORS",
        "second must be float32",
        SHOWN,
    ),
    "a reference with too few outputs": (ANSWER, "    return x", "OPERATORS", "the output second", SHOWN),
    "a strategy that raises": (
        DRAWN,
        "    return {}['x']",
        "{}['x']",
        "KeyError",
        "while drawing a case of opset 1",
    ),
    "a strategy that draws an invalid case": (
        DRAWN,
        "    return kind.case(x.astype(np.int8))",
        "def valid",
        "invalid case",
        SHOWN,
    ),
    "a strategy that draws no case": (DRAWN, "    return x", "def valid", "where a Case is due", ""),
    "a strategy that gives a list": (DRAWN, "    return kind.case([1.0])", "def valid", "as input 0", ""),
    "traits that raise": (
        "valid)]",
        "valid, traits=lambda case: case.nothing)]",
        "OPERATORS",
        "AttributeError",
        SHOWN,
    ),
    "a defect that raises": (
        "valid)]",
        "valid, defects={'d': lambda c, case: 1 / 0})]",
        "OPERATORS",
        "defect 'd'",
        SHOWN,
    ),
    "a name that is taken": ('"Halves"', '"Pad"', "OPERATORS", "the name Pad is already taken", ""),
    "a field of the wrong type": ("valid)]", "valid, shape_inputs=1)]", "OPERATORS", "should be a tuple", ""),
    "a trait that is taken": (
        "valid)]",
        "valid, traits=lambda _: {'version': 'x'})]",
        "OPERATORS",
        "trait version",
        SHOWN,
    ),
    "a misspelt attribute": (
        '[Operator(Reference("Halves", (1,), answer, "test"), valid)]',
        "[broadcasting(Reference('Elu', (6,), answer), attributes={'alhpa': [1.0]})]",
        "OPERATORS",
        "no attribute 'alhpa'",
        "",
    ),
    "no declaration": ('declare("Halves"', 'declare("Other"', "OPERATORS", "call declare()", ""),
    "a version that does not exist": ("(1,), answer", "(2,), answer", "OPERATORS", "none of [2]", ""),
    "an unknown dtype": ('"int32"', '"int"', "declare(", "should list some of", ""),
    "a syntax error": ("def answer(node):", "def answer(node)", "def answer", "SyntaxError", ""),
}


@pytest.mark.parametrize(("old", "new", "marker", "cause", "case"), MISTAKES.values(), ids=MISTAKES)
def test_a_mistake_names_its_line_and_is_not_the_targets(tmp_path, old, new, marker, cause, case):
    assert old in OPTIONAL
    text = OPTIONAL.replace(old, new)
    (tmp_path / "halves.py").write_text(text)
    (tmp_path / "target.py").write_text(OPTIONAL[OPTIONAL.index("def right") :])
    run = check(
        tmp_path, "--plugin", "halves", "--op", "halves", "--target", "python:target:right", *QUICK
    ).expect(2)
    line = text[: text.index(marker)].count("\n") + 1
    assert f"halves.py:{line}: " in run.stderr
    assert cause in run.stderr
    assert case in run.stderr
    assert "FAILED" not in run.stdout


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "No module named 'halves'"),
        ("", "OPERATORS should be a list of Operator"),
        (OPTIONAL.replace(ANSWER, "    import os; os.abort()"), "a job's own process, not the target's"),
        (
            OPTIONAL.replace(
                DRAWN, "    return kind.case(x + x.dtype.type(np.random.default_rng().integers(10**6)), x)"
            ),
            "other cases for the same seed",
        ),
    ],
    ids=["absent", "empty", "crashing", "unseeded"],
)
def test_other_mistakes(tmp_path, text, cause):
    if text is not None:
        (tmp_path / "halves.py").write_text(text)
    (tmp_path / "target.py").write_text(OPTIONAL[OPTIONAL.index("def right") :])
    run = check(
        tmp_path, "--plugin", "halves", "--op", "halves", "--target", "python:target:wrong", *QUICK
    ).expect(2)
    assert cause in run.stderr
