import mpmath
import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, defs, helper

from kernelproof.references import defensible, expect, house_rulings

COEFFICIENTS = {
    "HannWindow": ("1/2", "1/2", "0"),
    "HammingWindow": ("25/46", "21/46", "0"),
    "BlackmanWindow": ("42/100", "1/2", "8/100"),
}
SIZES = [2, 3, 4, 7, 16, 255, 1000, 65537]

every_window = pytest.mark.parametrize("op", COEFFICIENTS)
needs_opset_29 = pytest.mark.skipif(defs.onnx_opset_version() < 29, reason="this onnx has no opset 29")


def window(op, size, dtype=np.float32, opset=17, **attributes):
    code = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return op, opset, {"output_datatype": code, **attributes}, [np.array(size)]


def plain(op, n, period, real=np.float32, pi=np.pi):
    a0, a1, a2 = (real(float(mpmath.mpf(a))) for a in COEFFICIENTS[op])
    t = real(2 * pi) / real(period) * n.astype(real)
    return a0 - a1 * np.cos(t) + a2 * np.cos(2 * t)


@every_window
@pytest.mark.parametrize("size", [7, 1000, 2**33 + 1])
def test_float64_values_are_those_of_mpmath(op, size):
    at = np.random.default_rng(0).integers(0, size, 40)
    expectation = expect(*window(op, size, np.float64), at=at)
    with mpmath.workprec(200):
        a0, a1, a2 = map(mpmath.mpf, COEFFICIENTS[op])
        for n, value in zip(at.tolist(), expectation.value.tolist(), strict=True):
            turns = mpmath.mpf(2 * n) / size
            exact = a0 - a1 * mpmath.cospi(turns) + a2 * mpmath.cospi(2 * turns)
            # Correctly rounded but for a hundredth of u, which float64 arithmetic could not be.
            assert abs(value - exact) <= np.spacing(abs(value)) / 2 + 2.0**-53 / 100


@every_window
@pytest.mark.parametrize("periodic", [0, 1])
@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "bfloat16"])
def test_plain_arithmetic_passes_with_a_margin(op, periodic, dtype):
    real = np.float64 if dtype == "float64" else np.float32
    for size in [*SIZES, 2**24 + 3, 2**32 + 5]:
        n = np.unique(np.linspace(0, size - 1, 2000).astype(np.int64))
        got = plain(op, n, size - 1 + periodic, real).astype(dtype)
        expectation = expect(*window(op, size, dtype, periodic=periodic), at=n)
        assert not expectation.wrong(got).any()
        assert expectation.share(got) < 0.7


@every_window
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_onnxruntime_passes_as_another_target(op, dtype):
    attributes = window(op, 0, dtype)[2]
    graph = helper.make_graph(
        [helper.make_node(op, ["size"], ["y"], **attributes)],
        op,
        [helper.make_tensor_value_info("size", TensorProto.INT64, [])],
        [helper.make_tensor_value_info("y", attributes["output_datatype"], None)],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=10)
    session = onnxruntime.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
    for size in SIZES:
        (got,) = session.run(None, {"size": np.array(size)})
        expectation = expect(*window(op, size, dtype), house=False)
        assert not expectation.wrong(got).any()
        assert expectation.share(got) < 0.7


@every_window
def test_planted_faults_are_caught(op):
    call, n = window(op, 16), np.arange(16)
    through_half = plain(op, n, 16).astype(np.float16).astype(np.float32)
    for got in (plain(op, n, 16, pi=3.14159), plain(op, n, 15), plain(op, n + 1, 16), through_half):
        assert expect(*call).wrong(got).any()
        assert expect(*call).share(got) > 1
        assert defensible(*call, got) is None


@every_window
def test_float32_accuracy_in_float64_is_for_other_targets(op):
    call, got = window(op, 16, np.float64), plain(op, np.arange(16), 16).astype(np.float64)
    assert expect(*call).wrong(got).any()
    assert not expect(*call, house=False).wrong(got).any()
    assert defensible(*call, got) == "float64 accuracy"


@every_window
@pytest.mark.parametrize("dtype", [np.uint8, np.int32, np.uint64])
def test_an_integer_window_is_one_at_its_peak(op, dtype):
    call = window(op, 4, dtype)
    assert expect(*call).low.tolist() == expect(*call).high.tolist() == [0, 0, 1, 0]
    assert defensible(*call, np.zeros(4, dtype)) == "integer window peak"
    assert defensible(*call, np.array([0, 1, 1, 0], dtype)) is None
    assert house_rulings(*window(op, 5, dtype)) == []


@every_window
def test_a_symmetric_window_of_one_point(op):
    call = window(op, 1, periodic=0)
    assert not expect(*call).wrong(np.full(1, -np.nan, np.float32)).any()
    assert defensible(*call, np.ones(1, np.float32)) == "symmetric window of size 1"
    assert defensible(*call, np.full(1, 0.5, np.float32)) is None
    assert expect(*window(op, 1, np.int32, periodic=0)).high.tolist() == [0]
    assert expect(*window(op, 0, periodic=0)).value.shape == (0,)


@needs_opset_29
def test_hamming_29_has_new_coefficients():
    call, old = window("HammingWindow", 4, opset=29), expect(*window("HammingWindow", 4)).value
    assert not expect(*call).wrong(np.array([0.08, 0.54, 1, 0.54], np.float32)).any()
    assert expect(*call).wrong(old).tolist() == [True, True, False, True]
    assert defensible(*call, old) is None


@needs_opset_29
def test_absent_coefficients_may_be_decimal_or_float32():
    cosine = np.cos(np.arange(8) * np.pi / 4)
    decimal, stored = 0.54 - 0.46 * cosine, float(np.float32(0.54)) - float(np.float32(0.46)) * cosine
    absent = expect(*window("HammingWindow", 8, np.float64, 29))
    assert not absent.wrong(decimal).any()
    assert not absent.wrong(stored).any()
    assert absent.share(stored) < 1
    assert absent.wrong((decimal + stored) / 2).all()
    given = expect(*window("HammingWindow", 8, np.float64, 29, alpha=0.54, beta=0.46))
    assert not given.wrong(stored).any()
    assert given.wrong(decimal).all()


@needs_opset_29
@pytest.mark.parametrize(("alpha", "beta"), [(1e30, -3e29), (1e-42, 3e-42), (0.0, 0.0), (-2.0, 7.0)])
def test_the_bound_scales_with_the_coefficients(alpha, beta):
    expectation = expect(*window("HammingWindow", 99, opset=29, alpha=alpha, beta=beta))
    got = np.float32(alpha) - np.float32(beta) * np.cos(
        np.arange(99, dtype=np.float32) * np.float32(2 * np.pi / 99)
    )
    assert not expectation.wrong(got).any()
    assert expectation.wrong(got * np.float32(1.01) + np.float32(1e-44)).any()


@needs_opset_29
def test_coefficients_beyond_the_output_type():
    call = window("HammingWindow", 2, np.uint8, 29, alpha=100.0, beta=200.0)
    assert expect(*call).value.tolist() == [0, 255]
    assert defensible(*call, np.array([156, 44], np.uint8)) == "integer saturation"
    assert not expect(*window("HammingWindow", 2, opset=29, alpha=float("inf"))).graded.any()
