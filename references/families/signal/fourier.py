"""DFT and STFT. docs/numerics.md derives the bound."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...arrays import Array, DType, Shape, is_half
from ...expectation import Expectation
from ...interval import around
from ...node import CheckedNode
from ...precision import FLOAT32, precision_of, working_precision
from ...result import Result
from ...rulings import EMPTY_OUTPUT, FLOAT64_ACCURACY, HALF_ARITHMETIC, Readings, Ruling, touched
from .scalars import positive, scalar

REDUCED_ANGLES = Ruling(
    "angles of a transform",
    refusable=False,
    ours="DFT and STFT take whole turns off an angle before they round it",
    other="The angle is rounded as it is, so that its error grows with the length",
)
SIGNAL_OF_RANK_2 = Ruling(
    "STFT of rank 2",
    refusable=True,
    has_other_reading=False,
    ours="A signal of shape `[batch, length]`, as exported models have, is real",
)
_STAGE_ROUNDINGS = 20
"""Of a butterfly: 16 in its twiddle factor, 3 in the product and 1 in the sum."""
_ANGLE_ROUNDINGS = 12 * math.pi
"""Per unit of length: three chirps, each with four roundings of an angle up to pi times the length."""


def dft(node: CheckedNode) -> Result:
    shape, inverse, onesided = _signal_shape(node), node.flag("inverse"), node.flag("onesided")
    if node.version < 20:
        number = node.attribute("axis")
    else:
        number = -2 if node.optional(2) is None else int(scalar(node, 2))
    if (axis := node.axis(number, len(shape))) == len(shape) - 1:
        raise node.invalid(f"axis {number} is that of the real and imaginary parts")
    to_real = onesided and inverse
    if onesided and shape[-1] != 1 + inverse:
        raise node.invalid(
            f"a one-sided transform in this direction needs {'complex' if inverse else 'real'} input"
        )
    length = positive(node, 1, default=2 * (shape[axis] - 1) if to_real else shape[axis])
    bins = length // 2 + 1 if onesided and not inverse else length

    def signals(wide: DType) -> Array:
        given = np.moveaxis(_complex(node.array(0), wide), axis, -1)
        return _whole_spectrum(given, length) if to_real else given[..., :length]

    output = (*shape[:axis], bins, *shape[axis + 1 : -1], 1 if to_real else 2)
    return _Transform(output, node.output_dtype(), signals, length, axis, inverse)


def stft(node: CheckedNode) -> Result:
    given, onesided, window = tuple(node.required(0).shape), node.flag("onesided"), node.optional(2)
    shape = (*given, 1) if len(given) == 2 else _signal_shape(node)
    if len(shape) != 3:
        raise node.invalid(f"signal must have rank 3, not {len(shape)}")
    if onesided and shape[-1] == 2:
        raise node.invalid("a complex signal has no one-sided transform", house="onesided" not in node.given)
    if window is not None and len(window.shape) != 1:
        raise node.invalid(f"window must have rank 1, not {len(window.shape)}")
    step, length = (
        positive(node, 1),
        positive(node, 3, default=shape[1] if window is None else window.shape[0]),
    )
    if window is not None and window.shape[0] != length:
        raise node.invalid(f"the window's length {window.shape[0]} is not frame_length {length}")
    if (frames := (shape[1] - length) // step + 1) < 1:
        raise node.invalid(f"a frame of {length} is longer than the signal's {shape[1]}", house=frames == 0)

    def signals(wide: DType) -> Array:
        framed = sliding_window_view(_complex(node.array(0).reshape(shape), wide), length, axis=1)[:, ::step]
        return framed if window is None else np.asarray(framed * node.array(2).astype(wide))

    output = (shape[0], frames, length // 2 + 1 if onesided else length, 2)
    rulings = touched({SIGNAL_OF_RANK_2: shape != given})
    return _Transform(output, node.output_dtype(), signals, length, axis=2, inverse=False, rests_on=rulings)


def _signal_shape(node: CheckedNode) -> Shape:
    shape = tuple(node.required(0).shape)
    if len(shape) < 2 or shape[-1] not in (1, 2):
        raise node.invalid(
            f"a signal needs an axis, and then one of length 1 or 2, not the shape {list(shape)}"
        )
    return shape


def _complex(parts: Array, wide: DType) -> Array:
    values = parts.astype(wide)
    return np.asarray(values[..., 0] + 1j * (values[..., 1] if parts.shape[-1] == 2 else 0))


def _whole_spectrum(half: Array, length: int) -> Array:
    """X[length - k] is the conjugate of X[k]."""
    whole, used = np.zeros((*half.shape[:-1], length), half.dtype), half[..., : length // 2 + 1]
    whole[..., -np.arange(used.shape[-1])] = used.conj()
    whole[..., : used.shape[-1]] = used
    return whole


@dataclass(eq=False)
class _Transform(Result):
    shape: Shape
    dtype: DType
    signals: Callable[[DType], Array]
    """Complex, along the last axis, and no longer than `length`."""
    length: int
    axis: int
    """Of the output."""
    inverse: bool
    rests_on: Sequence[Ruling] = ()

    @cached_property
    def _signals(self) -> Array:
        return self.signals(working_precision(self.dtype).wide)

    @cached_property
    def _spectrum(self) -> Array:
        return np.asarray((np.fft.ifft if self.inverse else np.fft.fft)(self._signals, self.length))

    def expect(self, at: Array | None, readings: Readings) -> Expectation:
        spectrum = self._spectrum
        error, graded = self._bound(readings)
        if self.shape[-1] == 1:
            # Only imaginary parts that no real signal has can leave these. A kernel may let them leak.
            error = error + 2 * np.abs(spectrum.imag).max(-1, keepdims=True)
        spectrum = spectrum[..., : self.shape[self.axis]]
        parts = np.stack([spectrum.real, spectrum.imag][: self.shape[-1]], -1)

        def placed(array: Array) -> Array:
            whole = np.broadcast_to(np.moveaxis(array, -2, self.axis), self.shape)
            return whole if at is None else np.asarray(whole[np.unravel_index(at, self.shape)])

        error = np.where(graded, error, 0)
        return around(placed(parts), placed(error[..., None]), self.dtype, placed(graded[..., None]))

    def rulings(self) -> list[Ruling]:
        return list(self.rests_on) + touched(
            {
                EMPTY_OUTPUT: 0 in self.shape,
                REDUCED_ANGLES: True,
                HALF_ARITHMETIC: is_half(self.dtype),
                FLOAT64_ACCURACY: self.dtype == np.float64,
            }
        )

    def _bound(self, readings: Readings) -> tuple[Array, Array]:
        """For each signal: the error, and whether every algorithm keeps to the normal numbers."""
        precision = FLOAT32 if FLOAT64_ACCURACY in readings else working_precision(self.dtype)
        sizes, n = np.abs(self._signals), self.length
        total, norm = sizes.sum(-1, keepdims=True), np.sqrt(np.square(sizes).sum(-1, keepdims=True))
        terms, stages = np.count_nonzero(sizes, -1, keepdims=True), math.log2(n) + 4
        # A direct sum, and Bluestein's three FFTs. One FFT by itself is within the latter.
        error = precision.u * (terms * total + 3 * _STAGE_ROUNDINGS * stages * math.sqrt(2 * n) * norm)
        least, most = n * precision.smallest_normal / precision.u, precision.largest / (4 * n) ** 1.5
        graded = (norm == 0) | ((norm > least) & (norm < most))
        if REDUCED_ANGLES in readings:
            error += precision.u * _ANGLE_ROUNDINGS * n * total
        if HALF_ARITHMETIC in readings:
            half = precision_of(self.dtype)
            error += (terms + 4 * stages) * (half.u * total + n * half.smallest_subnormal)
            graded &= total < half.largest
        return error / n if self.inverse else error, graded
