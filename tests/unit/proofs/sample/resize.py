"""Resize, axis by axis, with coordinates in the kernel's own arithmetic."""

import numpy as np

from kernelproof.references.families.sample.resize.geometry import CROP, resized_axes
from proofs import forward_sum

ROUNDINGS = {
    "round_prefer_floor": lambda x: np.ceil(x - 0.5),
    "round_prefer_ceil": lambda x: np.floor(x + 0.5),
    "floor": np.floor,
    "ceil": np.ceil,
}


def coordinates(axis, real, renamed):
    i, name = np.arange(axis.resized).astype(real), renamed.get(axis.transformation, axis.transformation)
    step, last = 1 / (real(axis.scale.numerator) / real(axis.scale.denominator)), axis.length - 1
    start, end = real(axis.start), real(axis.end)
    if axis.is_kept:
        return i
    if axis.resized == 1 and name in ("align_corners", "pytorch_half_pixel", CROP):
        return i + (start + end) / 2 * last * (name == CROP)
    if name in ("align_corners", CROP):
        return start * last + i * ((end - start) * last / (axis.resized - 1))
    if name == "half_pixel_symmetric":
        return axis.length / 2 * (1 - axis.resized * step / axis.length) + (i + 0.5) * step - 0.5
    return {"asymmetric": i * step, "tf_half_pixel_for_nn": (i + 0.5) * step}.get(
        name, (i + 0.5) * step - 0.5
    )


def weights(s, a):
    if a is None:
        return np.maximum(1 - s, 0)
    inner, outer = ((a + 2) * s - (a + 3)) * s * s + 1, ((a * s - 5 * a) * s + 8 * a) * s - 4 * a
    return np.where(s <= 1, inner, np.where(s < 2, outer, 0))


def resize(node, add=forward_sum, renamed=(), ignored=(), roundings=(), coordinate=None, outside=np.greater):
    """`renamed` swaps coordinate transformations, and `ignored` names attributes."""

    def attribute(name):
        return node.signature.defaults.get(name) if name in ignored else node.attribute(name)

    image, axes, mode = node.array(0), resized_axes(node), node.attribute("mode")
    dtype, shape = image.dtype, [axis.resized for axis in axes]
    if dtype.kind in "cO" or 0 in shape:
        return None
    is_wide = mode != "nearest" and dtype.itemsize >= (4 if dtype.kind in "iu" else 8)
    real, beyond = np.float64 if is_wide else np.float32, np.zeros(shape, bool)
    image = image if mode == "nearest" else image.astype(real)
    for number, axis in enumerate(axes):
        x, last = coordinates(axis, real, dict(renamed)), axis.length - 1
        x = x if coordinate is None or axis.is_kept else x.astype(coordinate).astype(real)
        if axis.transformation == CROP and not axis.is_kept:
            np.moveaxis(beyond, number, -1)[..., (x < 0) | outside(x, last)] = True
        if mode == "nearest":
            rounding = (ROUNDINGS | dict(roundings))[attribute("nearest_mode")]
            image = image.take(np.clip(rounding(x), 0, last).astype(int), number)
        elif not axis.is_kept:
            squeeze = real(min(1, axis.scale) if attribute("antialias") else 1)
            radius = int(np.ceil((2 if mode == "cubic" else 1) / squeeze))
            taps = np.floor(x)[:, None] + np.arange(1 - radius, radius + 1, dtype=real)
            w = weights(
                abs(taps - x[:, None]) * squeeze, attribute("cubic_coeff_a") if mode == "cubic" else None
            )
            if attribute("exclude_outside"):
                w = w * ((taps >= 0) & (taps <= last))
            if attribute("exclude_outside") or attribute("antialias"):
                w = w / add(w, 1)[:, None]
            terms = np.moveaxis(image, number, -1)[..., np.clip(taps, 0, last).astype(int)] * w
            image = np.moveaxis(add(np.where(w == 0, 0, terms), -1), -1, number)
    if mode != "nearest" and dtype.kind in "iu":
        limits = np.iinfo(dtype)
        image = np.clip(np.rint(image).astype(np.longdouble), limits.min, np.longdouble(limits.max))
    return np.where(beyond, np.float32(attribute("extrapolation_value")).astype(dtype), image.astype(dtype))
