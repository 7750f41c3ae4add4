"""The error function, which NumPy lacks and SciPy has only up to float64."""

import numpy as np

from .arrays import Array

_SATURATED = 7
"""From here on it is 1 to all the digits of a long double."""
_TERMS = 140


def erf(x: Array) -> Array:
    if x.dtype != np.longdouble:
        from scipy.special import erf as in_float64  # Slow to import.

        return np.asarray(in_float64(x))
    # 2/√π exp(-x²) Σ x (2x²)^n / (2n + 1)!!, whose terms have one sign and so do not cancel.
    x = np.clip(x, -_SATURATED, _SATURATED)
    square, series = x * x, np.ones_like(x)
    for n in range(_TERMS, 0, -1):
        series = 1 + series * square / (n + 0.5)
    value = x * series * np.exp(-square) / np.sqrt(np.arctan(np.longdouble(1)))
    return np.asarray(np.where(abs(x) == _SATURATED, np.sign(x), np.clip(value, -1, 1)))
