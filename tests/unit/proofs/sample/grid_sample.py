"""GridSample as people write it."""

import itertools
import math

import numpy as np


def mirror(x, low, high):
    if high == low:
        return x * 0
    x = abs(x - low) % (2 * (high - low))
    return low + np.minimum(x, 2 * (high - low) - x)


def plain_taps(x, length, mode, padding, align, rounding, a, pad_first):
    """One axis of a kernel as people write it: pairs of a pixel's index and its weight."""
    edges = (0, length - 1) if align else (-0.5, length - 0.5)
    if pad_first and padding != "zeros":
        x = np.clip(mirror(x, *edges) if padding == "reflection" else x, 0, length - 1).astype(x.dtype)
    start = rounding(x) if mode == "nearest" else x - x % 1
    t = x - start
    weights = {0: t * 0 + 1} if mode == "nearest" else {0: 1 - t, 1: t}
    if mode == "cubic":
        weights = {k: ((a + 2) * s - (a + 3)) * s * s + 1 for k, s in ((0, t), (1, 1 - t))}
        weights |= {k: ((a * s - 5 * a) * s + 8 * a) * s - 4 * a for k, s in ((-1, t + 1), (2, 2 - t))}
    for offset, weight in weights.items():
        index = start.astype(np.float64) + offset
        if padding == "zeros":
            weight = weight * ((index >= 0) & (index < length))
        index = mirror(index, *edges) if padding == "reflection" else index
        yield np.clip(index, 0, length - 1).astype(int), weight


def plain(call, real=np.float32, coordinate=None, rounding=np.rint, a=-0.75, pad_first=None, raw=False):
    """GridSample in the arithmetic of `real`, with room for planted faults."""
    _, _, attributes, (image, grid) = call
    mode, padding, align = attributes.values()
    pad_first = mode == "linear" if pad_first is None else pad_first
    axes = []
    for axis, length in enumerate(image.shape[2:]):
        g = (coordinate or real)(grid[..., -1 - axis])
        x = real((g + 1) / 2 * (length - 1) if align else ((g + 1) * length - 1) / 2)
        axes.append(list(plain_taps(x, length, mode, padding, align, rounding, a, pad_first)))
    batch = np.arange(len(image)).reshape(-1, *[1] * (grid.ndim - 2))
    pixels, total = real(np.moveaxis(image, 1, -1)), 0
    for taps in itertools.product(*axes):
        indices, weights = zip(*taps, strict=True)
        total = total + pixels[(batch, *indices)] * math.prod(weights)[..., None]
    total = np.moveaxis(total, -1, 1)
    if image.dtype.kind in "iu":
        total = np.clip(total, np.iinfo(image.dtype).min, np.iinfo(image.dtype).max)
    return total if raw else total.astype(image.dtype)


def away_from_zero(x):
    return np.trunc(x + np.copysign(x.dtype.type(0.5), x))


def grid_sample(node, **faults):
    """For finite images that it interpolates, at coordinates that its arithmetic can follow."""
    image, grid, mode = node.array(0), node.array(1), node.attribute("mode").removeprefix("bi")
    if mode == "nearest" or "float" not in image.dtype.name or not image.size:
        return None
    if not (np.isfinite(image).all() and (abs(grid) < 100).all()):
        return None
    attributes = {"mode": mode} | {name: node.attribute(name) for name in ("padding_mode", "align_corners")}
    real = np.promote_types(image.dtype, np.float32).type
    return plain(("GridSample", 22, attributes, (image, grid)), real, **faults)
