import ml_dtypes
import numpy as np
import pytest
from onnx import defs

from kernelproof.references import Invalid, Undefined, expect, output_spec
from kernelproof.references.families import REFERENCES


def i64(*values):
    return np.array(values, np.int64)


def f32(*shape):
    return np.zeros(shape, np.float32)


FOUR, BIG = np.array(4), 2**63 - 1
IMAGE, GRID = f32(1, 1, 2, 2), f32(1, 1, 1, 2)

INVALID_IN_ONNX = [
    ("ConstantOfShape", 8, {}, [i64(1)], "exists from opset 9"),
    ("ConstantOfShape", 9, {}, [], "input is required"),
    ("ConstantOfShape", 9, {}, [i64(1), i64(1)], "at most 1 inputs"),
    ("ConstantOfShape", 9, {}, [i64(-2, -3)], "negative length"),
    ("ConstantOfShape", 9, {}, [FOUR], "rank 1"),
    ("ConstantOfShape", 9, {}, [np.ones(1, np.int32)], "cannot be int32"),
    ("ConstantOfShape", 9, {}, [i64(2**32, 2**32)], "overflows"),
    ("ConstantOfShape", 9, {"value": f32(2)}, [i64(1)], "one element"),
    ("ConstantOfShape", 9, {"value": 1.0}, [i64(1)], "TENSOR"),
    ("ConstantOfShape", 9, {"value": np.zeros(1, np.complex64)}, [i64(1)], "complex64"),
    ("ConstantOfShape", 9, {"fill": 1}, [i64(1)], "no attribute 'fill'"),
    ("Pad", 1, {}, [f32(2)], "paddings is required"),
    ("Pad", 2, {"pads": [1.0, 1.0]}, [f32(2)], "INTS"),
    ("Pad", 2, {"pads": [1, 1], "value": 1}, [f32(2)], "FLOAT"),
    ("Pad", 19, {}, [f32(2), None], "pads is required"),
    ("Pad", 19, {}, [f32(2), i64(1)], "2 elements"),
    ("Pad", 19, {}, [f32(2), i64(1, 1).reshape(1, 2)], "rank 1"),
    ("Pad", 19, {}, [f32(2), i64(-2, -1)], "negative length"),
    ("Pad", 19, {}, [f32(2), i64(BIG, BIG)], "overflows"),
    ("Pad", 19, {}, [f32(2), i64(1, 1), np.array(0.0)], "must be float32"),
    ("Pad", 19, {}, [f32(2), i64(1, 1), f32(2)], "scalar"),
    ("Pad", 19, {}, [f32(2), i64(1, 1), None, i64(1)], "must lie in"),
    ("Pad", 19, {"mode": "mirror"}, [f32(2), i64(1, 1)], "mode must be"),
    ("Pad", 19, {"mode": "edge"}, [f32(2), i64(-2, 1)], "nothing left"),
    ("Pad", 19, {"mode": "wrap"}, [f32(0), i64(0, 1)], "nothing left"),
    ("OneHot", 11, {}, [i64(0), np.array(-1), f32(2)], "depth"),
    ("OneHot", 11, {}, [i64(0), np.array(np.nan), f32(2)], "depth"),
    ("OneHot", 11, {}, [i64(0), np.array(1e30), f32(2)], "overflows"),
    ("OneHot", 11, {}, [i64(0), i64(1, 2), f32(2)], "depth"),
    ("OneHot", 11, {}, [i64(0), FOUR, f32(3)], "values"),
    ("OneHot", 11, {}, [np.zeros(1, bool), FOUR, f32(2)], "cannot be bool"),
    ("OneHot", 11, {"axis": 2}, [i64(0), FOUR, f32(2)], "axis 2"),
    ("OneHot", 11, {"axis": -3}, [i64(0), FOUR, f32(2)], "axis -3"),
    ("HannWindow", 17, {}, [np.array(-1)], "negative"),
    ("HannWindow", 17, {}, [i64(4, 4)], "scalar"),
    ("HannWindow", 17, {"alpha": 0.5}, [FOUR], "no attribute"),
    ("HannWindow", 17, {"periodic": "yes"}, [FOUR], "INT"),
    ("HannWindow", 17, {"output_datatype": 9}, [FOUR], "cannot be bool"),
    ("HannWindow", 17, {"output_datatype": 0}, [FOUR], "not an ONNX data type"),
    ("HannWindow", 17, {"output_datatype": 999}, [FOUR], "not an ONNX data type"),
    ("GridSample", 20, {}, [f32(1, 1), f32(1, 0)], "spatial axis"),
    ("GridSample", 20, {}, [IMAGE, f32(1, 1, 2)], "rank 4"),
    ("GridSample", 20, {}, [IMAGE, f32(2, 1, 1, 2)], "batch"),
    ("GridSample", 20, {}, [IMAGE, f32(1, 1, 1, 3)], "2 coordinates"),
    ("GridSample", 20, {}, [IMAGE, GRID.astype(np.int32)], "cannot be int32"),
    ("GridSample", 20, {"padding_mode": "wrap"}, [IMAGE, GRID], "padding_mode"),
]
INVALID_BY_RULING = [
    ("ConstantOfShape", 9, {"value": np.zeros(1, ml_dtypes.bfloat16)}, [i64(1)], "bfloat16"),
    ("ConstantOfShape", 9, {}, [i64(0, 2**62, 2**62)], "overflows"),
    ("Pad", 19, {}, [f32(2), i64(1, 1, 1, 1), None, i64(0, -1)], "twice"),
    ("Pad", 18, {"mode": "wrap"}, [f32(2), i64(1, 1)], "mode must be"),
    ("Pad", 13, {}, [f32(2), i64(1, 1), None, i64(0)], "at most 3"),
    ("Pad", 11, {"pads": [1, 1]}, [f32(2), i64(1, 1)], "no attribute"),
    ("Pad", 11, {}, [np.zeros(2, bool), i64(1, 1)], "cannot be bool"),
    ("HannWindow", 17, {"periodic": 2}, [FOUR], "0 or 1"),
    ("HannWindow", 17, {}, [i64(4)], "scalar"),
    ("GridSample", 20, {"mode": "bilinear"}, [IMAGE, GRID], "mode must be"),
    ("GridSample", 16, {"mode": "cubic"}, [IMAGE, GRID], "mode must be"),
    ("GridSample", 16, {}, [f32(1, 1, 2), f32(1, 1, 1)], "rank 4"),
    ("GridSample", 20, {"align_corners": -1}, [IMAGE, GRID], "0 or 1"),
    ("GridSample", 20, {}, [f32(1, 1, 0, 2), GRID], "empty spatial"),
]


@pytest.mark.parametrize(
    ("case", "house"),
    [(case, False) for case in INVALID_IN_ONNX] + [(case, True) for case in INVALID_BY_RULING],
)
def test_invalid_calls_name_their_cause(case, house):
    *call, cause = case
    for ask in (output_spec, expect):
        with pytest.raises(Invalid, match=cause) as raised:
            ask(*call)
        assert raised.value.house is house
        assert call[0] in str(raised.value)


@pytest.mark.parametrize(
    "call",
    [
        ("Bernoulli", 15, {}, [IMAGE]),
        ("HannWindow", defs.onnx_opset_version() + 1, {}, [FOUR]),
        ("GridSample", 20, {}, [IMAGE.astype(bool), GRID]),
        (
            "GridSample",
            20,
            {"mode": "cubic", "padding_mode": "border"},
            [np.full((1, 1, 1, 1), "a", object), GRID],
        ),
        ("GridSample", 20, {"mode": "nearest"}, [np.full((1, 1, 1, 1), "a", object), GRID]),
        ("ConstantOfShape", 9, {}, [np.ones(65, np.int64)]),
    ],
)
def test_calls_without_a_known_result(call):
    with pytest.raises(Undefined):
        expect(*call)


def test_a_newer_version_is_not_judged_by_older_rules(monkeypatch):
    monkeypatch.setitem(vars(REFERENCES["OneHot"]), "versions", (9,))
    with pytest.raises(Undefined, match="OneHot-11 is newer"):
        expect("OneHot", 12, {}, [i64(0), FOUR, f32(2)])


def test_a_huge_output_has_a_spec():
    assert output_spec("ConstantOfShape", 9, {}, [i64(2**20, 2**30)]) == ((2**20, 2**30), np.float32)


def test_indices_outside_the_output_are_refused():
    with pytest.raises(IndexError, match="4 elements"):
        expect("HannWindow", 17, {}, [FOUR], at=i64(4))


def test_an_output_of_another_type_is_not_compared():
    with pytest.raises(ValueError, match="cannot compare"):
        expect("ConstantOfShape", 9, {}, [i64(2)]).wrong(np.zeros(2, np.int32))
