"""Windows as a kernel reads them: by the index of each tap."""

import math
from dataclasses import replace

import numpy as np

from kernelproof.references.sliding import SlidingWindow

MOST_TERMS = 400_000
"""The plain kernels hold every term at once, so they decline more."""


def places(window):
    """For each axis, the pixel of each tap of each window, shaped to broadcast to windows and taps."""
    rank = len(window.axes)
    grids = np.indices((*window.counts, *(axis.kernel for axis in window.axes)), sparse=True)
    return [
        grids[n] * axis.stride + grids[rank + n] * axis.dilation - axis.begin
        for n, axis in enumerate(window.axes)
    ]


def taps_of(window):
    return math.prod(axis.kernel for axis in window.axes)


def flat_taps(window, array):
    return np.broadcast_to(array, (*window.counts, *(axis.kernel for axis in window.axes))).reshape(
        math.prod(window.counts), -1
    )


def pixels(window):
    """By window and tap: the index into one flat image, and whether the tap lies on the image."""
    each = places(window)
    inside = math.prod((own >= 0) & (own < length) for own, length in zip(each, window.lengths, strict=True))
    return flat_taps(window, np.ravel_multi_index(each, window.lengths, mode="clip")), flat_taps(
        window, inside
    ) > 0


def flat_images(x):
    return x.reshape(*x.shape[:2], math.prod(x.shape[2:]))


def each_axis(change):
    """A fault of geometry. `change` gives an axis's wrong fields."""
    return lambda node, window: SlidingWindow(
        tuple(replace(axis, **change(node, axis)) for axis in window.axes)
    )


@each_axis
def same_lower_as_upper(node, axis):
    return {"begin": axis.end, "end": axis.begin} if node.attribute("auto_pad") == "SAME_LOWER" else {}


@each_axis
def symmetric_pads(_, axis):
    return {"begin": max(axis.begin, axis.end)}


@each_axis
def stride_dilates_too(_, axis):
    return {"dilation": axis.stride} if min(axis.stride, axis.dilation) > 1 else {}
