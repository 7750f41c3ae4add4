"""NonMaxSuppression: for each batch and class, the best boxes that no better chosen one overlaps too much."""

from __future__ import annotations

import numpy as np

from ...arrays import Array
from ...errors import Undefined
from ...node import CheckedNode
from ...precision import FLOAT32

_MOST_SCORES = 1 << 21
_MOST_COMPARISONS = 1 << 23


def non_max_suppression(node: CheckedNode) -> Array:
    boxes, scores, is_centred = node.array(0), node.array(1), node.flag("center_point_box")
    if scores.ndim != 3 or boxes.shape != (len(scores), scores.shape[2], 4):
        raise node.invalid(f"boxes of shape {list(boxes.shape)} do not fit scores of {list(scores.shape)}")
    most, threshold, least = _scalar(node, 2, 0), _scalar(node, 3, 0), _scalar(node, 4, -np.inf)
    if most < 0:
        raise node.invalid(f"max_output_boxes_per_class is {most}", house=True)
    if not 0 <= threshold <= 1:
        raise node.invalid(f"iou_threshold must lie in [0, 1], not {threshold}")
    if scores.size > _MOST_SCORES:
        raise Undefined("NonMaxSuppression: there are too many boxes to judge")
    if np.isnan(scores).any() or np.isnan(least) or not (np.abs(boxes) < 2.0**60).all():
        raise Undefined("NonMaxSuppression: a score is NaN, or the area of a box may not be finite")
    if is_centred and (boxes[..., 2:] < 0).any():
        raise Undefined("NonMaxSuppression: a box has a negative width or height")
    overlaps, (_, classes, count) = _Overlaps(boxes, is_centred, threshold), scores.shape

    # The candidates of all classes in one list: class by class, and the best first.
    order = np.argsort(-scores, axis=2, kind="stable")
    batch, label, place = np.nonzero(np.take_along_axis(scores, order, 2) >= least)
    rows = np.stack([batch, label, order[batch, label, place]], axis=1).astype(np.int64)
    group, box = batch * classes + label, batch * count + rows[:, 2]
    left, chosen, comparisons = np.arange(len(rows)), np.zeros(len(rows), bool), 0
    while most and left.size:
        leads = np.diff(group[left], prepend=-1) > 0
        chosen[left[leads]] = True
        if not (most := most - 1):
            break
        if (comparisons := comparisons + left.size + 1000) > _MOST_COMPARISONS:
            raise Undefined("NonMaxSuppression: there are too many pairs of boxes to judge")
        leader, left = left[leads][np.cumsum(leads) - 1][~leads], left[~leads]
        left = left[~overlaps.too_much(box[leader], box[left])]
    return np.asarray(rows[chosen])


def _scalar(node: CheckedNode, position: int, default: float) -> float:
    if node.optional(position) is None:
        return default
    if (array := node.array(position)).size != 1 or array.ndim > 1:
        name = node.signature.inputs[position].name
        raise node.invalid(
            f"{name} must be a scalar, not of shape {list(array.shape)}", house=array.size == 1
        )
    value: float = array.item()
    return value


class _Overlaps:
    def __init__(self, boxes: Array, is_centred: bool, threshold: float) -> None:
        first, second = boxes.astype(np.float64).reshape(-1, 2, 2).transpose(1, 2, 0)
        ends = (first - second / 2, first + second / 2) if is_centred else (first, second)
        self._low, self._high, self._threshold = np.minimum(*ends), np.maximum(*ends), threshold
        # On a grid of 1,024 steps each way from 0, no area rounds.
        corners = np.stack(ends)
        reach = np.abs(corners).max(initial=0)
        step = 2.0 ** (np.frexp(reach)[1] - 10)
        self._side_error = 4 * FLOAT32.u * reach * np.any(corners / step != np.rint(corners / step))

    def too_much(self, first: Array, second: Array) -> Array:
        """Raises `Undefined` where rounding may decide it, since the output's very shape is then open."""
        (low, high), (other_low, other_high) = (
            (self._low.take(box, 1), self._high.take(box, 1)) for box in (first, second)
        )
        sides, other_sides = high - low, other_high - other_low
        shared = np.minimum(high, other_high) - np.maximum(low, other_low)
        intersection = np.maximum(shared, 0).prod(0)
        union = sides.prod(0) + other_sides.prod(0) - intersection
        excess = intersection - self._threshold * union
        if self._side_error:
            error = 3 * self._side_error * (sides + other_sides).sum(0) + 10 * FLOAT32.u * union
            in_doubt = (np.abs(excess) <= error) & (shared.min(0) >= -self._side_error)
        else:
            in_doubt = (excess > 0) & ((intersection / union).astype(np.float32) <= self._threshold)
        if (in_doubt | ((intersection > 0) & (intersection < FLOAT32.smallest_normal))).any():
            raise Undefined("NonMaxSuppression: an overlap is too near iou_threshold to tell")
        return np.asarray(excess > 0)
