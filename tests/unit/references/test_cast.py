import ml_dtypes
import numpy as np
import pytest

from kernelproof.core.dtypes import BY_NAME, CODES, STRING, is_float, value_bits
from kernelproof.references import Invalid, Undefined, expect
from kernelproof.references.families import REFERENCES

INF, NAN = np.inf, np.nan
NARROW = [
    name
    for name, dtype in BY_NAME.items()
    if is_float(dtype) and value_bits(dtype) <= 16 and "e8m0" not in name
]


def cast(x, to, opset=25, **attributes):
    return expect("Cast", opset, {"to": CODES[BY_NAME[to]], **attributes}, [x])


def assert_values(expectation, values):
    np.testing.assert_array_equal(expectation.value.astype(np.float64), values)


def readings(op, opset, attributes, inputs, got):
    solution = REFERENCES[op].solve(opset, attributes, inputs, [True])
    assert solution.expect(0, frozenset()).wrong(got).any()
    return [ruling.name for ruling in solution.defensible(0, got)]


@pytest.mark.parametrize("name", NARROW)
def test_every_tie_goes_to_the_even_code_and_its_neighbours_do_not(name):
    dtype = BY_NAME[name]
    codes = np.arange(2 ** (value_bits(dtype) - 1), dtype=f"u{dtype.itemsize}")
    with np.errstate(invalid="ignore"):
        values = codes.view(dtype).astype(np.float64)
    codes, values = codes[np.isfinite(values)], values[np.isfinite(values)]
    ties, opset = (values[:-1] + values[1:]) / 2, 28 if value_bits(dtype) == 6 else 25
    for x, due in [
        (ties, codes[1:] & ~codes.dtype.type(1)),
        (np.nextafter(ties, 0), codes[:-1]),
        (np.nextafter(ties, INF), codes[1:]),
    ]:
        np.testing.assert_array_equal(cast(x, name, opset).value.view(codes.dtype), due)


@pytest.mark.parametrize(
    ("to", "opset", "saturate", "x", "due"),
    [
        ("float8_e4m3fn", 25, 0, [464, 465, INF], [448, NAN, NAN]),
        ("float8_e5m2", 25, 0, [61439, 61440, -INF], [57344, INF, -INF]),
        ("float8_e5m2", 25, 1, [61440, -INF], [57344, -57344]),
        ("float8_e4m3fnuz", 23, 1, [1e9, -INF], [240, NAN]),
        ("float8_e4m3fnuz", 24, 1, [1e9, -INF], [240, -240]),
        ("float4_e2m1fn", 25, 0, [7, -INF], [6, -6]),
        ("float16", 25, 1, [65519, 65520], [65504, INF]),
    ],
)
def test_beyond_the_range(to, opset, saturate, x, due):
    assert_values(cast(np.float32(x), to, opset, saturate=saturate), due)


@pytest.mark.parametrize(
    ("mode", "saturate", "due"),
    [
        ("up", 1, [2, 2, 2, 2.0**-127, 2.0**127]),
        ("down", 1, [1, 1, 2, 2.0**-127, 2.0**127]),
        ("nearest", 0, [1, 2, 2, NAN, NAN]),
    ],
)
def test_e8m0(mode, saturate, due):
    assert_values(
        cast(np.float32([1.4, 1.5, 2, 0, 2e38]), "float8_e8m0fnu", round_mode=mode, saturate=saturate), due
    )


def test_integers_wrap_and_floats_out_of_range_are_not_graded():
    assert_values(cast(np.int16([200, -1]), "int8"), [-56, -1])
    assert_values(cast(np.uint64([2**64 - 1, 9]), "int4"), [-1, -7])
    assert cast(np.float32([-0.9, 255.9, 256, -1, NAN]), "uint8").graded.tolist() == [
        True,
        True,
        False,
        False,
        False,
    ]
    assert cast(np.float64([2.0**63, -(2.0**63)]), "int64").graded.tolist() == [False, True]


def test_rounding_twice_is_a_reading():
    x = np.int64([2**60 + 2**52 + 1])
    assert_values(cast(x, "bfloat16"), [2**60 + 2**53])
    assert readings("Cast", 25, {"to": 16}, [x], np.array([2.0**60], ml_dtypes.bfloat16)) == [
        "cast rounded once"
    ]


def test_a_packed_integer_is_rounded():
    x = np.float32([1.5, 2.5, -2.7])
    assert_values(cast(x, "int4"), [2, 2, -3])
    assert readings("Cast", 25, {"to": 22}, [x], np.array([1, 2, -2], ml_dtypes.int4)) == [
        "fraction cast to a packed integer"
    ]


def test_strings_are_rounded_once():
    texts = np.array(["2049", "2049.000000000000000000001", "-inF", "1E2"], STRING)
    assert_values(cast(texts, "float16"), [2048, 2050, -INF, 100])
    assert cast(np.array([str(2**64 - 1)], STRING), "uint64").value.tolist() == [2**64 - 1]
    with pytest.raises(Undefined):
        cast(np.array(["2.718"], STRING), "int32")


def test_any_spelling_that_reads_back_will_do():
    x, got = (
        np.float32([0.1, 0.1, 0.1, 1e-5, INF]),
        np.array(["0.1", "0.100000001", "0.1001", "1e-05", "inf"], STRING),
    )
    assert cast(x, "string").wrong(got).tolist() == [False, False, True, True, False]
    assert readings("Cast", 25, {"to": 8}, [x[3:]], got[3:]) == ["float cast to a string"]


def test_a_tie_is_open_only_where_the_division_may_be_inexact():
    exact = expect(
        "QuantizeLinear", 21, {}, [np.float32([5]), np.array(np.float32(2)), np.array(np.uint8(1))]
    )
    inexact = expect("QuantizeLinear", 21, {}, [np.float32([7.5]), np.array(np.float32(3))])
    assert [(one.low.item(), one.high.item()) for one in (exact, inexact)] == [(3, 3), (2, 3)]


def test_the_division_has_the_named_precision():
    inputs, attributes = [np.float32([2049]), np.array(np.float32(1))], {"precision": 10, "output_dtype": 5}
    assert_values(expect("QuantizeLinear", 23, attributes, inputs), [2048])
    assert readings("QuantizeLinear", 23, attributes, inputs, np.int16([2049])) == [
        "precision of quantization"
    ]


def test_the_last_block_may_be_short():
    inputs = [np.int8([1, 1, 1, 1]), np.float32([2, 3])]
    assert_values(expect("DequantizeLinear", 21, {"axis": 0, "block_size": 3}, inputs), [2, 2, 2, 3])
    assert_values(
        expect("DequantizeLinear", 21, {"axis": 0, "block_size": 3}, inputs, at=np.int64([3, 2])), [3, 2]
    )
    with pytest.raises(Invalid):
        expect("DequantizeLinear", 21, {"axis": 0, "block_size": 4}, inputs)


def test_dynamic_quantization_follows_the_zero_point_that_the_target_chose():
    solution = REFERENCES["DynamicQuantizeLinear"].solve(11, {}, [np.float32([-1, 0, 1])], [True] * 3)

    def is_right(middle, zero):
        got = [np.uint8([0, middle, 255]), np.array(np.float32(2 / 255)), np.array(np.uint8(zero))]
        return not any(solution.nearest_to(got).expect(n, frozenset()).wrong(got[n]).any() for n in range(3))

    assert [is_right(127, 127), is_right(128, 128), is_right(128, 127), is_right(126, 126)] == [
        True,
        True,
        False,
        False,
    ]
