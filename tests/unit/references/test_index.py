import numpy as np
import pytest
from generated import drawn
from proofs import Kernel, assess
from proofs.index import element_places, nd_places, scatter

from kernelproof.core.case import Case
from kernelproof.core.outcomes import Output
from kernelproof.operators.solving import objection_to
from kernelproof.references import Invalid, Undefined, expect


def verdict(case, *arrays):
    return assess(case, Output(tuple(map(np.asarray, arrays)))).verdict


@pytest.mark.parametrize("op", ["ScatterND", "ScatterElements"])
@pytest.mark.parametrize(
    ("reduction", "dtype", "right", "wrong"),
    [
        ("none", np.float32, [77, 2, 7], [5, 2, 3]),
        ("add", np.int8, [-4, 2, 10], [-8, 2, 10]),
        ("mul", np.float32, [-36, 2, 21], [-36.0001, 2, 21]),
        ("max", np.int64, [4, 2, 7], [1, 2, 7]),
        ("min", np.float16, [-9, 2, 3], [-9, 2, 7]),
        ("mean", np.int32, [-2, 2, 5], [-1, 2, 5]),
    ],
)
def test_each_reduction_by_hand(op, reduction, dtype, right, wrong):
    indices = np.array([0, -1, -3]).reshape((3, 1) if op == "ScatterND" else 3)
    inputs = np.array([1, 2, 3], dtype), indices, np.array([4, 7, -9], dtype)
    case = Case(op, 29 if reduction == "mean" else 18, {"reduction": reduction}, inputs)
    if objection_to(case):
        pytest.skip("the installed onnx lacks this version")
    assert [verdict(case, np.array(got, dtype)) for got in (right, wrong)] == ["passed", "failed"]


def test_what_a_scatter_leaves_alone_keeps_its_bits():
    inputs = np.float32([-0.0, 1]), np.array([[1]]), np.float32([2])
    case = Case("ScatterND", 18, {"reduction": "add"}, inputs)
    assert [verdict(case, np.float32([zero, 3])) for zero in (-0.0, 0.0)] == ["passed", "failed"]


@pytest.mark.assurance
@pytest.mark.parametrize("op", ["ScatterND", "ScatterElements"])
def test_long_16_bit_sums_are_judged(op):
    def nothing_where_crowded(node):
        data, indices, out = node.array(0), node.array(1), scatter(node)
        axis = node.attribute("axis")
        places = nd_places(data, indices) if axis is None else element_places(data, indices, axis)
        out.reshape(-1)[np.bincount(places.ravel(), minlength=out.size) > 256] = 0
        return out

    kernel, sums = Kernel(op, "", nothing_where_crowded), {("add", "float16"), ("add", "bfloat16")}
    cases = [trial.case for trial, traits, _ in drawn(op) if (traits["mode"], traits["dtype"]) in sums]
    assert "failed" in {kernel.finding(case).verdict for case in cases}


@pytest.mark.parametrize(
    ("op", "attributes", "inputs"),
    [
        ("Gather", {"axis": 1}, [[[2, -1], [0, 1]]]),
        ("GatherElements", {"axis": 1}, [[[2, -1, 0, 1], [0, 1, 1, -3]]]),
        ("GatherND", {"batch_dims": 1}, [[[[2], [0], [1]], [[-1], [1], [0]]]]),
        ("Compress", {}, [[True, False, True, True, True, True]]),
        ("ScatterElements", {"axis": 1, "reduction": "add"}, [[[2, -1], [0, 1]], [[1.0, 2], [3, 4]]]),
        ("TensorScatter", {"axis": 1, "mode": "circular"}, [[[7.0, 8], [9, 10]], [2, 4]]),
    ],
)
def test_chosen_elements_are_those_of_the_whole(op, attributes, inputs):
    call, at = (
        (op, 24, attributes, [np.arange(6.0).reshape(2, 3), *map(np.array, inputs)]),
        np.array([4, 2, 0, 2]),
    )
    assert expect(*call, at=at).value.tolist() == expect(*call).value.take(at).tolist()


def test_a_circular_write_wraps_from_any_start():
    cache, update, starts = np.zeros((2, 3)), np.array([[1.0, 2], [3, 4]]), np.array([-1, 2**63 - 1])
    present = expect("TensorScatter", 24, {"axis": 1, "mode": "circular"}, [cache, update, starts])
    assert present.value.tolist() == [[2, 0, 1], [0, 3, 4]]


def test_gather_1_has_no_negative_indices():
    with pytest.raises(Invalid) as raised:
        expect("Gather", 10, {}, [np.ones(2), np.array(-1)])
    assert raised.value.house


def test_unique_takes_either_zero_and_leaves_nan_open():
    case = Case("Unique", 11, {}, (np.float32([1, -0.0, 0]),), outputs=(True, False, False, True))
    verdicts = [verdict(case, np.float32([first, 1]), [2, 1]) for first in (0, -0.0, 1e-45)]
    assert verdicts == ["passed", "passed", "failed"]
    with pytest.raises(Undefined):
        expect("Unique", 11, {}, [np.float32([np.nan])])


def test_unique_orders_complex_numbers_and_slices_part_by_part():
    assert expect("Unique", 11, {}, [np.complex64([2, 1 + 3j, 1 - 1j, 2])]).value.tolist() == [
        1 - 1j,
        1 + 3j,
        2,
    ]
    rows = np.int32([[300, 0], [-1, 5], [300, -2], [-1, 5]])
    assert expect("Unique", 11, {"axis": 0}, [rows]).value.tolist() == [[-1, 5], [300, -2], [300, 0]]
