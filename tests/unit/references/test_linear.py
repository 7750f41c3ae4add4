"""Values worked by hand, and the readings that GPU libraries need."""

import ml_dtypes
import numpy as np
import pytest
from scipy import fft

from kernelproof.references import Undefined, defensible, expect

POINTS = np.array([0, 1, -1, 2, -2])


def row(*values):
    return np.float32([[values]])


def by_winograd(x, w):
    """F(4 x 4, 3 x 3) on one tile, by evaluating polynomials at five points and at infinity."""
    at_points = [np.vstack([POINTS[:, None] ** np.arange(n), np.eye(n)[-1]]) for n in (3, 4, 6)]
    g, a, b = np.float32(at_points[0]), np.float32(at_points[1]), np.float32(np.linalg.inv(at_points[2]))
    return a.T @ ((g @ w @ g.T) * (b.T @ x @ b)).sum(1, keepdims=True) @ a


def by_fft(x, w):
    spectrum = (fft.rfft2(x, (7, 7)) * fft.rfft2(w, (7, 7)).conj()).sum(1, keepdims=True)
    return fft.irfft2(spectrum, (7, 7))[..., :4, :4]


@pytest.mark.parametrize("method", [by_winograd, by_fft])
@pytest.mark.parametrize("channels", [1, 64])
def test_a_transformed_convolution_is_disputed_until_it_loses_a_term(method, channels):
    rng = np.random.default_rng(0)
    x, w = (np.float32(rng.integers(-3, 4, (1, channels, n, n))) for n in (6, 3))
    got = method(x, w)
    assert defensible("Conv", 22, {}, [x, w], got) == "transformed convolution"
    assert defensible("Conv", 22, {}, [x, w], got - np.float32(1)) is None
    x[0, 0, 1, 1] = 1e9
    assert defensible("Conv", 22, {}, [x, w], method(x, w)) == "transformed convolution"


def test_tf32_is_disputed_and_fewer_bits_fail():
    a, b = np.float32([[1 + 2**-11 + 2**-8]]), np.float32([[1]])
    assert defensible("MatMul", 13, {}, [a, b], np.float32([[1 + 2**-8]])) == "TF32"
    assert defensible("MatMul", 13, {}, [a, b], np.float32([[1]])) is None


def test_a_long_sum_of_whole_numbers_shows_one_lost_term():
    ones = np.ones(1 << 20, np.float32)
    expectation = expect("MatMul", 13, {}, [ones, ones])
    assert (expectation.low, expectation.high) == (1 << 20, 1 << 20)


def test_integers_wrap_round():
    a = np.int32([2**30, 2**30])
    assert expect("MatMul", 13, {}, [a, np.int32([1, 1])]).value == -(2**31)
    assert defensible("MatMul", 13, {}, [a, np.int32([1, 1])], np.array(0, np.int32)) == "integer overflow"
    assert expect("MatMul", 13, {}, [np.int64([2**60 + 1]), np.int64([-3])]).value == -3 * (2**60 + 1)


def test_integer_gemm_takes_only_whole_scales():
    inputs = [np.int32([[3]]), np.int32([[5]]), np.int32([7])]
    assert expect("Gemm", 13, {"alpha": -2.0, "beta": 3.0}, inputs).value.tolist() == [[-9]]
    with pytest.raises(Undefined):
        expect("Gemm", 13, {"alpha": 0.5}, inputs)


def test_before_version_29_a_beta_of_zero_may_let_a_nan_through():
    expectation = expect(
        "Gemm", 13, {"beta": 0.0}, [np.float32([[2]]), np.float32([[3]]), np.float32([np.nan])]
    )
    assert [expectation.wrong(np.float32([[got]])).item() for got in (6, np.nan, 0)] == [False, False, True]


def test_padding_may_be_skipped_or_multiplied_by_an_infinite_weight():
    expectation = expect("Conv", 22, {"pads": [1, 0]}, [row(2), row(np.inf, 3)])
    assert [expectation.wrong(row(got)).item() for got in (6, np.nan, 0)] == [False, False, True]


@pytest.mark.parametrize(
    ("attributes", "values"),
    [
        ({"output_shape": [3]}, [10, 2, 20]),
        ({"output_shape": [3], "auto_pad": "SAME_UPPER"}, [1, 10, 2]),
        ({"auto_pad": "SAME_LOWER", "strides": [3]}, [1, 10, 0, 2, 20, 0]),
    ],
)
def test_conv_transpose_finds_its_own_padding(attributes, values):
    inputs = [row(1, 2), row(1, 10)]
    assert expect("ConvTranspose", 22, {"strides": [2]} | attributes, inputs).value.tolist() == [[values]]


def test_a_vector_of_zero_points_goes_by_the_rows_of_a_and_the_columns_of_b():
    a, b = np.uint8([[1, 2], [3, 4]]), np.int8([[1, 2], [3, 4]])
    value = expect("MatMulInteger", 10, {}, [a, b, np.uint8([1, 4]), np.int8([0, -1])]).value
    assert value.tolist() == [[3, 5], [-1, -3]]


def quantized_product(values, dtype, y_zero_point):
    one, zero = np.array(1, np.float32), np.array(0, np.int8)
    a, b = np.int8(values)[:, None], np.int8([16])
    return expect(
        "QLinearMatMul", 21, {}, [a, one, zero, b, one, zero, 32 * one[None], np.array([y_zero_point], dtype)]
    )


def test_a_tie_goes_to_even_before_the_zero_point_is_added():
    expectation = quantized_product([1, 3, -5, 127], np.int8, 101)
    assert expectation.low.tolist() == expectation.high.tolist() == [101, 103, 99, 127]


def test_a_float8_product_is_not_rounded_to_a_whole_number():
    assert quantized_product([1, 35], ml_dtypes.float8_e4m3fn, 0).value.tolist() == [0.5, 18]


def test_a_singular_matrix_has_a_determinant_near_zero():
    expectation = expect("Det", 22, {}, [np.float32([[0, 1], [0, 2]])])
    assert [bool(expectation.wrong(np.array(got, np.float32))) for got in (0, np.nan, 1e-4)] == [
        False,
        True,
        True,
    ]
