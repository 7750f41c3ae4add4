"""The unary, binary and activation operators, on values worked by hand and against mpmath."""

import mpmath
import numpy as np
import pytest
from generated import trials
from proofs import assess

from kernelproof.core.case import Case
from kernelproof.core.outcomes import Output
from kernelproof.core.signature import signatures
from kernelproof.references import Invalid, expect

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
NAN, INF, MOST = np.nan, np.inf, np.finfo(np.float32).max
f16, f32, f64, i8, i32, i64, u8 = np.float16, np.float32, np.float64, np.int8, np.int32, np.int64, np.uint8


def softplus(x):
    return x + mpmath.log1p(mpmath.exp(-x)) if x > 0 else mpmath.log1p(mpmath.exp(x))


EXACT = {
    **{op: getattr(mpmath, op.lower()) for op in ("Sqrt", "Exp", "Log", "Expm1", "Log1p", "Erf")},
    **{op: getattr(mpmath, op.lower()) for op in ("Sin", "Cos", "Tan", "Sinh", "Cosh", "Tanh")},
    **{op: getattr(mpmath, op.lower()) for op in ("Asin", "Acos", "Atan", "Asinh", "Acosh", "Atanh")},
    "Sigmoid": mpmath.sigmoid,
    "Softplus": softplus,
    "Mish": lambda x: x * mpmath.tanh(softplus(x)),
    "Gelu": lambda x: x * mpmath.ncdf(x),
}


def skip_unless_known(op, opset):
    if not any(opset in found.opsets for found in signatures(op)):
        pytest.skip("the installed onnx lacks it")


@pytest.mark.parametrize("op", EXACT)
def test_a_float64_reference_is_the_exact_value_rounded(op):
    opset = 29 if op in ("Expm1", "Log1p") else 22
    skip_unless_known(op, opset)
    drawn = np.concatenate(
        [trial.case.inputs[0].ravel()[:6].astype(f64) for trial in trials(op, profile="quick")]
    )
    x = np.concatenate([drawn[np.isfinite(drawn)], np.linspace(0, 7.5, 31), [1 + 2.0**-52, 1e-300, 1e22]])
    # Further out, mpmath's exponents grow too long, and Gelu's bound is absolute.
    x = x if op in ("Sin", "Cos", "Tan", "Log") else x[(x > (-2 if op == "Gelu" else -700)) & (x < 700)]
    with mpmath.workprec(200):
        exact = [EXACT[op](mpmath.mpf(float(one))) for one in x]
        for value, due in zip(expect(op, opset, {}, [x]).value, exact, strict=True):
            if isinstance(due, mpmath.mpc):
                assert np.isnan(value)
            elif value != due:
                assert abs(mpmath.mpf(float(value)) - due) <= mpmath.mpf(float(abs(np.spacing(value)))) * 0.55


@pytest.mark.parametrize(
    ("op", "opset", "attributes", "inputs", "got", "due"),
    [
        ("Abs", 13, {}, [f32([0, -NAN])], f32([0, -NAN]), "passed"),
        ("Abs", 13, {}, [f32([0])], f32([-0.0]), "sign of zero"),
        ("Abs", 13, {}, [i8([-128])], i8([-128]), "passed"),
        ("Abs", 13, {}, [i8([-128])], i8([127]), "integer overflow"),
        ("Neg", 13, {}, [f32([0])], f32([0]), "failed"),
        ("Ceil", 13, {}, [f32([-0.5])], f32([0]), "sign of zero"),
        ("Ceil", 13, {}, [f32([-0.0])], f32([0]), "failed"),
        ("Ceil", 13, {}, [f32([1e-45])], f32([0]), "subnormal results"),
        ("Round", 22, {}, [f32([0.49999997, 2.5, 2**23 + 1])], f32([0, 2, 2**23 + 1]), "passed"),
        ("Sign", 13, {}, [f32([NAN, -0.0])], f32([0, 0]), "compared NaN"),
        ("Sqrt", 13, {}, [f32([4])], f32([2 + 2**-22]), "passed"),
        ("Sqrt", 13, {}, [f64([4])], f64([2 + 2**-51]), "failed"),
        ("Exp", 13, {}, [f32([-100])], f32([0]), "subnormal results"),
        ("Exp", 13, {}, [f32([-87])], f32([0]), "failed"),
        ("Expm1", 29, {}, [f32([-0.0, -INF, 1e-8])], f32([-0.0, -1, 1e-8]), "passed"),
        ("Expm1", 29, {}, [f32([-INF])], f32([-0.99999994]), "failed"),
        ("Tanh", 13, {}, [f32([1e-8])], f32([0]), "absolute error near zero"),
        ("Erf", 9, {}, [i32([0, 1, 9, -9])], i32([0, 0, 1, -1]), "passed"),
        ("Erf", 9, {}, [i32([9])], i32([-1]), "failed"),
        ("Less", 13, {}, [f32([0]), f32([1e-45])], np.array([False]), "subnormal results"),
        ("Div", 14, {}, [i8([-11, 5, -128]), i8([3, 0, -1])], i8([-3, 99, 99]), "passed"),
        ("Div", 14, {}, [i8([-11, 5]), i8([3, 0])], i8([-4, 0]), "failed"),
        ("Mod", 13, {}, [i8([-128]), i8([-1])], i8([1]), "failed"),
        ("Mod", 13, {"fmod": 1}, [f32([-0.0, 1e30]), f32([2, INF])], f32([0, 1e30]), "passed"),
        ("Mod", 28, {}, [f32([0, -3, 3, -1]), f32([-2, INF, INF, 3])], f32([-0.0, INF, 3, 2]), "passed"),
        ("Mod", 28, {}, [f32([0]), f32([-2])], f32([0]), "failed"),
        ("Pow", 15, {}, [i64([3, -1, 2, 2]), i64([39, -3, -1, 64])], i64([3**39, -1, 0, 7]), "passed"),
        ("Pow", 15, {}, [i64([-2]), i64([63])], i64([0]), "failed"),
        ("Pow", 15, {}, [i64([3]), f32([39])], i64([3**39 - 1]), "failed"),
        ("Pow", 15, {}, [i32([2]), i32([-1])], i32([1]), "failed"),
        ("Pow", 15, {}, [i32([10, 10]), f32([0.5])], i32([3, 4]), "passed"),
        ("Pow", 15, {}, [f32([-1, -1]), i64([2**53 + 1])], f32([-1, 1]), "passed"),
        ("Pow", 15, {}, [f32([-1]), i64([3])], f32([1]), "failed"),
        ("BitShift", 11, {"direction": "LEFT"}, [u8([1]), u8([8])], u8([1]), "wide shift"),
        ("BitShift", 28, {"direction": "LEFT"}, [u8([1]), u8([8])], u8([1]), "failed"),
        ("BitShift", 28, {"direction": "RIGHT"}, [i8([-8, -8]), i8([2, -1])], i8([-2, -1]), "passed"),
        ("Max", 13, {}, [f32([0, 0]), f32([-0.0])], f32([0, -0.0]), "passed"),
        ("Max", 13, {}, [f32([NAN]), f32([1])], f32([1]), "compared NaN"),
        ("Sum", 13, {}, [f16([2048]), f16([1]), f16([1])], f16([2048]), "half-precision arithmetic"),
        ("Clip", 13, {}, [f32([INF, -INF])], f32([MOST, -MOST]), "passed"),
        ("Clip", 13, {}, [f32([INF]), f32(0)], f32([INF]), "absent limit"),
        ("Clip", 13, {}, [f32([INF]), None, f32(1)], f32([INF]), "failed"),
        ("Clip", 13, {}, [f32([0, 9]), f32(2), f32(1)], f32([1, 1]), "passed"),
        ("ThresholdedRelu", 22, {}, [f32([NAN])], f32([NAN]), "failed"),
        ("ThresholdedRelu", 22, {"alpha": 0.3}, [f16([0.3])], f16([0]), "half-precision arithmetic"),
        ("Shrink", 9, {"bias": 1.5}, [i8([5, 5, -5])], i8([3, 4, -3]), "passed"),
        ("HardSwish", 22, {}, [f64([1])], f64([float(f32(1 / 6)) + 0.5]), "float32 constants"),
        ("Softplus", 22, {}, [f32([-30, 100])], f32([0, 100]), "passed"),
        ("Softplus", 22, {}, [f32([-30])], f32([1e-9]), "failed"),
        ("Softsign", 22, {}, [f32([INF, INF])], f32([NAN, 1]), "passed"),
        ("Sigmoid", 13, {}, [f32([NAN])], f32([0]), "failed"),
    ],
)  # fmt: skip
def test_a_verdict(op, opset, attributes, inputs, got, due):
    skip_unless_known(op, opset)
    finding = assess(
        Case(op, opset, attributes, tuple(x if x is None else np.asarray(x) for x in inputs)), Output((got,))
    )
    assert (finding.symptom if finding.verdict == "disputed" else finding.verdict) == due


@pytest.mark.parametrize(("shape", "house"), [((1,), True), ((2,), False)])
def test_a_limit_of_clip_is_a_scalar(shape, house):
    with pytest.raises(Invalid, match="min must be a scalar") as raised:
        expect("Clip", 13, {}, [f32([1, 2]), np.zeros(shape, f32)])
    assert raised.value.house == house


def test_chosen_elements_of_an_activation_too_large_to_hold():
    x = np.broadcast_to(f32([-2, 3]), (2**39, 2))

    class Unheld:
        shape, dtype = x.shape, x.dtype

        def take(self, indices):
            return x[0, indices % 2]

    at = np.array([0, 2**39 + 1])
    assert expect("LeakyRelu", 16, {"alpha": 0.5}, [Unheld()], at=at).value.tolist() == [-1, 3]
