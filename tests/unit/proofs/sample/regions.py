"""AffineGrid, RoiAlign and NonMaxSuppression."""

import operator

import numpy as np

from proofs import forward_sum, in_float32


def affine_grid(node, add=forward_sum, depth_aligned=None):
    theta, (_, _, *lengths), aligned = (
        in_float32(node.array(0)),
        node.vector(1),
        node.attribute("align_corners"),
    )
    lines = []
    for axis, length in enumerate(lengths):
        i, one = np.arange(length, dtype=theta.dtype), theta.dtype.type(1)
        own = aligned if depth_aligned is None or axis > len(lengths) - 3 else depth_aligned
        lines.append(i * (2 * one / (length - 1)) - 1 if own else (i + 0.5) * (2 * one / length) - 1)
    points = np.stack([*np.meshgrid(*lines, indexing="ij")[::-1], np.ones(lengths, theta.dtype)], -1)
    matrices = theta.reshape(len(theta), *[1] * len(lengths), *theta.shape[1:])
    return add(matrices * points[..., None, :], -1).astype(node.array(0).dtype)


def roi_align(node, add=forward_sum, counting=np.ceil, lowest=-np.inf, shifts_first=False, batch=int):
    image, rois = in_float32(node.array(0)), in_float32(node.array(1))
    shift = 0.5 * (node.attribute("coordinate_transformation_mode") == "half_pixel")
    scale, bins = (
        node.attribute("spatial_scale"),
        [node.attribute(f"output_{n}") for n in ("height", "width")],
    )
    out = np.zeros((len(rois), image.shape[1], *bins), image.dtype)
    if len(rois) > 40:
        return None
    for number, roi in enumerate((rois - shift) * scale if shifts_first else rois * scale - shift):
        samples = image[batch(node.array(2)[number])]
        for (start, end), count in zip((roi[1::2], roi[::2]), bins, strict=True):
            step, length = (end - start if shift else np.maximum(end - start, 1)) / count, samples.shape[1]
            ratio = node.attribute("sampling_ratio") or max(1, int(counting(step)))
            own, within = np.ix_(np.arange(count, dtype=image.dtype), np.arange(ratio, dtype=image.dtype))
            x = start + own * step + (within + 0.5) * step / ratio
            is_inside, x = (x >= -1) & (x <= length), np.clip(x, 0, length - 1)
            low, lines = x.astype(int), np.moveaxis(samples, 1, -1)
            between = lines[..., low] * (1 - x % 1) + lines[..., np.minimum(low + 1, length - 1)] * (x % 1)
            samples = np.where(is_inside, between, 0)
        samples = samples.swapaxes(2, 3).reshape(*out.shape[1:], samples.shape[2] * samples.shape[4])
        is_max = node.attribute("mode") == "max"
        out[number] = samples.max(-1, initial=lowest) if is_max else add(samples, -1) / samples.shape[-1]
    return out.astype(node.array(0).dtype)


def suppression(node, too_much=operator.gt, is_kept=operator.ge, orders_corners=True, block=None):
    boxes, scores = node.array(0), node.array(1)
    most, threshold, least = (
        default if node.optional(n) is None else node.array(n).item()
        for n, default in ((2, 0), (3, 0), (4, -np.inf))
    )
    if scores.size > 1000:
        return None
    low, high = boxes[..., :2], boxes[..., 2:]
    if node.attribute("center_point_box"):
        low, high = low - high / 2, low + high / 2
    if orders_corners:
        low, high = np.minimum(low, high), np.maximum(low, high)
    rows = []
    for batch, label in np.ndindex(scores.shape[:2]):
        own, start, end, chosen = scores[batch, label], low[batch], high[batch], 0
        left = np.array([box for box in np.argsort(-own, kind="stable") if is_kept(own[box], least)], int)
        while left.size and chosen < most:
            box, left, chosen, areas = left[0], left[1:], chosen + 1, (end - start).prod(1)
            shared = np.maximum(np.minimum(end[box], end) - np.maximum(start[box], start), 0).prod(1)
            gone = too_much(shared / (areas[box] + areas - shared), np.float32(threshold))[left]
            left = left[~(gone & (block is None or left // block == box // block))]
            rows.append((batch, label, box))
    return np.int64(rows).reshape(-1, 3)
