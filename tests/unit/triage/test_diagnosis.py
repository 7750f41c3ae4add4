"""What a wrong output says of its cause."""

import numpy as np
import pytest

from kernelproof import references
from kernelproof.core.case import Case
from kernelproof.core.outcomes import Output
from kernelproof.core.trial import Trial
from kernelproof.judge.clues import place_clues, sentences
from kernelproof.judge.judge import Judge
from kernelproof.judge.solved import SolvedTrial
from kernelproof.targets.base import Target, TargetInfo

SIGNALLING = np.array([0x7C01], "u2").view("f2")


class Spoiled(Target):
    """Right, but for what it does to its inputs and to its output."""

    def __init__(self, output=lambda array: array, inputs=lambda array: array):
        self.output, self.inputs = output, inputs

    def info(self):
        return TargetInfo("external")

    @np.errstate(all="ignore")
    def run(self, call):
        case = call.case
        right = references.expect(case.op, case.opset, case.attributes, list(map(self.inputs, case.inputs)))
        return Output((self.output(right.value.copy()),))


def finding(case, ours=False, **spoilers):
    found = Judge(Spoiled(**spoilers), ours)(SolvedTrial(Trial("agreement", case)))
    assert found.verdict == "failed"
    return found


def pad(values, dtype=None):
    return Case("Pad", 19, {"mode": "edge"}, (np.array(values, dtype), np.array([1, 0])))


def through(dtype):
    return lambda array: array.astype(dtype).astype(array.dtype)


@pytest.mark.parametrize(
    ("case", "spoil", "cause"),
    [
        (pad([-0.0, 2], "f4"), lambda y: y + 0, "sign of zero"),
        (pad([complex(1, -0.0)], "c8"), lambda y: y + 0, "sign of zero"),
        (pad(SIGNALLING), lambda y: np.where(np.isnan(y), np.nan, y), "NaN payload"),
        (pad([1e-45, 0.1], "f4"), lambda y: np.where(y < 1e-38, 0, y), "subnormals"),
        (pad([2**40 + 5, 1]), through("i4"), "32-bit integers"),
        (pad([2**63 + 5], "u8"), lambda y: y.clip(0, 2**31 - 1), "32-bit integers"),
        (pad([0.1, 1e300]), through("f4"), "float32"),
        (pad([2**24 + 1], "i4"), through("f4"), "float32"),
        (pad([2**53 + 1]), through("f8"), "float64"),
        (pad([0.1], "f4"), through("f2"), "float16"),
    ],
)
def test_the_cause_is_named(case, spoil, cause):
    assert finding(case, output=spoil).causes[0] == cause


def test_arithmetic_in_a_narrower_type_is_named():
    window = Case("HannWindow", 17, {"output_datatype": 11}, (np.array(50),))
    in_float32 = 0.5 - 0.5 * np.cos(np.arange(50, dtype="f4") * np.float32(np.pi / 25))
    assert finding(window, ours=True, output=lambda _: in_float32.astype("f8")).causes == ("float32",)


def test_an_input_that_is_cut_is_named():
    case = Case("OneHot", 11, {}, (np.array([2**32 + 1]), np.array(3), np.array([0, 1], "f4")))
    cut = finding(case, inputs=lambda array: through("i4")(array) if array.dtype == "i8" else array)
    assert cut.causes == ("32-bit integers",)


@pytest.mark.parametrize("last", [np.float32(-0.0), np.float32(1e-45), np.int64(2**40)])
def test_a_cause_that_fits_by_chance_is_withdrawn(last):
    assert (
        finding(pad([1, last], last.dtype), output=lambda y: np.append(y[:-1], 0).astype(y.dtype)).causes
        == ()
    )


def test_an_unsigned_input_that_is_read_as_signed_is_named():
    case = Case("GridSample", 20, {}, (np.array([[[2**32 - 8, 0]]], "u4"), np.zeros((1, 1, 1), "f4")))
    signed = {"inputs": lambda a: a.view("i4") if a.dtype == "u4" else a, "output": lambda y: y.view("u4")}
    assert finding(case, **signed).causes == ("32-bit integers",)


@pytest.mark.parametrize("negative", [-5, -500])
def test_a_lost_sign_is_not_taken_for_a_cut(negative):
    assert finding(pad([negative, 3]), output=abs).causes == ()
    assert finding(pad([negative, 3]), output=through("u4")).causes == ("32-bit integers",)


def test_the_control_keeps_elements_apart():
    case = Case("OneHot", 11, {}, (np.array([0]), np.array(1), np.array([1, -(2**63)])))
    assert finding(case, inputs=lambda array: array + 1 if array.shape == (1,) else array).causes == ()


def test_a_neighbour_is_not_taken_for_a_rounded_value():
    assert finding(pad([128], "f4"), output=lambda y: y - 1).causes == ()
    nearest = Case(
        "GridSample", 20, {"mode": "nearest"}, (np.full((1, 1, 1), 128, "f4"), np.zeros((1, 1, 1), "f4"))
    )
    assert finding(nearest, output=lambda y: y - 1).causes == ()


def test_a_cause_does_not_cover_for_another_fault():
    assert finding(pad([-0.0, 2], "f4"), output=lambda y: (y + 0) * 2).causes == ()


@pytest.mark.parametrize(
    ("spoil", "sentence"),
    [
        (lambda y: y[::-1], "The right values stand in the wrong places."),
        (lambda y: -y, "The wrong elements have the opposite sign."),
        (lambda y: y * np.nan, "NaN stands where a number is due."),
        (lambda y: y[:0], "The output is empty."),
        (lambda y: y[1:], "An axis is one too short."),
        (lambda y: y * np.float32(1.001), "The values are close, but beyond the bound."),
    ],
)
def test_the_wrong_elements_are_described(spoil, sentence):
    clues = finding(pad([1, 2, 3], "f4"), output=spoil).clues
    assert sentences(clues, [clues]) == [sentence]


@pytest.mark.parametrize(
    ("wrong_from_and_size", "said"),
    [
        ([(0, 3), (96, 99), (40, 41)], ["Only the last 3 elements are wrong."]),
        ([(0, 3), (0, 2)], []),
        ([(96, 99), (10, 99)], []),
        ([(256, 257), (256, 2000)], ["The output is right up to element 256."]),
    ],
)
def test_a_place_is_named_only_if_every_failure_has_it(wrong_from_and_size, said):
    every = [place_clues(np.arange(size) >= start) for start, size in wrong_from_and_size]
    assert sentences(every[0], every) == said


def test_a_fault_of_negative_indices_is_not_put_down_to_a_large_value_beside_them():
    case = Case("OneHot", 9, {}, (np.array([-1]), np.array(1), np.array([-(2**63), 1])))
    assert finding(case, inputs=lambda array: np.where(array == -1, 0, array)).causes == ()
