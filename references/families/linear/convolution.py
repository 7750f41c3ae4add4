"""Conv, ConvInteger and ConvTranspose."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Array, Shape
from ...inexact import Arithmetic
from ...node import CheckedNode
from ...precision import working_precision
from ...result import Result
from ...rulings import Ruling, touched
from ...sliding import SlidingWindow, per_axis, spatial_shape, stated_axes, window_of
from .products import Estimate, Products, is_whole, magnitudes, summed

TRANSFORMS = Ruling(
    "transformed convolution",
    refusable=False,
    ours="A convolution's error is that of a sum of its products",
    other="Without strides and dilations, that of Winograd's method or an FFT, which mix an image's pixels",
)
_TRANSFORM_GROWTH = 1024
_TRANSFORM_ROUNDINGS = 64
_SMALL, _BELOW_A_LOST_TERM = 4, 0.5
"""On whole numbers that small, a transform excuses less than one wrong term."""


@dataclass(frozen=True)
class Convolution:
    window: SlidingWindow
    """A transposed convolution slides it over the output, with a window for each pixel of the input."""
    transposed: bool
    shape: Shape
    filters: Array
    """The weights, by group, output channel, input channel and tap."""

    def __call__(self, x: Array, filters: Array) -> Array:
        groups, outputs, inputs = filters.shape[:3]
        x = x.reshape(len(x), groups, inputs, *x.shape[2:])
        y = np.zeros((len(x), groups, outputs, *self.shape[2:]), x.dtype)
        by_tap = np.ascontiguousarray(np.moveaxis(filters, (0, 1, 2), (-3, -2, -1)))
        for tap, windows, pixels in self.window.taps():
            source, target = (windows, pixels) if self.transposed else (pixels, windows)
            read, written = x[source], y[target]
            columns = read.reshape(*read.shape[:3], math.prod(read.shape[3:]))
            written += (by_tap[tap] @ columns).reshape(written.shape)
        return y.reshape(self.shape)

    def per_channel(self, array: Array) -> Array:
        return array.reshape(-1, *(1 for _ in self.window.axes))


def convolution_of(node: CheckedNode) -> Convolution:
    lengths, groups = spatial_shape(node), node.attribute("group")
    (images, channels, *_), w = node.required(0).shape, node.array(1)
    kernel, transposed = w.shape[2:], "output_padding" in node.signature.attribute_types
    if len(kernel) != len(lengths):
        raise node.invalid(f"the weights must have rank {len(lengths) + 2}, not {w.ndim}")
    if "kernel_shape" in node.given and tuple(node.attribute("kernel_shape")) != kernel:
        raise node.invalid(f"kernel_shape must be that of the weights, {list(kernel)}")
    if groups < 1 or len(w) % groups or channels != (len(w) if transposed else w.shape[1] * groups):
        raise node.invalid(f"weights {list(w.shape)} in {groups} groups do not fit {channels} channels")
    filters = w.reshape(groups, len(w) // groups, *w.shape[1:])
    if transposed:
        window = _transposed_window(node, kernel)
        shape = (images, groups * w.shape[1], *window.lengths)
        return Convolution(window, True, shape, filters.swapaxes(1, 2))
    window = window_of(node, kernel)
    return Convolution(window, False, (images, len(w), *window.counts), filters)


def _transposed_window(node: CheckedNode, kernel: Shape) -> SlidingWindow:
    rank, auto_pad, wanted = len(kernel), node.attribute("auto_pad"), node.attribute("output_shape")
    if wanted is not None and len(wanted) != rank:
        raise node.invalid(
            f"output_shape must have {rank} lengths, not {wanted}", house=len(wanted) == rank + 2
        )
    axes = stated_axes(node, kernel)
    for place, (axis, extra) in enumerate(zip(axes, per_axis(node, "output_padding", rank, 0), strict=True)):
        if extra >= max(axis.stride, axis.dilation):
            raise node.invalid(f"output_padding {extra} must be less than the stride or the dilation")
        count = axis.length
        if wanted is None and not auto_pad.startswith("SAME"):
            length = (count - 1) * axis.stride + axis.extent + extra - axis.begin - axis.end
            axes[place] = replace(axis, length=length, count=count)
        else:
            length = count * axis.stride if wanted is None else int(wanted[place])
            fitted = replace(axis, length=length - extra, count=count).padded_to_fit(auto_pad)
            # The official tests put one missing pixel at the end, but none of them has SAME_UPPER.
            is_disputed = fitted.is_disputed or (auto_pad == "SAME_UPPER" and fitted.overhang < 0)
            axes[place] = replace(fitted, length=length, is_disputed=is_disputed)
        if min(length, count) < 1:
            raise node.invalid(f"an axis of {count} pixels would get {length}", house=length >= 0)
    return SlidingWindow(tuple(axes))


def conv(node: CheckedNode) -> Result:
    x, convolution = node.array(0), convolution_of(node)
    filters, channels, axes = convolution.filters, convolution.shape[1], convolution.window.axes
    bias = np.zeros(channels, x.dtype) if node.optional(2) is None else node.array(2)
    if bias.shape != (channels,):
        raise node.invalid(f"B must have the shape [{channels}], not {list(bias.shape)}")

    def products() -> Products:
        return Products(convolution, (x, filters), convolution.per_channel(bias))

    def amended(estimate: Estimate, arithmetic: Arithmetic) -> Estimate:
        # A kernel may skip the padding, or multiply its zeros by a weight that is not finite.
        is_finite = np.isfinite(filters).all(tuple(range(2, filters.ndim)))
        estimate = estimate.allowing_non_finite(convolution.per_channel(np.asarray(~is_finite)))
        return _transformed(estimate, convolution, x, bias) if arithmetic.takes(TRANSFORMS) else estimate

    is_dense = all(axis.stride == axis.dilation == 1 for axis in axes)
    rulings = touched({TRANSFORMS: is_dense and any(axis.kernel > 1 for axis in axes)})
    return convolution.window.ruled(summed(convolution.shape, x.dtype, products, amended, rulings))


def _transformed(estimate: Estimate, convolution: Convolution, x: Array, bias: Array) -> Estimate:
    """The error follows the greatest pixel of each channel, wherever in the image that lies."""
    precision, filters = working_precision(x.dtype), convolution.filters
    groups, _, inputs = filters.shape[:3]
    greatest = np.abs(x.astype(np.float64)).max(tuple(range(2, x.ndim)), initial=0)
    weights = magnitudes(filters).sum(tuple(range(3, filters.ndim)))
    size = _TRANSFORM_GROWTH * (weights @ greatest.reshape(len(x), groups, inputs, 1))
    size = size.reshape(len(x), *convolution.per_channel(bias).shape) + convolution.per_channel(
        magnitudes(bias)
    )
    error = (inputs + _TRANSFORM_ROUNDINGS) * (precision.u * size + precision.smallest_normal)
    error = np.where(np.isfinite(error), error, 0)
    if all(
        is_whole(sizes) and sizes.max(initial=0) <= _SMALL for sizes in map(magnitudes, (x, filters, bias))
    ):
        error = np.minimum(error, _BELOW_A_LOST_TERM)
    return replace(estimate, error=estimate.error + error).allowing_non_finite(~(size <= precision.largest))


def conv_integer(node: CheckedNode) -> Result:
    x, convolution = node.array(0), convolution_of(node)
    filters, channels = convolution.filters, convolution.shape[1]
    x_zero, w_zero = (np.zeros((), np.int8) if node.optional(n) is None else node.array(n) for n in (2, 3))
    if x_zero.shape not in ((), (1,)):
        raise node.invalid(f"x_zero_point must be a scalar, not {list(x_zero.shape)}", house=x_zero.size == 1)
    if w_zero.shape not in ((), (1,), (channels,)):
        message = f"w_zero_point must be a scalar or have the shape [{channels}], not {list(w_zero.shape)}"
        raise node.invalid(message, house=w_zero.size in (1, channels))

    def products() -> Products:
        """The zero point is taken off first, so padding stands for it."""
        zeros = np.broadcast_to(w_zero, channels).reshape(*filters.shape[:2], *(1,) * (filters.ndim - 2))
        return Products(convolution, (x.astype(np.int16) - x_zero, filters.astype(np.int16) - zeros))

    return convolution.window.ruled(summed(convolution.shape, node.output_dtype(), products))
