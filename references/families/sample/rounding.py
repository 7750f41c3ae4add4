"""What the references share whose kernels compute coordinates."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ...arrays import Array, DType, is_half, is_integer
from ...precision import FLOAT32, FLOAT64, Precision, is_subnormal, precision_of
from ...rulings import FLOAT64_ACCURACY, HALF_ARITHMETIC, SUBNORMALS, Readings, Ruling, touched


def is_wide(dtype: DType) -> bool:
    """Whether it is interpolated in float64."""
    return dtype in (np.float64, np.complex128) or (is_integer(dtype) and dtype.itemsize >= 4)


def precision_for(dtype: DType, readings: Readings) -> Precision:
    if is_half(dtype) and HALF_ARITHMETIC in readings:
        return precision_of(dtype)
    return FLOAT64 if is_wide(dtype) and FLOAT64_ACCURACY not in readings else FLOAT32


def arithmetic_rulings(image: Array) -> list[Ruling]:
    """Those on which interpolating the image rests."""
    parts = (image.real, image.imag) if image.dtype.kind == "c" else (image,)
    # A small weight can take a normal pixel below the normal numbers.
    tiny = not is_integer(image.dtype) and any(
        (is_subnormal(part) | is_subnormal((part / 1024).astype(part.dtype))).any() for part in parts
    )
    return touched(
        {FLOAT64_ACCURACY: is_wide(image.dtype), HALF_ARITHMETIC: is_half(image.dtype), SUBNORMALS: tiny}
    )


def underflow(dtype: DType, precision: Precision, readings: Readings) -> float:
    """What one product may lose below the normal numbers."""
    flushes = SUBNORMALS in readings and not is_integer(dtype)
    return max(precision.smallest_subnormal, precision_of(dtype).smallest_normal if flushes else 0)


def never_round(terms: Iterable[Array | float], most: Array | float, precision: Precision) -> Array:
    """Whether all sums of whole multiples of the terms are representable, up to a magnitude of `most`."""
    step = np.ldexp(1.0, np.frexp(most)[1] - precision.digits)
    return np.asarray(sum(np.fmod(term, step) != 0 for term in terms) == 0)
