import numpy as np
from scipy.special import erf

from proofs import Proof
from proofs.elementwise import kernel

LIBRARY = {
    "Reciprocal": np.reciprocal,
    "Sqrt": np.sqrt,
    "Exp": np.exp,
    "Expm1": np.expm1,
    "Log1p": np.log1p,
    "Sin": np.sin,
    "Cos": np.cos,
    "Tan": np.tan,
    "Asin": np.arcsin,
    "Acos": np.arccos,
    "Atan": np.arctan,
    "Sinh": np.sinh,
    "Cosh": np.cosh,
    "Tanh": np.tanh,
    "Asinh": np.arcsinh,
    "Acosh": np.arccosh,
    "Atanh": np.arctanh,
}


def unless_beyond(limit, right, wrong):
    return lambda x: np.where(abs(x) > limit, wrong(x), right(x))


PROOF = Proof(
    sound=[
        *(kernel(op, "NumPy's", function) for op, function in LIBRARY.items()),
        # NumPy's vectorised float32 log is over 3 ULPs off for a few arguments.
        kernel("Log", "through float64", lambda x: np.log(x.astype(float))),
        kernel("Erf", "SciPy's", erf, kinds="fViu"),
    ],
    planted=[
        kernel(
            "Round",
            "halves go away from zero",
            lambda x: np.where(x % 1 == 0.5, x + np.sign(x) / 2, np.rint(x)),
        ),
        kernel(
            "Floor",
            "through int32",
            lambda x: np.copysign(np.where(np.isfinite(x), np.floor(x).astype(np.int32), x), x),
        ),
        kernel("Abs", "int64 through float64", lambda x: abs(x.astype(float)), kinds="i"),
        kernel("Expm1", "as exp(x) - 1", unless_beyond(0.5, lambda x: np.exp(x) - 1, np.expm1)),
        kernel("Log1p", "-0 gives +0", lambda x: np.log1p(x) + 0),
        kernel(
            "Exp", "the argument is clamped at 88", lambda x: np.exp(np.where((x > 88) & (x < 88.8), 88, x))
        ),
        kernel("Cosh", "exp overflows before it is halved", lambda x: (np.exp(x) + np.exp(-x)) / 2),
        kernel(
            "Sin",
            "a large angle is reduced by a rounded 2 pi",
            unless_beyond(1e5, np.sin, lambda x: np.sin(x % (2 * np.pi))),
        ),
        kernel(
            "Tanh",
            "infinity over infinity",
            unless_beyond(1, np.tanh, lambda x: np.expm1(2 * x) / (np.exp(2 * x) + 1)),
        ),
        kernel(
            "Acosh",
            "the square loses digits near 1",
            unless_beyond(2, lambda x: np.log1p(x - 1 + np.sqrt(x * x - 1)), np.arccosh),
        ),
        kernel(
            "Asinh",
            "the square overflows",
            unless_beyond(9, np.arcsinh, lambda x: np.sign(x) * np.log(abs(x) + np.sqrt(x * x + 1))),
        ),
        kernel("Log", "float64 through float32", lambda x: np.log(x.astype(np.float32))),
        kernel("IsNaN", "misses a negative NaN", lambda x: np.isnan(x) & ~np.signbit(x)),
    ],
)
