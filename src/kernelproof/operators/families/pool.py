"""Pools: the greatest, the mean or a norm of each window."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ...core.case import Array, Case
from ...core.dtypes import DType, is_float
from ...core.predicates import Traits
from ...references.families import REFERENCES
from ...references.families.pool import drops_late_windows, pool_window
from ...references.sliding import SlidingAxis, SlidingWindow
from ..attributes import attribute_of, with_some
from ..choices import Choices
from ..defects import signature_of, with_attribute
from ..model_node import Inputs, KnownInput, ModelNode, fitting_dtype
from ..record import CaseKind, Defect, Operator
from ..sliding import (
    WINDOW_DEFECTS,
    axes_of,
    checked,
    image_shape,
    least_length,
    spatial_rank,
    window_attributes,
    window_traits,
    without_channel_axis,
)
from ..tensors import Shape, addends, cast, has_nan, numbers, require_room

_LONG = 1024
"""More than one block takes with a thread for each element."""


def _data(choices: Choices, op: str, dtype: DType, shape: Shape) -> Array:
    if "Max" not in op:
        is_long_sum = op.startswith("Global") and math.prod(shape[2:]) > _LONG
        return (addends if is_long_sum else numbers)(choices, dtype, shape)
    if choices.plain or choices.one_in(2):
        # Few ties, so that a maximum shows which pixels were read.
        require_room(shape)
        return cast(choices.rng().normal(0 if dtype.kind != "u" else 128, 30, shape).clip(-128, 255), dtype)
    x = numbers(choices, dtype, shape)
    if dtype.kind == "u" or not choices.one_in(2):
        return x
    # Below the padding's zeros, and below any finite number that a search may start from.
    lowest = -np.inf if is_float(dtype) else -128
    masked = choices.rng().random(shape) < choices.pick([0, 0.5, 1])
    return cast(np.where(masked, lowest, -np.abs(cast(x, np.dtype(np.float64)))), dtype)


def _without_late_window(node: ModelNode, axis: SlidingAxis, length: int) -> int:
    """Under `ceil_mode`, the next length that gives the output a shape on which runtimes agree."""
    fitting = range(length, length + axis.stride + 1)
    is_explicit = attribute_of(node, "auto_pad") == "NOTSET"
    if not (is_explicit and node.attributes.get("ceil_mode")) or drops_late_windows(node.op, node.opset):
        return length
    return next((n for n in fitting if not replace(axis, length=n).filled(True).starts_in_padding), length)


def _pool_inputs(choices: Choices, node: ModelNode) -> Inputs:
    known, axes = node.input(0) or KnownInput(), axes_of(node.attributes, attribute_of(node, "kernel_shape"))
    shape = list(image_shape(choices, known, [1, 1, *(least_length(node, axis) for axis in axes)]))
    for place, axis in enumerate(axes, 2):
        if known.shape is None or known.shape[place] is None:
            shape[place] = _without_late_window(node, axis, shape[place])
    return (_data(choices, node.op, fitting_dtype(node, 0), tuple(shape)),)


def _global_inputs(choices: Choices, node: ModelNode) -> Inputs:
    known = node.input(0) or KnownInput()
    rank = 2 + spatial_rank(choices) if known.shape is None else len(known.shape)
    return (_data(choices, node.op, fitting_dtype(node, 0), image_shape(choices, known, [1] * rank)),)


def _pool(choices: Choices, kind: CaseKind) -> Case:
    is_global = "kernel_shape" not in kind.signature.attribute_types
    drawn = {} if is_global else window_attributes(choices, kind.signature, spatial_rank(choices))
    if "pads" in drawn:  # No window may start after the last pixel.
        axes = axes_of(drawn, drawn["kernel_shape"])
        drawn["pads"][len(axes) :] = [min(axis.end, axis.extent - 1) for axis in axes]
    with_indices = len(kind.signature.outputs) > 1 and choices.one_in(2)
    case = kind.case(outputs=[True] * (1 + with_indices), **drawn)
    case = with_some(
        choices, case, ceil_mode=[1, 0, 1], count_include_pad=[1, 0, 1], storage_order=[1, 0], p=[1, 2, 3, 4]
    )
    node = ModelNode(case.op, case.opset, case.attributes, (KnownInput(kind.dtype),))
    return replace(case, inputs=(_global_inputs if is_global else _pool_inputs)(choices, node))


def _has_window_of_lowest(x: Array, window: SlidingWindow) -> bool:
    """One that holds nothing but minus infinity, or the least integer."""
    with np.errstate(invalid="ignore"):
        is_above = x > (-np.inf if is_float(x.dtype) else np.iinfo(x.dtype).min)
    return not (is_above.all() or window.reduced(np.logical_or, is_above).all())


def _traits(case: Case) -> Traits:
    x, window, names = case.given(0), pool_window(checked(case)), signature_of(case).attribute_types
    traits: Traits = {"nan_data": has_nan(x)}
    if "p" in names:
        traits["p"] = attribute_of(case, "p")
    if "Max" in case.op:
        traits["window_of_lowest"] = _has_window_of_lowest(x, window)
    if "kernel_shape" not in names:
        return traits | {"spatial_axes": x.ndim - 2, "long_reduction": math.prod(x.shape[2:]) > _LONG}
    if case.op == "MaxPool":
        traits["indices"] = sum(case.outputs) > 1
        traits["column_major"] = case.attributes.get("storage_order") == 1
    if case.op == "AveragePool":
        traits["counts_padding"] = case.attributes.get("count_include_pad") == 1
    return {
        **traits,
        **window_traits(case, window),
        "ceil_mode": case.attributes.get("ceil_mode") == 1,
        "overhangs": any(axis.overhang > 0 for axis in window.axes),
    }


def _too_long_kernel(_: Choices, case: Case) -> Case:
    return replace(case, attributes={"kernel_shape": [length + 2 for length in case.given(0).shape[2:]]})


def _odd_ceil_mode(choices: Choices, case: Case) -> Case | None:
    has_it = "ceil_mode" in signature_of(case).attribute_types
    return case.with_attributes(ceil_mode=choices.pick([2, -1])) if has_it else None


def _sliding(op: str, defects: Mapping[str, Defect] = {}, **fields: Any) -> Operator:
    own = {"kernel longer than the image": _too_long_kernel, "flag other than 0 or 1": _odd_ceil_mode}
    defects = {**WINDOW_DEFECTS, **own, **defects}
    return Operator(REFERENCES[op], _pool, inputs_for=_pool_inputs, traits=_traits, defects=defects, **fields)


def _global(op: str, defects: Mapping[str, Defect] = {}, **fields: Any) -> Operator:
    defects = {"input of rank 1": without_channel_axis, **defects}
    return Operator(
        REFERENCES[op], _pool, inputs_for=_global_inputs, traits=_traits, defects=defects, **fields
    )


_OF_A_NORM = {"p below 1": with_attribute("p", 0, -1)}
OPERATORS = [
    _sliding("AveragePool", rounds=True, effort=1.5),
    _global("GlobalAveragePool", rounds=True, repeats=False),
    _global("GlobalLpPool", _OF_A_NORM, rounds=True, repeats=False),
    _global("GlobalMaxPool"),
    _sliding("LpPool", _OF_A_NORM, rounds=True),
    _sliding("MaxPool", effort=1.5),
]
