"""Values worked by hand, for what neither ONNX's cases nor onnxruntime show."""

import numpy as np
import pytest
from proofs import assess

from kernelproof.core.case import Case
from kernelproof.core.outcomes import Output
from kernelproof.references import Invalid, Undefined, expect

NAN, INF = np.nan, np.inf


def verdicts(case, *outputs):
    return [assess(case, Output((np.array(one, case.inputs[0].dtype),))).verdict for one in outputs]


def test_zeros_for_a_row_of_minus_infinity_are_disputed():
    case = Case("Softmax", 13, {}, (np.float32([[-INF, -INF], [-INF, 5]]),))
    got = [[NAN, NAN], [0, 1]], [[0, 0], [0, 1]], [[0, 0], [NAN, NAN]]
    assert verdicts(case, *got) == ["passed", "disputed", "failed"]


def test_a_row_masked_with_the_lowest_number_is_uniform():
    case = Case("Softmax", 13, {}, (np.full(4, np.finfo(np.float32).min),))
    assert verdicts(case, [0.25] * 4, [0.25001] * 4, [0] * 4) == ["passed", "failed", "failed"]


def test_masking_keeps_the_bound_of_a_long_row_narrow():
    x = np.float32([*[-1e4] * 100_000, 0, 0])
    assert expect("Softmax", 13, {}, [x]).high[-1] < 0.50001


def test_stash_type_sets_the_precision_of_the_first_stage():
    x, in_float32 = np.float64([1, 1 + 2**-30]), [0, 0]
    inputs = x.reshape(1, 1, 2), np.ones(1), np.zeros(1)
    for stash, due in ((1, "passed"), (11, "failed")):
        case = Case("GroupNormalization", 21, {"num_groups": 1, "stash_type": stash}, inputs)
        assert verdicts(case, [[in_float32]]) == [due]


def test_a_scale_is_for_each_group_before_version_21():
    inputs = [np.float32([[0, 2, 0, 2]]), np.float32([1, 10]), np.float32([0, 5])]
    attributes = {"num_groups": 2, "epsilon": 0.0}
    assert expect("GroupNormalization", 18, attributes, inputs).value.tolist() == [[-1, 1, -5, 15]]
    with pytest.raises(Invalid, match=r"scale must have the shape \[4\]"):
        expect("GroupNormalization", 21, attributes, inputs)


def test_rms_normalization_gives_the_type_of_its_scale():
    value = expect("RMSNormalization", 23, {"epsilon": 0.0}, [np.float32([1, 7]), np.float16([5])]).value
    assert (value.dtype, value.tolist()) == (np.float16, [1, 7])


def test_training_blends_in_the_variance_of_the_population():
    inputs = [np.float32([0, 4]), *np.float32([[1], [0], [10], [8]])]
    attributes = {"training_mode": 1, "momentum": 0.75}
    running = [expect("BatchNormalization", 15, attributes, inputs, output=n, outputs=3) for n in (1, 2)]
    assert [one.value.tolist() for one in running] == [[8], [7]]
    with pytest.raises(Undefined):
        expect("BatchNormalization", 9, {}, inputs, outputs=5)
