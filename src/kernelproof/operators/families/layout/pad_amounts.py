"""How much Pad adds to, or crops from, each end of each axis."""

import math
from dataclasses import replace

import numpy as np

from ....core.case import Case
from ...choices import Choices
from ...tensors import Shape, int64

Amounts = list[tuple[int, int]]


def flat(amounts: Amounts) -> list[int]:
    return [begin for begin, _ in amounts] + [end for _, end in amounts]


def with_amounts(case: Case, amounts: Amounts) -> Case:
    """Give the amounts in the form of the case's opset, without `axes`."""
    if case.opset < 11:
        return case.with_attributes(**{"paddings" if case.opset == 1 else "pads": flat(amounts)})
    return replace(case, inputs=case.inputs[:3]).with_input(1, int64(flat(amounts)))


def amounts_of(case: Case) -> Amounts:
    pads = np.asarray(case.attributes.get("pads", case.attributes.get("paddings", case.input(1))))
    rank, axes = case.given(0).ndim, case.input(3)
    amounts = [(0, 0)] * rank
    listed = pads.reshape(2, pads.size // 2).T.tolist()
    for axis, (begin, end) in zip(range(rank) if axes is None else axes, listed, strict=True):
        amounts[axis] = begin, end
    return amounts


def draw_amounts(choices: Choices, shape: Shape, mode: str, room: int) -> Amounts:
    """Valid amounts whose output has about `room` elements at most."""
    if choices.plain:
        return [(choices.between(1, min(3, n - 1)), choices.between(0, min(2, n - 1))) for n in shape]
    growth = max(2.0, room / math.prod(max(1, length) for length in shape))
    amounts = [(0, 0)] * len(shape)
    order = list(range(len(shape)))
    for axis in order if choices.one_in(3) else order[::-1]:
        length = max(1, shape[axis])
        begin, end = _one_axis(choices, shape[axis], mode == "constant", int(length * (growth - 1)))
        amounts[axis] = (end, begin) if (begin or end) and choices.one_in(2) else (begin, end)
        growth /= max(1.0, (length + begin + end) / length)
    return amounts


def with_long_margin(choices: Choices, shape: Shape, amounts: Amounts) -> Amounts:
    """Lengthen one pad until it fills whole tiles of a kernel by itself."""
    lengths = [length + begin + end for length, (begin, end) in zip(shape, amounts, strict=True)]
    axis = len(shape) - 1 - (choices.between(0, len(shape) - 1) if choices.one_in(3) else 0)
    if 0 in lengths:
        return amounts
    more = choices.between(20_000, 40_000) * lengths[axis] // math.prod(lengths)
    begin, end = amounts[axis]
    longer = (begin + more, end) if choices.one_in(2) else (begin, end + more)
    return [*amounts[:axis], longer, *amounts[axis + 1 :]]


def _one_axis(choices: Choices, length: int, constant: bool, spare: int) -> tuple[int, int]:
    """Amounts that lengthen the axis by at most `spare`."""
    if length == 0 and not constant:
        return 0, 0
    style = choices.weighted(("none", 8), ("grow", 12), ("crop", 3), ("shift", 6), ("wide", 4), ("past", 1))
    if style == "grow":
        begin = choices.between(0, min(3, spare))
        return begin, choices.between(0, min(3, spare - begin))
    if style == "wide" and spare > 0:
        begin = choices.length(spare)
        return begin, choices.length(spare - begin) if spare > begin and choices.one_in(2) else 0
    if style == "crop":
        most = length if choices.one_in(6) else length - 1
        begin = choices.between(0, most)
        return -begin, -choices.between(0, most - begin)
    if style == "shift" and length > 1:
        crop = choices.length(length - 1)
        return -crop, choices.length(crop + spare)
    if style == "past" and constant:
        crop = length + choices.pick([0, 1, 2, 2**31, 2**32, 2**62])
        return -crop, crop - length + choices.between(0, min(length + spare, 5))
    return 0, 0
