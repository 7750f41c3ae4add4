"""Strided inputs, a channels-last `out` and a workspace, for a target that says that it takes them.

They are added to a finished case, and follow from its id. So other targets get the cases as they are drawn,
and two equal cases stay equal.
"""

import math
import random
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..core.case import Array, Case
from ..core.layout import Layout, LayoutClaim, LayoutClaims, Shape
from ..operators.choices import Choices
from ..operators.claimed import claim_on, layouts_claimed, strided_positions
from ..operators.registry import operator_of
from ..operators.solving import call_of, survives_edit

_PATHS = 24
"""A launcher takes the number modulo its count of paths, and most counts divide this."""
_VECTOR_BYTES = 16
_SMALL = 4096
"""Elements. Up to here, neither gaps nor a longer axis cost anything."""
_GIANT = 1 << 28
_TRIES = 20
_KINDS = (("channels last", 4), ("permuted", 3), ("gap", 3), ("step", 2), ("reversed", 3), ("broadcast", 4))
"""With their weights. The first two change the order of the axes."""


def arranged(case: Case, claims: LayoutClaims, percent: int, keeps_data: bool = False) -> Case:
    """So many of the cases get layouts, besides those whose channels or rows are made to fill vectors."""
    if (claim := claim_on(case, claims)) is None:
        return case
    choices = _choices_for(case, "small")
    case = case.with_placement(
        path=case.placement.path and choices.between(1, _PATHS),
        workspace=claim.workspace and not choices.one_in(4),
    )
    if not percent:
        return case
    positions = strided_positions(case, claim)
    if positions and not keeps_data:
        growth = choices.weighted(("", 7), ("channels", 2), ("batch", 1))
        grown = _with_longer_axis(choices, case, positions[0], growth) if growth else None
        if grown and growth == "channels" and not choices.one_in(4):
            return _laid_out(choices, grown, claim, keeps_data, channels_last=positions[0])
        case = grown or case
        if pitched := _pitched(choices, case, positions[0]):
            return pitched
    return _laid_out(choices, case, claim, keeps_data) if choices.between(1, 100) <= percent else case


def with_twin(case: Case, claims: LayoutClaims, one_in: int) -> Iterator[Case]:
    """A large case is the only one of its size, so it stays row-major, and a second one has layouts."""
    yield (first := arranged(case, claims, percent=0))
    choices = _choices_for(case, "large")
    if one_in and (claim := claim_on(case, claims)) and choices.one_in(one_in):
        twin = _laid_out(choices, first, claim, keeps_data=False)
        yield from [twin] * (twin is not first)


def arranged_like(case: Case, model: Case, claims: LayoutClaims, keeps_data: bool) -> Case:
    """For shrinking, where a fresh layout for each attempt would mostly lose the fault."""
    if (claim := claim_on(case, claims)) is None:
        return case
    layouts, positions = [], strided_positions(case, claim)
    for layout in (one for one in model.placement.layouts if one.input in positions):
        fitted = layout
        while len(fitted.order) > case.given(layout.input).ndim:
            fitted = fitted.without_axis(0)
        layouts.append(fitted)
    return settled(
        case.with_placement(
            path=case.placement.path and (model.placement.path or case.placement.path),
            workspace=model.placement.workspace and claim.workspace,
            layouts=tuple(layouts),
            channels_last_out=model.placement.channels_last_out and claim.channels_last_out,
        ),
        keeps_data,
    )


def settled(case: Case, keeps_data: bool = False) -> Case:
    """With values that repeat along the broadcast axes, and without the layouts that change nothing."""
    if not (case.placement.layouts or case.placement.channels_last_out):
        return case
    call, fixed = call_of(case), operator_of(case).shape_inputs
    for layout in case.placement.layouts if not keeps_data else ():
        array = case.input(layout.input)
        if array is None or array.ndim != len(layout.steps) or all(layout.steps) or layout.input in fixed:
            continue
        first = array[tuple(slice(None if step else 1) for step in layout.steps)]
        edited = case.with_input(layout.input, np.broadcast_to(first, array.shape).copy())
        if survives_edit(edited, call) and call_of(edited).full_outputs == call.full_outputs:
            case = edited
    return case.with_placement(
        layouts=case.true_layouts, channels_last_out=any(call_of(case).channels_last_outputs)
    )


def simpler_layouts(case: Case) -> Iterator[Case]:
    """Each differs in one respect of one input's layout."""
    layouts = case.placement.layouts
    for index, layout in enumerate(layouts):
        for simpler in ((), *((one,) for one in _simpler(layout) if one != layout)):
            yield case.with_placement(layouts=(*layouts[:index], *simpler, *layouts[index + 1 :]))


def with_layouts_kept(edited: Case, case: Case) -> Iterator[Case]:
    """An edit may have taken an axis from an input. Each axis that it can have been gives one case."""
    for index, layout in enumerate(layouts := edited.placement.layouts):
        before, after = case.input(layout.input), edited.input(layout.input)
        if before is not None and after is not None and after.ndim + 1 == before.ndim == len(layout.order):
            for axis in range(before.ndim):
                if before.shape[:axis] + before.shape[axis + 1 :] == after.shape:
                    kept = (*layouts[:index], layout.without_axis(axis), *layouts[index + 1 :])
                    yield edited.with_placement(layouts=kept)
            return
    yield edited


def _simpler(layout: Layout) -> Iterator[Layout]:
    plain, order = Layout.row_major(layout.input, len(layout.order)), layout.order
    yield replace(layout, order=plain.order)
    yield replace(layout, steps=plain.steps)
    yield replace(layout, gaps=plain.gaps)
    for axis, (step, gap) in enumerate(zip(layout.steps, layout.gaps, strict=True)):
        for other in (1, -1, 2, -2) if step else (1,):
            if other == step:
                break
            yield replace(layout, steps=_with(layout.steps, axis, other))
        yield from (replace(layout, gaps=_with(layout.gaps, axis, other)) for other in range(min(gap, 2)))
    for at in range(len(order) - 1):
        if order[at] > order[at + 1]:
            yield replace(layout, order=(*order[:at], order[at + 1], order[at], *order[at + 2 :]))


def _choices_for(case: Case, purpose: str) -> Choices:
    return Choices(random.Random(f"{purpose} {case.id}").randrange)


def _with_longer_axis(choices: Choices, case: Case, position: int, growth: str) -> Case | None:
    """Channels that fill whole vectors, or a batch worth a loop: strategies seldom draw either."""
    array = case.given(position)
    if array.ndim < (3 if growth == "channels" else 2) or position in operator_of(case).shape_inputs:
        return None
    per_vector = max(1, _VECTOR_BYTES // array.dtype.itemsize)
    axis = int(growth == "channels")
    length = per_vector * choices.pick([1, 1, 2, 3, 5]) if axis else choices.between(5, 19)
    call = call_of(case)
    if call.elements * length > array.shape[axis] * max(call.elements, 2 * _SMALL):
        length = per_vector if axis else 5
    # Its own elements in another order, since whole copies of a slice would hide a wrong index.
    drawn: Array = choices.rng().integers(array.size, size=_with(array.shape, axis, length))
    edited = case.with_input(position, array.reshape(-1)[drawn])
    return edited if survives_edit(edited, call) else None


def _pitched(choices: Choices, case: Case, position: int) -> Case | None:
    """Now and then, rows that start at a vector and end inside one. Most often they are one element short."""
    array = case.given(position)
    if array.ndim < 2 or not 0 < array.size <= _SMALL or array.shape[-1] < 3:
        return None
    gap = -array.shape[-1] % max(1, _VECTOR_BYTES // array.dtype.itemsize)
    if not gap or not choices.one_in(3 if gap == 1 else 12):
        return None
    plain = Layout.row_major(position, array.ndim)
    layout = replace(plain, gaps=_with(plain.gaps, array.ndim - 1, gap))
    return settled(case.with_placement(layouts=(layout,)))


def _laid_out(
    choices: Choices, case: Case, claim: LayoutClaim, keeps_data: bool, channels_last: int | None = None
) -> Case:
    """With at least one layout, unless the case has room for none. `channels_last` names an input."""
    positions, shapes = strided_positions(case, claim), case.input_shapes
    if not layouts_claimed(case, (claim,)):
        return case
    for _ in range(_TRIES):
        layouts = tuple(
            _layout(choices, position, shapes[position], position == channels_last)
            for position in positions
            if position == channels_last or not choices.one_in(3)
        )
        out = claim.channels_last_out and choices.between(1, 5) <= 2
        other = settled(case.with_placement(layouts=layouts, channels_last_out=out), keeps_data)
        if other.placement != case.placement:
            return other
    return case


def _layout(choices: Choices, position: int, shape: Shape, channels_last: bool) -> Layout:
    """Mostly of one kind, since a fast path for one kind is often left as soon as another joins it."""
    kinds = ["channels last"] if channels_last else [choices.weighted(*_KINDS)]
    while choices.one_in(3):
        kinds.append(choices.weighted(*_KINDS[2 * channels_last :]))
    layout, size = Layout.row_major(position, len(shape)), math.prod(shape)
    room = size + size // 8 if size > _GIANT else max(3 * size, 8 * _SMALL)
    for kind in kinds:
        other = _changed(choices, layout, shape, kind)
        if sum((n - 1) * abs(stride) for n, stride in zip(shape, other.strides(shape), strict=True)) < room:
            layout = other
    return layout


def _changed(choices: Choices, layout: Layout, shape: Shape, kind: str) -> Layout:
    axes = range(len(shape))
    if kind == "channels last" and len(shape) > 2:
        return replace(layout, order=(0, *axes[2:], 1))
    if kind in ("channels last", "permuted"):
        return replace(layout, order=tuple(choices.shuffled(axes)))
    long = [axis for axis in axes if shape[axis] > 1] or list(axes)
    axis = choices.pick([long[0], long[-1], choices.pick(long)])
    if kind == "gap":
        # A gap widens the stride of the next axis out. Some keep vectors aligned.
        inner = layout.order[min(layout.order.index(axis) + 1, len(shape) - 1)]
        return replace(layout, gaps=_with(layout.gaps, inner, choices.pick([1, 1, 2, 3, 4, 8, 16])))
    factor = {"step": choices.pick([2, 2, 3]), "reversed": -1, "broadcast": 0}[kind]
    return replace(layout, steps=_with(layout.steps, axis, layout.steps[axis] * factor))


def _with(items: tuple[int, ...], index: int, item: int) -> tuple[int, ...]:
    return (*items[:index], item, *items[index + 1 :])
