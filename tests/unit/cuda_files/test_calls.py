"""What rules are given and can return, and the verdicts on right and wrong ones."""

import textwrap

import numpy as np
import pytest
from rules_folder import judge_of, write_rules

from kernelproof.core import watchdog
from kernelproof.core.case import Case
from kernelproof.core.errors import SetupError

X = np.random.default_rng(0).uniform(1, 2, 500).astype(np.float32)
NEG = Case("Neg", 13, {}, (X,))
MEAN = Case("AveragePool", 11, {"kernel_shape": [499]}, (X[:499].reshape(1, 1, -1),))
NON_ZERO = Case("NonZero", 13, {}, (np.float32([0, 5, 0, 7]),))
SCALE = "return SOURCE.launch('scale', blocks(y.size, 64), 64, x, y, y.size, -1)"
FOURS = "return SOURCE.launch('negate_fours', 1, 64, x, y, y.size // 4)"
TABLE = "return SOURCE.launch('scale_by_table', 1, 64, x, y, y.size, {}, {})"
ATOMIC = "return [fill(y), SOURCE.launch('add_atomically', 4, 32, x, y, x.size)]"
COUNTED = """
count = scratch(1, "int32")
then = lambda found: Plan(SOURCE.launch("list_nonzero", 1, 1, x, y, x.size), [(1, found[0])])
return Measurement([fill(count), SOURCE.launch("count_nonzero", 1, 32, x, count, {})], count, then)
"""


@pytest.fixture
def verdict(tmp_path):
    """The body starts at line 7, and sees the first input and output as `x` and `y`."""

    def of(case, body, options="", check="agreement", device="host"):
        text = f"@rule({case.op!r}, SOURCE, dtypes='float32', {options})\ndef plan(call):\n"
        text += textwrap.indent(f"x, y = call.inputs[0], call.outputs[0]\n{body}", "    ")
        return judge_of(write_rules(tmp_path, text), device)(case, check)

    return of


RIGHT = {
    "numbers": (NEG, SCALE),
    "NumPy scalars": (
        NEG,
        "return SOURCE.launch('scale', (2,), (8, 1), x, y, np.int32(500), np.float32(-1))",
    ),
    "an upload": (NEG, TABLE.format("upload([3, -1], 'float32')", 1)),
    "an array": (NEG, TABLE.format("np.float32([3, -1])", 1)),
    "an attribute's default": (
        Case("LeakyRelu", 16, {}, (-X,)),
        SCALE.replace("-1", "call.attributes['alpha']"),
    ),
    "an absent input": (
        Case("Clip", 13, {}, (X, np.array(1.5, np.float32))),
        "return SOURCE.launch('clip', 1, 64, *call.inputs, y, y.size)",
    ),
    "a struct": (
        Case("Sum", 13, {}, (X, X * 2)),
        "size = struct(unused=np.int16(0), n=np.int64(y.size))\n"
        "terms = struct(count=np.int8(2), inputs=[*call.inputs, None], size=size, output=y)\n"
        "return SOURCE.launch('add_terms', 1, 64, terms)",
    ),
    "pointers into an output, and a grid of no blocks": (
        Case("Concat", 13, {"axis": 0}, (X[:3], X[:0], X)),
        "return [SOURCE.launch('scale', blocks(one.size, 64), 64, one, y + at, one.size, 1)\n"
        "        for one, at in zip(call.inputs, (0, 3, 3))]",
    ),
    "a copy through scratch": (
        NEG,
        "kept = scratch(x.shape, x.dtype)\n"
        "return [copy(kept, x), SOURCE.launch('scale', 1, 64, kept, y, y.size, -1)]",
    ),
    "a fill": (Case("Sign", 13, {}, (X,)), "return fill(y, 1)"),
    "its own shapes": (NEG, f"return Plan({SCALE.removeprefix('return ')}, [x.shape])"),
}


@pytest.mark.parametrize("name", RIGHT)
def test_right_rules_pass(verdict, device, name):
    case, body = RIGHT[name]
    for placed in (case, case.with_placement(input_offset=1, out_offset=3)):
        assert verdict(placed, body, device=device.name).verdict == "passed"
    if name != "a fill":
        assert verdict(case, body, check="capture", device=device.name).verdict == "passed"


@pytest.mark.parametrize(
    ("case", "body", "symptom", "message"),
    [
        (NEG, "return []", "unwritten output", "500 of 500"),
        (NEG, SCALE.replace("blocks(y.size, 64)", "0"), "unwritten output", "500 of 500"),
        (NEG, SCALE.replace("x, y,", "x, y + 1,"), "write out of bounds", "kernels.cu:6: "),
        (
            NEG.with_placement(out_offset=2),
            SCALE.replace("x, y,", "x, y + -1,"),
            "write out of bounds",
            "kernels.cu:6: ",
        ),
        (NEG, TABLE.format("upload([-1] * 4, 'float32')", 4), "memory fault", "end of an uploaded array"),
        (NEG, SCALE.replace("x, y,", "x, np.zeros(500, np.float32),"), "input modified", "uploaded array"),
        (NEG, SCALE.replace(" 64, x", " 2048, x"), "invalid launch", "rules.py:4: scale: the block"),
        (NEG, SCALE.replace("blocks(y.size, 64)", "(1, 65536)"), "invalid launch", "the grid"),
        (NEG, SCALE.replace("-1)", "-1, shared_bytes=1 << 20)"), "invalid launch", "shared memory"),
        (NEG, SCALE.replace("y.size, -1", "1 << 31, -1"), "invalid launch", "2147483648"),
        (NEG, "return Plan([], [(2, 250)])", "wrong shape", "[[2, 250]]"),
        (NEG.with_placement(input_offset=1), FOURS, "misaligned access", "say alignment=16"),
        (MEAN, ATOMIC, "runs differ", "say repeats=False"),
        (NON_ZERO, COUNTED.format("x.size - 1"), "wrong shape", "[[1, 1]]"),
    ],
)
def test_wrong_rules_fail(verdict, case, body, symptom, message):
    found = verdict(case, body)
    assert (found.verdict, found.symptom) == ("failed", symptom)
    assert message in found.message


@pytest.mark.parametrize(
    ("case", "body", "message"),
    [
        (NEG, "x.shape[1]", r"rules\.py:7: IndexError.*\n.*Neg-13\(X: float32\[500\]\)"),
        (NEG, "raise SystemExit(0)", r"rules\.py:7: SystemExit"),
        (NEG, "pass", r"rules\.py:4: .*should return a launch"),
        (NEG, "y.read()", "only inputs can be read"),
        (NON_ZERO, "y.size", "the shape of Y depends on the data"),
        (NON_ZERO, "return []", r"return Plan\(launches, shapes\)"),
        (NEG, SCALE.replace("'scale'", "'scal'"), "scal is not among the entries of kernels.cu"),
        (NEG, SCALE.replace("SOURCE", "Source('kernels.cu', 'scale')"), "that its @rule does not name"),
        (NEG, SCALE.replace("blocks(y.size, 64)", "y.size / 64"), "the grid should be an int"),
        (NEG, SCALE.replace("-1", "x.shape"), "argument 4 is a tuple"),
        (NEG, SCALE.replace(", -1", ""), r"rules\.py:4: .*scale.*factor"),
        (NEG, SCALE.replace("y.size, -1", "np.int64(500), -1"), r"rules\.py:4: .*\bn\b"),
        (NEG, "struct(n=3)", "the member n needs a width"),
        (NEG, "copy(y, scratch(3))", "cannot copy scratch memory"),
    ],
)
def test_a_mistake_in_a_rule_is_one_of_set_up(verdict, case, body, message):
    with pytest.raises(SetupError, match=message):
        verdict(case, body)


@pytest.mark.parametrize(
    ("case", "body", "options", "reason"),
    [
        (NEG.with_input(0, np.float64([1])), SCALE, "", "does not take X of type float64"),
        (Case("Pad", 18, {}, (X, np.int64([0, 0]), None, np.int32([0]))), SCALE, "", 'it takes for "axes"'),
        (NEG.with_input(0, X[:499]), f"if x.alignment < 16:\n    raise Decline('odd')\n{SCALE}", "", "odd"),
        (Case("ScatterND", 13, {}, (np.ones(1), np.int64([[0], [0]]), np.ones(2))), SCALE, "", "float64"),
        (NEG, SCALE, "versions=6", "does not take version 13"),
        (Case("Identity", 13, {}, (np.array(["a"], object),)), SCALE, "", "strings cannot lie on a device"),
        (NEG.with_input(0, X[:0]), "raise Decline('not today')", "", "Neg: not today"),
    ],
)
def test_what_a_rule_does_not_take_is_declined(verdict, case, body, options, reason):
    found = verdict(case, body, options)
    assert (found.verdict, reason in found.message) == ("declined", True)


def test_a_rule_need_not_foresee_an_empty_output(verdict):
    assert verdict(NEG.with_input(0, X[:0]), "1 // x.size").verdict == "passed"


def test_a_launch_that_would_take_the_host_minutes_is_not_run(verdict):
    found = verdict(NEG, SCALE.replace("blocks(y.size, 64)", "1 << 24"))
    assert (found.verdict, "would take the host too long" in found.message) == ("not run", True)


def test_a_large_launch_gets_more_time(verdict, monkeypatch):
    granted = []
    monkeypatch.setattr(watchdog, "extenders", [granted.append])
    assert (verdict(NEG, SCALE).verdict, granted) == ("passed", [])
    assert verdict(NEG, SCALE.replace("blocks(y.size, 64)", "1 << 14")).verdict == "passed"
    assert granted


def test_a_case_without_a_reference_is_not_run(verdict):
    found = verdict(Case("Neg", 1, {}, (X,)), "assert y.shape == x.shape")
    assert (found.verdict, "no reference" in found.message) == ("not run", True)


@pytest.mark.parametrize("check", ["agreement", "capture"])
def test_what_a_rule_declares_is_no_fault(verdict, device, check):
    fours = "if x.size % 4:\n    raise Decline('no tail')\n" + FOURS
    unaligned = NEG.with_placement(input_offset=1, out_offset=6)
    assert verdict(unaligned, fours, "alignment=16", check, device.name).verdict == "passed"
    assert verdict(MEAN, ATOMIC, "repeats=False", check, device.name).verdict == "passed"


def test_the_order_of_a_sum_may_depend_on_alignment(verdict):
    body = "return SOURCE.launch('add_in_order', 1, 1, x, y, x.size{}, x.alignment < 16)"
    assert verdict(MEAN, body.format("")).verdict == "passed"
    assert verdict(MEAN, body.format(" - 100 * (x.alignment < 16)")).symptom == "wrong values"


def test_a_first_call_that_alone_is_wrong_is_not_put_down_to_alignment(verdict):
    body = "plan.calls = getattr(plan, 'calls', 0) + 1\n" + SCALE.replace("-1", "-1 if plan.calls > 1 else 1")
    assert verdict(NEG, body).symptom == "runs differ"


def test_what_waits_for_the_device_is_not_captured(verdict, device):
    reading = SCALE.replace("x, y,", "x.read(), y,")
    for case, body, reason in (
        (NEG, reading, "reads the values of X"),
        (NON_ZERO, COUNTED.format(4), "data"),
    ):
        assert verdict(case, body, device=device.name).verdict == "passed"
        found = verdict(case, body, check="capture", device=device.name)
        assert (found.verdict, reason in found.message) == ("not run", True)
