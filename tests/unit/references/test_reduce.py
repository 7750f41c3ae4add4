"""Values worked by hand, for what neither ONNX's cases nor onnxruntime show."""

import numpy as np
import pytest
from proofs import assess

from kernelproof.core.case import Case
from kernelproof.core.outcomes import Output
from kernelproof.references import Invalid, expect

NAN, INF = np.nan, np.inf


def verdicts(case, *outputs, dtype=None):
    arrays = (np.array(output, dtype or case.inputs[0].dtype) for output in outputs)
    return [assess(case, Output((array,))).verdict for array in arrays]


def of_all(op, data):
    return Case(op, 18, {"keepdims": 0}, (data,))


def test_a_sum_of_whole_numbers_is_exact_at_any_length():
    assert verdicts(of_all("ReduceSum", np.ones(100_000, np.float32)), 100_000, 99_999) == [
        "passed",
        "failed",
    ]


def test_16_bit_accumulation_is_disputed():
    assert verdicts(of_all("ReduceSum", np.ones(3000, np.float16)), 3000, 2048) == ["passed", "disputed"]


def test_a_sum_that_may_overflow_is_still_graded():
    case = of_all("ReduceSum", np.float32([3e38, 3e38, -3e38]))
    assert verdicts(case, 3e38, INF, 1e38) == ["passed", "passed", "failed"]


def test_a_product_of_powers_of_two_is_exact_at_any_length():
    case = of_all("ReduceProd", np.float32([3, 2, *[-1] * 1001]))
    assert verdicts(case, -6, -6.000001) == ["passed", "failed"]


def test_an_integer_mean_may_round_either_way():
    case = of_all("ReduceMean", np.int64([-(2**60), -1]))
    assert verdicts(case, *(-(2**59) - n for n in (-1, 0, 1, 2))) == ["failed", "passed", "passed", "failed"]
    assert verdicts(of_all("ReduceMean", np.uint64([2**64 - 1] * 2)), 2**64 - 1, 2**63 - 1) == [
        "passed",
        "disputed",
    ]


def test_integer_magnitudes_wrap():
    assert verdicts(of_all("ReduceL1", np.int32([-(2**31)])), -(2**31), 2**31 - 1) == ["passed", "disputed"]
    assert verdicts(of_all("ReduceSumSquare", np.uint32([2**16, 3])), 9, 2**32 - 1) == ["passed", "disputed"]


def test_a_float64_norm_from_a_float32_root_is_disputed():
    case = of_all("ReduceL2", np.ones(2))
    assert verdicts(case, 2**0.5, np.float32(2**0.5), 1.414) == ["passed", "disputed", "failed"]


@pytest.mark.parametrize(
    ("op", "dtype", "due"),
    [
        ("ReduceMax", np.int8, -128),
        ("ReduceMin", np.uint64, 2**64 - 1),
        ("ReduceMin", np.bool_, True),
        ("ReduceProd", np.int32, 1),
        ("ReduceLogSumExp", np.float16, -INF),
    ],
)
def test_an_empty_reduction(op, dtype, due):
    assert expect(op, 20, {}, [np.zeros(0, dtype)]).value.tolist() == [due]


def test_log_sum_exp_at_the_ends():
    x = np.float32([[-INF, -INF], [INF, 1], [NAN, INF], [-INF, 3e38]])
    expectation = expect("ReduceLogSumExp", 13, {"axes": [1], "keepdims": 0}, [x])
    assert not expectation.wrong(np.float32([-INF, INF, NAN, 3e38])).any()
    assert expectation.wrong(np.float32([NAN, NAN, INF, INF])).all()


def test_a_nan_frees_only_its_own_row_and_a_flushed_subnormal_is_disputed():
    case = Case("ArgMax", 13, {"axis": 1, "keepdims": 0}, (np.float32([[NAN, 1], [1, 2], [0, 1e-45]]),))
    got = [7, 1, 1], [0, 1, 0], [0, 0, 1]
    assert verdicts(case, *got, dtype=np.int64) == ["passed", "disputed", "failed"]


def test_only_version_11_forbids_an_empty_input_in_words():
    for opset, house in ((11, False), (13, True)):
        with pytest.raises(Invalid) as raised:
            expect("ArgMin", opset, {}, [np.zeros((0, 2), np.float32)])
        assert raised.value.house == house
