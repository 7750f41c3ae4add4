import math

import numpy as np

from kernelproof.references.families.pool import pool_window
from proofs import ORDERS, Differs, Kernel, Proof, forward_sum, in_float32
from proofs.sliding import (
    MOST_TERMS,
    flat_images,
    flat_taps,
    pixels,
    places,
    same_lower_as_upper,
    stride_dilates_too,
    taps_of,
)


def pool(combine, geometry=lambda node, window: window, **options):
    def compute(node):
        x, window = node.array(0), geometry(node, pool_window(node))
        shape = (*x.shape[:2], *window.counts)
        if math.prod(shape) * taps_of(window) > MOST_TERMS:
            return None
        index, inside = pixels(window)
        values, *rest = combine(node, window, flat_images(in_float32(x))[..., index], inside, **options)
        return [values.astype(x.dtype).reshape(shape), *(part.reshape(shape) for part in rest)]

    return compute


def mean(node, window, taps, inside, add=forward_sum, always_counts_overhang=False):
    counted = inside | bool(node.attribute("count_include_pad"))
    if always_counts_overhang:
        ends = (axis.length + axis.end for axis in window.axes)
        counted |= flat_taps(
            window, sum(own >= end for own, end in zip(places(window), ends, strict=True)) > 0
        )
    return [add(np.where(inside, taps, 0), -1) / counted.sum(-1).astype(taps.dtype)]


def norm(node, window, taps, inside, add=forward_sum, size=np.abs):
    p = taps.dtype.type(node.attribute("p"))
    return [add(np.where(inside, size(taps), 0) ** p, -1) ** (1 / p)]


def greatest(node, window, taps, inside, padding=-np.inf, start=-np.inf, last_of_ties=False, by_image=False):
    taps = np.where(inside, taps.astype(np.float64), padding)
    values = taps.max(-1, initial=start)
    is_chosen = inside & (taps == values[..., None])
    chosen = taps.shape[-1] - 1 - is_chosen[..., ::-1].argmax(-1) if last_of_ties else is_chosen.argmax(-1)
    index = pixels(window)[0][np.arange(len(inside)), chosen]
    if node.attribute("storage_order"):
        index = np.ravel_multi_index(
            np.unravel_index(index.ravel(), window.lengths), window.lengths, order="F"
        )
    planes = np.arange(math.prod(taps.shape[:2])).reshape(*taps.shape[:2], 1)
    planes = planes % max(1, taps.shape[1]) if by_image else planes
    return [values, index.reshape(values.shape) + planes * math.prod(window.lengths)]


def whole_warps(terms, axis):
    return forward_sum(terms[..., : terms.shape[-1] // 32 * 32 or None], axis)


def one_block(terms, axis):
    return forward_sum(terms[..., :1024], axis)


def rounds_up_under_auto_pad(case):
    return case.attributes.get("ceil_mode") and case.attributes.get("auto_pad", "NOTSET") != "NOTSET"


SUMS = {"AveragePool": mean, "GlobalAveragePool": mean, "LpPool": norm, "GlobalLpPool": norm}

PROOF = Proof(
    sound=[
        *(
            Kernel(op, name, pool(combine, add=add))
            for op, combine in SUMS.items()
            for name, add in ORDERS.items()
        ),
        Kernel("MaxPool", "the first of equals", pool(greatest)),
        Kernel("MaxPool", "the last of equals", pool(greatest, last_of_ties=True)),
        Kernel("GlobalMaxPool", "plain", pool(greatest)),
    ],
    planted=[
        Kernel(
            "AveragePool", "an overhang counts though pads do not", pool(mean, always_counts_overhang=True)
        ),
        Kernel("AveragePool", "SAME_LOWER pads like SAME_UPPER", pool(mean, same_lower_as_upper)),
        Kernel("GlobalAveragePool", "the last part of a warp is dropped", pool(mean, add=whole_warps)),
        Kernel("GlobalLpPool", "one block sums at most 1,024 terms", pool(norm, add=one_block)),
        Kernel("LpPool", "no absolute value", pool(norm, size=np.positive)),
        Kernel("MaxPool", "padding counts as zero", pool(greatest, padding=0)),
        Kernel("MaxPool", "a dilated window steps by the stride", pool(greatest, stride_dilates_too)),
        Kernel("MaxPool", "indices start again with each image", pool(greatest, by_image=True)),
        Kernel("GlobalMaxPool", "starts from the lowest finite value", pool(greatest, start=-3.4e38)),
    ],
    official={
        "test_averagepool_2d_ceil_last_window_starts_on_pad": "Its output is written to four decimals."
    },
    inference=[
        Differs(
            op, "It rounds up under auto_pad, where the text's formula does not.", rounds_up_under_auto_pad
        )
        for op in ("AveragePool", "LpPool", "MaxPool")
    ],
)
