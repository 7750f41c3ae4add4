"""The operators that we have no kernels for, from both sides: plain implementations pass, wrong ones fail."""

import numpy as np
import pytest

from kernelproof.core.case import Case
from kernelproof.core.outcomes import Output
from kernelproof.core.trial import Trial
from kernelproof.judge.judge import Judge
from kernelproof.judge.solved import SolvedTrial
from kernelproof.operators import elementwise
from kernelproof.references import Invalid, expect, output_spec

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
NAN, INF = np.nan, np.inf


def verdict(case, *arrays):
    output = Output(tuple(map(np.asarray, arrays)))
    return Judge(None, ours=False).assess(SolvedTrial(Trial("agreement", case)), output).verdict


def test_saturation_is_disputed():
    large = Case("Add", 14, {}, (np.int8([100, 1]), np.int8([100, 1])))
    assert [verdict(large, np.int8(got)) for got in ([-56, 2], [127, 2], [-56, 3])] == [
        "passed",
        "disputed",
        "failed",
    ]


@pytest.mark.parametrize(
    ("is_sorted", "values", "indices", "due"),
    [
        (1, [9, 5, 5], [3, 0, 2], "passed"),
        (1, [9, 5, 5], [3, 2, 0], "failed"),
        (1, [5, 9, 5], [2, 3, 0], "failed"),
        (0, [5, 9, 5], [2, 3, 0], "passed"),
        (0, [9, 5, 5], [2, 3, 0], "failed"),
        (0, [5, 9, 5], [0, 3, 0], "failed"),
        (0, [5, 9, 5], [4, 3, 0], "failed"),
        (0, [5, 9, 5], [-3, 3, 0], "failed"),
        (0, [5, 9], [2, 3], "failed"),
    ],
)
def test_top_k_is_judged_as_a_whole(is_sorted, values, indices, due):
    case = Case(
        "TopK", 11, {"sorted": is_sorted}, (np.float32([5, 1, 5, 9, 5]), np.array([3])), outputs=(True, True)
    )
    assert verdict(case, np.float32(values), np.array(indices)) == due


def test_a_nan_frees_only_its_own_row_of_top_k():
    case = Case("TopK", 11, {}, (np.float32([[1, NAN], [3, 4]]), np.array([1])), outputs=(True, True))
    assert verdict(case, np.float32([[7], [4]]), np.array([[9], [1]])) == "passed"
    assert verdict(case, np.float32([[1], [3]]), np.array([[0], [0]])) == "failed"


def test_top_k_orders_integers_that_float64_cannot_tell_apart():
    x = np.array([2**63, 2**63 + 1, 0], np.uint64)
    assert expect("TopK", 11, {}, [x, np.array([2])], output=1).value.tolist() == [1, 0]


def test_add_is_correctly_rounded_with_any_nan_and_the_sign_of_zero():
    tiny = np.finfo(np.float32).smallest_subnormal
    case = Case("Add", 14, {}, (np.float32([-0.0, INF, 1, tiny]), np.float32([-0.0, -INF, 2**-24, tiny])))
    assert verdict(case, np.float32([-0.0, -NAN, 1, 2 * tiny])) == "passed"
    assert verdict(case, np.float32([-0.0, NAN, 1, 0])) == "disputed"
    assert verdict(case, np.float32([0.0, NAN, 1, 2 * tiny])) == "failed"
    assert verdict(case, np.float32([-0.0, NAN, 1 + 2**-23, 2 * tiny])) == "failed"
    assert verdict(case, np.float32([-0.0, INF, 1, 2 * tiny])) == "failed"


def test_a_bound_in_ulps():
    x = np.float32([1, 100, -INF, NAN])
    expectation = elementwise("Exp", (13,), np.exp, ulps=3).solve(13, {}, [x], [True]).expect(0, frozenset())
    near, far = (np.float32(np.e) + n * np.spacing(np.float32(np.e)) for n in (2, 4))
    assert not expectation.wrong(np.float32([near, INF, 0, NAN])).any()
    assert expectation.wrong(np.float32([far, NAN, 1e-30, 1])).all()


def test_a_bound_admits_the_rounded_result_and_cannot_be_negative():
    x = np.float32([2, -3])
    tight = elementwise("Reciprocal", (13,), np.reciprocal, ulps=0).solve(13, {}, [x], [True])
    assert not tight.expect(0, frozenset()).wrong(1 / x).any()
    signed = elementwise("Reciprocal", (13,), np.reciprocal, error=lambda x: x).solve(13, {}, [x], [True])
    with pytest.raises(ValueError, match="negative"):
        signed.expect(0, frozenset())


def test_16_bit_floats_meet_an_attribute_in_float32():
    leaky = elementwise("LeakyRelu", (16,), lambda x, alpha: np.where(x < 0, alpha * x, x), ulps=0.5)
    solution = leaky.solve(16, {"alpha": 0.1}, [np.float16([-3])], [True])
    assert solution.expect(0, frozenset()).value == np.float16(-0.3)


def test_a_bounded_formula_may_have_an_integer_input():
    solution = elementwise("Pow", (15,), np.power, ulps=16).solve(
        15, {}, [np.float32([1e-20]), np.array([2])], [True]
    )
    assert [ruling.name for ruling in solution.defensible(0, np.float32([0]))] == ["subnormal results"]


def test_chosen_elements_of_a_broadcast_too_large_to_hold():
    column, row = np.arange(2**20)[:, None] << 20, np.arange(2**20)
    assert output_spec("Add", 14, {}, [column, row])[0] == (2**20, 2**20)
    assert expect("Add", 14, {}, [column, row], at=np.array([5, 2**39 + 7])).value.tolist() == [5, 2**39 + 7]


def test_non_zero_and_equal_on_zeros_and_nan():
    assert expect("NonZero", 13, {}, [np.float32([[0, NAN], [-0.0, 1e-45]])]).value.tolist() == [
        [0, 1],
        [1, 1],
    ]
    assert [output_spec("NonZero", 13, {}, [np.float32(x)])[0] for x in (0, 1)] == [(0, 0), (0, 1)]
    assert expect("Equal", 13, {}, [np.float32([0, NAN]), np.float32([-0.0, NAN])]).value.tolist() == [
        True,
        False,
    ]


def test_split_counts_its_outputs():
    parts = [
        expect("Split", 18, {"num_outputs": 3}, [np.arange(7)], output=n, outputs=3).value for n in range(3)
    ]
    assert [part.tolist() for part in parts] == [[0, 1, 2], [3, 4, 5], [6]]
    with pytest.raises(Invalid, match="there are 2 outputs"):
        expect("Split", 18, {"num_outputs": 3}, [np.arange(7)], outputs=2)
