"""The traits of a trial: those that every operator has, and its own."""

import math
from collections.abc import Container

import numpy as np

from ..core.case import Call, Case
from ..core.dtypes import DType, dtype_name
from ..core.predicates import Traits
from ..core.signature import signature_at
from ..core.trial import Trial
from .blame import blamed
from .registry import operator_of
from .solving import call_of, objection_to, solve

_ONE_BLOCK = 256
_MOST_BLOCKS = 65_535
_MEGAPIXEL = 1 << 20
SMALLNESS = ("one_element", "rank_0")
"""Flags that shrinking gives a case whether or not its fault needs them."""


def traits_of(trial: Trial) -> Traits:
    """A rejection has the traits of its valid parent."""
    case = trial.parent or trial.case
    signature = signature_at(case.op, case.opset, case.domain)
    traits: Traits = {"version": signature.version if signature else 0}
    if trial.check == "rejection":
        traits["defect"] = trial.defect
    if objection_to(case):
        return traits
    call, placement = call_of(case), case.placement
    shapes, every = [spec.shape for spec in call.full_outputs], [tensor.shape for tensor in call.tensors]
    traits |= dtype_traits(case)
    general = {
        "empty": any(0 in shape for shape in shapes),
        "large": any(math.prod(shape) > _ONE_BLOCK for shape in shapes),
        "very_long": any(length > _MOST_BLOCKS for shape in every for length in shape),
        "huge": any(math.prod(shape) > _MEGAPIXEL for shape in every),
        "high_rank": any(len(shape) > 6 for shape in shapes),
        "unaligned": bool(placement.input_offset or placement.out_offset),
        "host_inputs": bool(placement.host_inputs),
        "small_grid": placement.max_blocks is not None,
        "wide_indices": placement.wide_indices,
        "forced_path": placement.path > 0,
        "constant_inputs": bool(placement.constant_inputs),
        "symbolic": placement.symbolic,
        **_layout_traits(call),
    }
    smallness = {"one_element": all(math.prod(s) == 1 for s in shapes), "rank_0": not any(shapes)}
    return {**traits, **smallness, **own_traits(case, taken={"defect", *traits, *general}), **general}


def _layout_traits(call: Call) -> Traits:
    """The stride of an axis of length 1 is never used."""
    case = call.case
    used = [
        [stride for stride, length in zip(strides, case.input_shapes[position], strict=True) if length > 1]
        for position, strides in case.strides.items()
    ]
    return {
        "strided_input": bool(used),
        "last_stride_not_1": any(strides[-1] != 1 for strides in used),
        "zero_stride": any(0 in strides for strides in used),
        "negative_stride": any(min(strides) < 0 for strides in used),
        "channels_last_out": case.placement.channels_last_out and any(call.channels_last_outputs),
        "workspace_given": case.placement.workspace,
    }


def variable_dtypes(case: Case) -> dict[str, DType]:
    """Of a valid case. A type variable that only absent inputs or outputs have is left out."""
    solution = solve(case)
    signature, types = solution.node.signature, dict(solution.node.types)
    for position, result in zip(case.output_positions, solution.results, strict=True):
        if port := signature.output(position):
            types[port.variable] = result.dtype
    return types


def dtype_traits(case: Case) -> dict[str, str]:
    signature, types = solve(case).node.signature, variable_dtypes(case)
    return {
        role: dtype_name(types[port.variable])
        for role, port in signature.roles.items()
        if port.variable in types
    }


def own_traits(case: Case, taken: Container[str] = ()) -> Traits:
    operator = operator_of(case)
    with blamed(operator, "traits", case):
        own = {
            name: v.item() if isinstance(v, np.generic) else v for name, v in operator.traits(case).items()
        }
        for name, value in own.items():
            if not isinstance(value, str | int):
                raise TypeError(f"{name} should be a bool, an int or a str, not {value!r}")
            if name in taken:
                raise ValueError(f"every operator has the trait {name} already: choose another name")
        return own
