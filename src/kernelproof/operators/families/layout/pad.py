"""Pad."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ....core.case import Array, Attribute, Case
from ....core.dtypes import STRING, DType
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ...choices import Choices
from ...defects import signature_of, with_attribute
from ...model_node import Inputs, KnownInput, ModelNode, dtype_or, fitting_shape
from ...record import CaseKind, Operator
from ...tensors import FLOAT32, INT64, Shape, any_bits, counting, has_nan, int64
from .pad_amounts import Amounts, amounts_of, draw_amounts, flat, with_amounts, with_long_margin
from .pad_workloads import BENCHMARK

_FLOAT_FILLS = (1.5, -0.0, float(np.float32(0.1)), -65504.0, math.inf)


def _modes(version: int, dtype: DType) -> tuple[str, ...]:
    return ("constant", "reflect", "edge", "wrap")[: 4 if version >= 19 else 3]


def _shape(choices: Choices, room: int) -> Shape:
    if not choices.rarely(30):
        return choices.shape(choices.rank(), room)
    rank = choices.pick([7, 8, 9, 16, 31, 32])  # Much of NumPy stops at 32 axes.
    long_axes = {choices.between(0, rank - 1) for _ in range(choices.between(1, 9))}
    return tuple(2 if axis in long_axes else 1 for axis in range(rank))


def _axes(choices: Choices, amounts: Amounts, dtype: DType) -> Array:
    """Every padded axis and some others, in any order, counted from either end."""
    axes = [axis for axis, pair in enumerate(amounts) if any(pair) or choices.one_in(3)]
    return np.array([choices.spelled(axis, len(amounts)) for axis in choices.shuffled(axes)], dtype)


def _valid(choices: Choices, kind: CaseKind) -> Case:
    room = choices.room()
    shape = choices.bulky_shape(choices.rank(1, 4)) if choices.rarely(80) else _shape(choices, room // 2)
    amounts = draw_amounts(choices, shape, kind.mode, room)
    if shape and math.prod(shape) < 100 and choices.rarely(20):
        amounts = with_long_margin(choices, shape, amounts)
    data = any_bits(choices, kind.dtype, shape)
    attributes: dict[str, Attribute] = {}
    if kind.mode != "constant" or choices.one_in(2):
        attributes["mode"] = kind.mode
    case = with_amounts(Case("Pad", kind.opset, attributes, (data,)), amounts)
    # The other modes must ignore a fill value.
    filled = choices.weighted((False, 1), (True, 3)) if kind.mode == "constant" else choices.rarely(8)
    if kind.version < 11:
        return case.with_attributes(value=choices.pick(_FLOAT_FILLS)) if filled else case
    if filled:
        case = case.with_input(2, any_bits(choices, kind.dtype, (), start=99))
    if kind.version >= 18 and choices.one_in(3):
        axes = _axes(choices, amounts, kind.input_dtype(3))
        case = case.with_input(1, int64(flat([amounts[axis] for axis in axes]))).with_input(3, axes)
    return case


def _fixed_pads(node: ModelNode) -> Array | None:
    known = node.input(1) or KnownInput()
    pads = node.attributes.get("pads", node.attributes.get("paddings", known.constant))
    return None if pads is None else int64(pads)


def _shape_and_axes(choices: Choices, node: ModelNode, room: int) -> tuple[Shape, Array]:
    data, pads, axes = node.input(0) or KnownInput(), node.input(1) or KnownInput(), node.input(3)
    fixed = _fixed_pads(node)
    (listed,) = fixed.shape if fixed is not None else pads.shape or (None,)
    count = None if listed is None else listed // 2
    if axes is not None and axes.constant is not None:
        chosen = axes.constant
        shape = fitting_shape(choices, data, int(np.maximum(chosen + 1, -chosen).max(initial=1)), room)
    else:
        shape = fitting_shape(choices, data, choices.rank(1) if count is None else count, room)
        first = len(shape) - count if axes is not None and count is not None else 0
        chosen = np.arange(first, len(shape), dtype=dtype_or(axes, INT64))
    if fixed is None:
        return shape, chosen
    # An unknown dimension must be long enough for what the node crops from it.
    lengths = list(shape)
    for axis, crop in zip(chosen, -np.minimum(fixed, 0).reshape(2, len(chosen)).sum(0), strict=True):
        if data.shape is None or data.shape[axis] is None:
            lengths[axis] = max(1, lengths[axis]) + int(crop)
    return tuple(lengths), chosen


def _inputs_for(choices: Choices, node: ModelNode) -> Inputs:
    room, fill = choices.room(), node.input(2) or KnownInput()
    shape, axes = _shape_and_axes(choices, node, room // 2)
    amounts = draw_amounts(choices, shape, str(node.attributes.get("mode", "constant")), room)
    dtype = dtype_or(node.input(0), dtype_or(fill, FLOAT32))
    return (
        any_bits(choices, dtype, shape),
        int64(flat([amounts[axis] for axis in axes])),
        any_bits(choices, dtype, (1,) * len(fill.shape or ()), start=99),
        axes,
    )


def _traits(case: Case) -> Traits:
    data, amounts = case.given(0), amounts_of(case)
    kept = [n + min(begin, 0) + min(end, 0) for n, (begin, end) in zip(data.shape, amounts, strict=True)]
    return {
        "mode": str(case.attributes.get("mode", "constant")),
        "pads": any(max(pair) > 0 for pair in amounts),
        "crops": any(min(pair) < 0 for pair in amounts),
        "crops_and_pads_one_axis": any(min(pair) < 0 < max(pair) for pair in amounts),
        "crops_past_axis": any(length < 0 for length in kept),
        "pads_outer_axis": any(any(pair) for pair in amounts[:-1]),
        "wide": any(max(pair) >= max(length, 1) for pair, length in zip(amounts, kept, strict=True)),
        "empty_input": data.size == 0,
        "fill_given": case.input(2) is not None or "value" in case.attributes,
        "axes_given": case.input(3) is not None,
        "nan_data": has_nan(data) or has_nan(case.input(2)),
    }


def _simpler(case: Case) -> Iterator[Case]:
    data, amounts = case.given(0), amounts_of(case)
    yield with_amounts(case, amounts)
    if case.input(3) is None:
        yield replace(case, inputs=case.inputs[:2])
    for axis in range(data.ndim) if data.size and data.ndim > 1 else ():
        yield with_amounts(case.with_input(0, data.take(0, axis)), amounts[:axis] + amounts[axis + 1 :])


def _numbered(case: Case) -> tuple[Case, Array] | None:
    data, fill = case.given(0), case.input(2)
    if case.input(1) is None:
        return None
    if fill is None:
        fill = np.full((), "", STRING) if data.dtype == STRING else np.zeros((), data.dtype)
    numbers = case.with_input(0, counting(INT64, data.shape)).with_input(2, int64(0))
    return numbers, np.concatenate([fill.ravel(), data.ravel()])


def _first_axis(case: Case, begin: int, end: int) -> Case | None:
    """Pad axis 0 by these amounts, and no other."""
    data = case.given(0)
    return (
        with_amounts(case, [(begin, end)] + [(0, 0)] * (data.ndim - 1)) if data.ndim and data.size else None
    )


def _length(case: Case) -> int:
    return (*case.given(0).shape, 0)[0]


def _nothing_to_sample(choices: Choices, case: Case) -> Case | None:
    cropped = _first_axis(case, -_length(case), choices.between(1, 3))
    modes = _modes(signature_of(case).version, case.given(0).dtype)[1:]
    return cropped and cropped.with_attributes(mode=choices.pick(modes))


def _miscounted_pads(choices: Choices, case: Case) -> Case:
    return with_amounts(
        case, [*amounts_of(case), (0, 0)] if choices.one_in(2) else amounts_of(case)[1:] or [(1, 1)] * 2
    )


def _bad_axes(case: Case, axes: list[int]) -> Case | None:
    if case.opset < 18 or not case.given(0).ndim:
        return None
    return case.with_input(1, int64([0] * 2 * len(axes))).with_input(3, int64(axes))


def _bad_fill(case: Case, fill: Array) -> Case | None:
    return case.with_input(2, fill).with_attributes(mode="constant") if case.opset >= 11 else None


def _strings(choices: Choices, case: Case) -> Case | None:
    if case.opset < 13:
        return None
    return case.with_input(0, counting(STRING, case.given(0).shape)).with_input(2, None)


PAD = Operator(
    REFERENCES["Pad"],
    effort=8,
    benchmark=BENCHMARK,
    valid=_valid,
    inputs_for=_inputs_for,
    traits=_traits,
    shape_inputs=(1, 3),
    value_inputs=(2,),
    modes=_modes,
    may_decline=lambda case: case.given(0).ndim > 32,
    numbered=_numbered,
    simpler=_simpler,
    defects={
        "strings": _strings,
        "unknown mode": with_attribute("mode", "symmetric", "", "CONSTANT"),
        "wrap before opset 19": lambda _, case: (
            case.with_attributes(mode="wrap") if case.opset < 19 else None
        ),
        "negative output length": lambda choices, case: _first_axis(
            case, -_length(case), -choices.between(1, 3)
        ),
        "overflowing pads": lambda choices, case: _first_axis(
            case, *choices.pick([(2**63 - 1, 2**63 - 1), (-(2**63), -(2**63)), (2**62, 2**62)])
        ),
        "nothing left to sample": _nothing_to_sample,
        "wrong number of pads": _miscounted_pads,
        "pads of the wrong rank": lambda _, case: (
            case.with_input(1, case.given(1).reshape(2, -1))
            if case.opset >= 11 and case.given(1).size
            else None
        ),
        "missing pads attribute": lambda _, case: replace(case, attributes={}) if case.opset < 11 else None,
        "axis out of range": lambda choices, case: _bad_axes(
            case, [choices.pick([case.given(0).ndim, -case.given(0).ndim - 1, 2**32])]
        ),
        "repeated axis": lambda choices, case: _bad_axes(case, [0, choices.pick([0, -case.given(0).ndim])]),
        "fill of another dtype": lambda _, case: _bad_fill(
            case, counting(INT64 if case.given(0).dtype == FLOAT32 else FLOAT32, ())
        ),
        "fill of several elements": lambda _, case: _bad_fill(case, counting(case.given(0).dtype, (2,))),
    },
)
