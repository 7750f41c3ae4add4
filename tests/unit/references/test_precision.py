import ml_dtypes
import numpy as np
import pytest

from kernelproof.references.interval import Interval
from kernelproof.references.precision import convert

HALVES = [np.dtype(np.float16), np.dtype(ml_dtypes.bfloat16)]


def interval(dtype, exact, room, **options):
    exact = np.array([exact], np.longdouble)
    return Interval(np.dtype(dtype), exact, exact - room, exact + room, graded=np.array([True]), **options)


@pytest.mark.parametrize("dtype", HALVES)
def test_16_bit_results_are_rounded_once(dtype):
    bits = np.arange(np.array(np.inf, dtype).view(np.uint16), dtype=np.uint16)
    values = bits.view(dtype).astype(np.float64)
    ties = (values[:-1] + values[1:]) / 2
    for sign, sign_bit in ((1, 0), (-1, 0x8000)):
        for exact, due in (
            (np.nextafter(ties, 0), bits[:-1]),
            (ties, bits[1:] & 0xFFFE),
            (np.nextafter(ties, np.inf), bits[1:]),
        ):
            np.testing.assert_array_equal(convert(sign * exact, dtype).view(np.uint16), due | sign_bit)


@pytest.mark.parametrize("wide", [np.float64, np.longdouble])
@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int32, np.int64, np.uint64])
def test_integers_truncate_and_saturate(dtype, wide):
    limits = np.iinfo(dtype)
    exact = np.array([1.9, -1.9, np.nan, limits.max + 1.0, np.inf, -1e30], wide)
    due = [1, max(-1, limits.min), 0, limits.max, limits.max, limits.min]
    assert convert(exact, np.dtype(dtype)).tolist() == due


def test_float32_ends_are_not_rounded_outward():
    expectation = interval(np.float32, 1.0, 1.9 * 2.0**-23)
    assert expectation.high.tolist() == [1 + 2.0**-23]
    assert expectation.share(expectation.high) == pytest.approx(1 / 1.9)
    beyond = np.array([1 + 2.0**-22], np.float32)
    assert expectation.wrong(beyond).all()
    assert expectation.share(beyond) == pytest.approx(2 / 1.9)


@pytest.mark.parametrize(("dtype", "step"), [(np.float16, 2.0**-10), (ml_dtypes.bfloat16, 2.0**-7)])
def test_share_leaves_out_the_rounding_of_the_output(dtype, step):
    expectation = interval(dtype, 1 + step / 2 - 1e-7, 4e-7)
    assert expectation.share(np.array([1], dtype)) == 0
    assert expectation.share(np.array([1 + step], dtype)) == pytest.approx(0.25)
    assert expectation.share(np.array([1 + 2 * step], dtype)) > 1000


def test_share_of_an_integer_leaves_out_truncation():
    expectation = interval(np.int8, -5.1, 0.4)
    assert [expectation.share(np.array([got], np.int8)) for got in (-5, -4, -6)] == pytest.approx(
        [0, 0.25, 2.25]
    )


@pytest.mark.parametrize("got", [np.nan, np.inf])
def test_a_non_finite_result_needs_an_overflow(got):
    assert interval(np.float32, 1, 1).wrong(np.array([got], np.float32)).all()
    assert not interval(np.float32, 1, 1, may_overflow=True).wrong(np.array([got], np.float32)).any()


def test_share_stays_finite_where_no_error_is_allowed():
    assert 1 < interval(np.float32, 0, 0).share(np.ones(1, np.float32)) < np.inf
