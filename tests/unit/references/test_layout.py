"""Values worked out from ONNX's text, where neither its official cases nor onnxruntime reach."""

import ml_dtypes
import numpy as np
import pytest

from kernelproof.core.case import Case
from kernelproof.core.outcomes import Output
from kernelproof.core.trial import Trial
from kernelproof.judge.judge import Judge
from kernelproof.judge.solved import SolvedTrial
from kernelproof.references import Invalid, Undefined, defensible, expect, house_rulings

ROW = np.float32([1, 2, 3])
WORDS = np.array([["a", "b"], ["c", "d"]], object)


def lists(*values):
    return [np.int64(one) for one in values]


def scalars(dtype, *values):
    return [np.array(value, dtype) for value in values]


@pytest.mark.parametrize(
    ("op", "opset", "attributes", "inputs", "value", "ruling"),
    [
        ("Slice", 13, {}, [ROW, *lists([-9], [-9], [0], [-1])], [1], None),
        ("Slice", 13, {}, [WORDS, *lists([1], [2])], [["c", "d"]], "fewer starts than axes"),
        ("Squeeze", 13, {}, [ROW[None], *lists([])], [[1, 2, 3]], None),
        ("Unsqueeze", 13, {}, [ROW, np.array(-1)], [[1], [2], [3]], "one element for a scalar"),
        ("Trilu", 14, {}, [WORDS], [["a", "b"], ["", "d"]], "zero string"),
        ("CenterCropPad", 18, {}, [WORDS[0], *lists([5])], ["", "a", "b", "", ""], "zero string"),
        ("Range", 11, {}, lists([1], [4], [2]), [1, 3], "one element for a scalar"),
        ("Range", 11, {}, scalars(np.int16, -30000, 30001, 30000), [-30000, 0, 30000], None),
        ("Range", 11, {}, lists(2**53 + 1, 2**53 + 3, 1), [2**53 + 1, 2**53 + 2], None),
        ("Constant", 13, {"value_strings": ["é", ""]}, [], ["é", ""], None),
        ("Constant", 13, {"value_float": 0.1}, [], float(np.float32(0.1)), None),
        (
            "Col2Im",
            18,
            {"dilations": [1, 1, 2]},
            [np.bool_([[[1], [1], [0], [1]]]), *lists([1, 2, 3], [1, 2, 2])],
            [[[[[True, False, True], [False, False, True]]]]],
            None,
        ),
    ],
)
def test_the_value_and_its_ruling(op, opset, attributes, inputs, value, ruling):
    inputs = list(map(np.asarray, inputs))
    assert expect(op, opset, attributes, inputs).value.tolist() == value
    assert [one.name for one in house_rulings(op, opset, attributes, inputs)] == [ruling] * bool(ruling)


@pytest.mark.parametrize(
    ("op", "opset", "inputs"),
    [
        ("Slice", 11, [ROW, *lists([-9], [-9], [0], [-1])]),
        ("Slice", 10, [ROW, *lists([2], [2**63 - 1], [0], [-1])]),
        ("Range", 11, scalars(np.float32, 0, 0.3, 0.1)),
        ("Range", 11, scalars(np.float32, 0, np.inf, 1)),
        ("Col2Im", 18, [np.ones((1, 2, 2), bool), *lists([1, 3], [1, 2])]),
        ("Dropout", 13, [ROW, None, np.array(True)]),
        ("Dropout", 22, [ROW.astype(ml_dtypes.float8_e5m2), None, np.array(True)]),
    ],
)
def test_what_the_text_leaves_open_has_no_result(op, opset, inputs):
    with pytest.raises(Undefined):
        expect(op, opset, {}, inputs)


def test_a_length_that_nothing_decides_is_invalid_by_our_ruling():
    with pytest.raises(Invalid) as raised:
        expect("Reshape", 14, {}, [np.ones((0, 3)), *lists([0, -1])])
    assert raised.value.house


def test_a_range_that_adds_up_its_steps_is_disputed():
    inputs = scalars(np.float32, 0, 99.95, 0.1)
    added_up = np.cumsum(np.float32([0, *[0.1] * 999]))
    assert defensible("Range", 11, {}, inputs, added_up) == "running sum"
    assert defensible("Range", 11, {}, inputs, added_up * np.float32(1.001)) is None


def test_a_16_bit_range_is_rounded_once():
    value = expect("Range", 27, {}, scalars(np.float16, 2048, 2054, 1)).value
    assert value.tolist() == [2048, 2048, 2050, 2052, 2052, 2052]


@pytest.mark.parametrize("outputs", [(True,), (True, True)])
@pytest.mark.parametrize(
    ("every", "verdict"), [(4, "passed"), (2, "failed"), (1, "failed"), (4000, "failed")]
)
def test_dropout_has_to_drop_about_its_ratio(outputs, every, verdict):
    data, kept = np.full(4000, 3, np.float32), np.arange(4000) % every > 0
    case = Case("Dropout", 22, {}, (data, np.array(0.25), np.array(True)), outputs=outputs)
    got = Output((np.float32(4 * kept), kept)[: len(outputs)])
    assert Judge(None, ours=False).assess(SolvedTrial(Trial("agreement", case)), got).verdict == verdict


@pytest.mark.parametrize(
    ("op", "attributes", "inputs"),
    [
        ("Transpose", {"perm": [1, 2, 0, 3]}, []),
        ("SpaceToDepth", {"blocksize": 2}, []),
        ("Tile", {}, lists([1, 2, 1, 3])),
        ("CenterCropPad", {"axes": [2, 3]}, lists([7, 3])),
        ("ReverseSequence", {}, lists([2, 0, 1])),
    ],
)
def test_a_sample_is_part_of_the_whole(op, attributes, inputs):
    inputs = [np.arange(144, dtype=np.float32).reshape(2, 3, 4, 6), *inputs]
    whole = expect(op, 18, attributes, inputs).value.ravel()
    at = np.arange(0, whole.size, 5)
    assert expect(op, 18, attributes, inputs, at).value.tolist() == whole[at].tolist()
