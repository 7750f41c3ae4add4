"""Values worked by hand, for the pools' rulings and for what they leave open."""

import numpy as np
import pytest

from kernelproof.references import Invalid, Undefined, defensible, expect


def row(*values):
    return np.float32([[values]])


def test_an_overhang_counts_like_padding():
    call = (
        "AveragePool",
        22,
        {"kernel_shape": [2], "strides": [2], "ceil_mode": 1, "count_include_pad": 1},
        [row(2, 4, 6)],
    )
    assert expect(*call).value.tolist() == [[[3, 3]]]
    assert defensible(*call, row(3, 6)) == "overhang in a mean"
    assert defensible(*call, row(3, 2)) is None


def test_same_never_crops():
    call = "MaxPool", 22, {"kernel_shape": [1], "strides": [3], "auto_pad": "SAME_UPPER"}, [row(1, 2, 3)]
    assert expect(*call).value.tolist() == [[[1]]]
    assert defensible(*call, row(2)) == "negative padding"


def test_ceil_mode_changes_nothing_under_valid():
    attributes = {"kernel_shape": [2], "strides": [2], "auto_pad": "VALID", "ceil_mode": 1}
    assert expect("MaxPool", 22, attributes, [row(1, 2, 3)]).value.tolist() == [[[2]]]


def test_a_window_after_the_last_pixel_is_left_out_only_where_the_text_says_so():
    attributes = {"kernel_shape": [1], "strides": [2], "ceil_mode": 1}
    assert expect("MaxPool", 22, attributes, [row(1, 2)]).value.tolist() == [[[1]]]
    for op, opset in (("MaxPool", 12), ("LpPool", 22)):
        with pytest.raises(Undefined):
            expect(op, opset, attributes, [row(1, 2)])


def test_a_maximum_of_nothing_or_of_a_nan_is_not_graded():
    expectation = expect("MaxPool", 22, {"kernel_shape": [1], "pads": [1, 0]}, [row(np.nan, -np.inf, -0.0)])
    assert not expectation.wrong(row(7, 7, -np.inf, 0)).any()
    assert expectation.wrong(row(7, 7, -3.4e38, 7)).tolist() == [[[False, False, True, True]]]


@pytest.mark.parametrize(("index", "is_right"), [(0, True), (1, False), (2, True), (3, False), (-1, False)])
def test_an_index_may_be_that_of_any_maximum_of_its_own_window(index, is_right):
    expectation = expect("MaxPool", 22, {"kernel_shape": [3]}, [row(5, 1, 5, 5)], output=1)
    assert expectation.wrong(np.int64([[[index, 3]]])).tolist() == [[[not is_right, False]]]


def test_column_major_indices_keep_the_channels_in_order():
    x = np.float32([[[[0, 9, 0], [0, 0, 0]], [[0, 0, 0], [9, 0, 0]]]])
    call = "MaxPool", 22, {"kernel_shape": [2, 3], "storage_order": 1}, [x]
    assert expect(*call, output=1).value.ravel().tolist() == [2, 7]
    assert defensible(*call, np.int64([4, 3]).reshape(1, 2, 1, 1), output=1) == "column-major indices"


def test_a_norm_may_overflow_on_the_way_but_not_be_another_number():
    expectation = expect("GlobalLpPool", 22, {}, [row(3e30, -4e30)])
    assert [expectation.wrong(row(got)).item() for got in (5e30, np.inf, 4e30)] == [False, False, True]


def test_an_empty_image_is_invalid_only_by_our_ruling():
    with pytest.raises(Invalid) as raised:
        expect("GlobalAveragePool", 22, {}, [row()])
    assert raised.value.house
