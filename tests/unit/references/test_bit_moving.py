import itertools
from dataclasses import dataclass

import ml_dtypes
import numpy as np
import pytest
from onnx import TensorProto, defs, helper

from kernelproof.references import defensible, expect, house_rulings

SIGNALLING_NAN = np.array([0x7FA00001], np.uint32).view(np.float32)


@dataclass
class Numbered:
    """A tensor too large to exist, whose elements are their own positions."""

    shape: tuple
    dtype = np.dtype(np.int64)

    def take(self, indices):
        return indices.copy()


def pad(data, pads, mode="constant", *more):
    return "Pad", 21, {"mode": mode}, [np.asarray(data), np.array(pads, np.int64), *more]


def one_hot(indices, depth, opset=11, **attributes):
    return "OneHot", opset, attributes, [indices, np.asarray(depth), np.array([0, 1], np.int8)]


def names(call):
    return [ruling.name for ruling in house_rulings(*call)]


def schema_dtypes(op):
    types = defs.get_schema(op).outputs[0].types
    return [
        helper.tensor_dtype_to_np_dtype(getattr(TensorProto, text[7:-1].upper())) for text in sorted(types)
    ]


def two_values(dtype):
    if dtype == np.dtype(object):
        return np.array(["off", "on"], object)
    return np.repeat(np.array([0, 1], np.uint8), dtype.itemsize).view(dtype)


@pytest.mark.parametrize("mode", ["constant", "reflect", "edge", "wrap"])
def test_pad_is_a_crop_and_then_numpy_pad(mode):
    rng = np.random.default_rng(0)
    for _ in range(300):
        shape = rng.integers(1, 5, rng.integers(1, 4))
        data = rng.integers(1, 99, shape)
        begin = rng.integers(1 - shape, 10)
        end = rng.integers(1 - shape - np.minimum(begin, 0), 10)
        cropped = data[
            tuple(slice(max(-b, 0), s + min(e, 0)) for b, e, s in zip(begin, end, shape, strict=True))
        ]
        due = np.pad(cropped, np.maximum([begin, end], 0).T, mode)
        call = pad(data, [*begin, *end], mode)
        np.testing.assert_array_equal(expect(*call).value, due, strict=True)
        at = rng.integers(0, due.size, 5)
        np.testing.assert_array_equal(expect(*call, at=at).value, due.take(at), strict=True)


@pytest.mark.parametrize(
    ("call", "due"),
    [
        (pad([0, 1, 2, 3], [-1, 2], "wrap"), [1, 2, 3, 1, 2]),
        (pad([1, 2, 3], [-5, 4], "constant", np.array(7)), [7, 7]),
        (pad([1, 2, 3], [-(2**63), 2**63 - 1], "constant", np.array([7])), [7, 7]),
        (pad([1, 2, 3], [2**63 - 1, -(2**63)], "constant", np.array(7)), [7, 7]),
        (pad(np.zeros(0, int), [1, 0], "constant", np.array(7)), [7]),
        (pad([1, 2], [-1, -1], "reflect"), []),
        (pad(5, [], "edge"), 5),
        (pad([[1], [2]], [1, 0], "constant", None, np.array([-1], np.int32)), [[0, 1], [0, 2]]),
        (pad(np.array(["a"], object), [1, 0]), ["", "a"]),
        (("Pad", 1, {"paddings": [0, 1], "value": 0.1}, [np.ones(1)]), [1, float(np.float32(0.1))]),
        (("Pad", 2, {"pads": [1, 0], "value": 1e9}, [np.ones(1, np.float16)]), [np.inf, 1]),
        (one_hot(np.array([-1, 1]), 2, opset=9), [[0, 0], [0, 1]]),
        (one_hot(np.array([-1, -2, -3, 2**32]), 2), [[0, 1], [1, 0], [0, 0], [0, 0]]),
        (one_hot(np.array([-0.9, 1.9, -1.5], np.float16), 2.9), [[1, 0], [0, 1], [0, 1]]),
        (one_hot(np.array([np.nan, np.inf, -1e30, 2.0**63]), [1]), [[0]] * 4),
        (one_hot(np.array([2**64 - 1, 1], np.uint64), 2), [[0, 0], [0, 1]]),
        (one_hot(np.array([-128], np.int8), 200), [[int(i == 72) for i in range(200)]]),
        (one_hot(np.array(1), 3), [0, 1, 0]),
        (one_hot(np.array([0]), 0), [[]]),
        (("ConstantOfShape", 9, {}, [np.zeros(0, np.int64)]), 0.0),
        (("ConstantOfShape", 9, {"value": np.array([[3]])}, [np.array([1, 2])]), [[3, 3]]),
    ],
)
def test_corner_cases(call, due):
    expectation = expect(*call)
    assert isinstance(expectation.value, np.ndarray)
    assert expectation.value.tolist() == due
    assert expectation.wrong(expectation.value).tolist() == np.zeros(np.shape(due), bool).tolist()


@pytest.mark.parametrize("axis", range(-4, 4))
def test_one_hot_picks_rows_of_the_identity(axis):
    indices = np.random.default_rng(0).integers(-5, 5, (2, 3, 4))
    due = np.moveaxis(np.eye(5, dtype=np.int8)[indices], -1, axis)
    call = one_hot(indices, 5, axis=axis)
    np.testing.assert_array_equal(expect(*call).value, due, strict=True)
    np.testing.assert_array_equal(expect(*call, at=np.arange(due.size)).value, due.ravel())


@pytest.mark.parametrize("op", ["ConstantOfShape", "Pad", "OneHot"])
def test_every_dtype_keeps_its_bits(op):
    for dtype in schema_dtypes(op):
        both = two_values(dtype)
        attributes, inputs, due = {
            "ConstantOfShape": ({"value": both[1:]}, [np.array([2])], both[[1, 1]]),
            "Pad": ({}, [both[:1], np.array([0, 1]), both[1:].reshape(())], both),
            "OneHot": ({}, [np.array(1), np.array(2), both], both),
        }[op]
        expectation = expect(op, defs.onnx_opset_version(), attributes, inputs)
        assert expectation.wrong(due).tolist() == [False, False], dtype
        assert expectation.wrong(np.concatenate([due[:1], both[:1]])).tolist() == [False, True], dtype
        assert (expectation.low, expectation.graded, expectation.share(due)) == (None, None, None)


def test_nan_payloads_and_the_sign_of_zero_count():
    expectation = expect(*pad(np.array([-0.0], np.float32), [1, 0], "constant", SIGNALLING_NAN))
    assert expectation.value.view(np.uint32).tolist() == [0x7FA00001, 0x80000000]
    assert expectation.wrong(np.array([np.nan, 0.0], np.float32)).all()


def test_an_imaginary_part_counts():
    assert expect(*pad([1 + 2j], [0, 0])).wrong(np.array([1 + 3j])).all()


def test_large_tensors_are_sampled():
    wrapped = "Pad", 19, {"mode": "wrap"}, [Numbered((2**20, 2**20)), np.array([0, 1, 0, 0])]
    last_row = (2**20 - 1) * (2**20 + 1)
    assert expect(*wrapped, at=np.array([0, last_row + 1])).value.tolist() == [2**20 - 1, 2**40 - 2**20]
    diagonal = 2**30 * (2**31 + 1)
    at = np.array([diagonal, diagonal + 1])
    assert expect(*one_hot(Numbered((2**31,)), 2**31), at=at).value.tolist() == [1, 0]
    assert expect("ConstantOfShape", 9, {}, [np.array([2**40])], at=np.array([2**39])).value.tolist() == [0]


def test_rulings_are_named():
    assert names(pad([1, 2, 3], [2, 2], "reflect")) == []
    assert names(pad([1, 2, 3], [2, -1], "reflect")) == ["wide reflect"]
    assert names(pad(1, [])) == names(one_hot(np.array(0), 1)) == ["rank 0"]
    assert names(pad([1], [0, -1])) == names(one_hot(np.array([0]), 0)) == ["empty output"]
    assert names(one_hot(np.array([np.nan, 1e30]), 2)) == ["non-finite index", "huge index"]


def test_padding_before_cropping_is_defensible_only_for_wide_reflect():
    data, excused = np.arange(4), 0
    for mode, crop, width in itertools.product(["reflect", "edge", "wrap"], range(1, 4), range(1, 7)):
        call, got = pad(data, [-crop, width], mode), np.pad(data, (0, width), mode)[crop:]
        if expect(*call).wrong(got).any():
            assert defensible(*call, got) == ("wide reflect" if mode == "reflect" else None)
            assert defensible(*call, got + 1) is None
            excused += mode == "reflect"
    assert excused


def test_a_nan_index_excuses_only_its_own_row():
    call = one_hot(np.array([np.nan, 1]), 2)
    assert defensible(*call, np.array([[1, 0], [0, 1]], np.int8)) == "non-finite index"
    assert defensible(*call, np.array([[1, 0], [1, 1]], np.int8)) is None


def test_e8m0_is_filled_with_zero_bits():
    def e8m0(*bits):
        return np.array(bits, np.uint8).view(ml_dtypes.float8_e8m0fnu)

    call = "Pad", 24, {}, [e8m0(127), np.array([1, 0])]
    assert not expect(*call).wrong(e8m0(0, 127)).any()
    assert defensible(*call, e8m0(255, 127)) == "default e8m0 fill"
    assert defensible(*call, e8m0(3, 127)) is None
