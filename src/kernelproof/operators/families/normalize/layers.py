"""Normalizations along the axis, or the last axes, that the node names."""

from functools import partial

from onnx import TensorProto

from ....core.case import Case
from ....core.dtypes import CODES
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ...attributes import attribute_of, with_some
from ...choices import Choices
from ...defects import axis_out_of_range, with_attribute
from ...model_node import Inputs, KnownInput, ModelNode, fitting_dtype, fitting_shape
from ...record import CaseKind, Operator
from ...tensors import Shape
from ..reduce.along_one_axis import along_axis, axis_traits, inputs_along_axis, last_axes, one_axis
from ..reduce.rows import samples
from .settings import PARAMETER_DEFECTS, moment_traits, parameters, with_settings

LP_NORMALIZATION = Operator(
    REFERENCES["LpNormalization"],
    valid=lambda choices, kind: with_some(choices, along_axis(samples, one_axis, choices, kind), p=[1, 2]),
    inputs_for=partial(inputs_along_axis, samples, one_axis),
    traits=lambda case: {"p_is_1": attribute_of(case, "p") == 1, **axis_traits(one_axis, case)},
    rounds=True,
    defects={"axis out of range": axis_out_of_range, "p other than 1 or 2": with_attribute("p", 3, 0)},
)


def over_last_axes(op: str) -> Operator:
    return Operator(
        REFERENCES[op],
        valid=_valid,
        inputs_for=_inputs,
        traits=_traits,
        rounds=True,
        defects={
            "axis out of range": axis_out_of_range,
            "stash type of integers": with_attribute("stash_type", TensorProto.INT32),
            **PARAMETER_DEFECTS,
        },
    )


def _valid(choices: Choices, kind: CaseKind) -> Case:
    case = along_axis(samples, last_axes, choices, kind)
    shape, has_mean = case.given(0).shape, len(kind.signature.outputs) > 1
    axis = last_axes(case, shape).axes[0]
    for position in (1, 2) if has_mean and choices.weighted((True, 2), (False, 1)) else (1,):
        own = _broadcastable(choices, shape) if choices.rarely(6) else shape[axis:]
        case = case.with_input(position, parameters(choices, kind.input_dtype(position), own))
    if not has_mean:
        return with_settings(choices, case, TensorProto.DOUBLE, TensorProto.FLOAT16, TensorProto.BFLOAT16)
    outputs = (True,) * 3 if choices.plain else choices.pick(_OUTPUTS)
    case = with_settings(choices, kind.case(*case.inputs, outputs=outputs, **case.attributes))
    # Few models have statistics in bfloat16, and their bound is wide.
    if (stash := CODES[kind.types["U"]]) != TensorProto.FLOAT and (choices.plain or choices.rarely(4)):
        return case.with_attributes(stash_type=stash)
    return case


_OUTPUTS = ((True,), (True,), (True, True, True), (True, True), (True, False, True))


def _broadcastable(choices: Choices, shape: Shape) -> Shape:
    return tuple(1 if choices.one_in(3) else n for n in shape[choices.between(0, len(shape)) :])


def _inputs(choices: Choices, node: ModelNode) -> Inputs:
    x, *others = (known or KnownInput() for known in node.inputs)
    axis, shapes = attribute_of(node, "axis"), [known.shape for known in others if known.shape is not None]
    rank = max(2, axis + 1, -axis, *map(len, shapes))
    lengths = list((None,) * rank if x.shape is None else x.shape)
    for own in shapes:
        for place, length in enumerate(own, -len(own)):
            lengths[place] = lengths[place] if length in (None, 1) else length
    shape = fitting_shape(choices, KnownInput(shape=tuple(lengths)), rank, choices.room())

    def fitting(known: KnownInput) -> Shape:
        own = shape[axis:] if known.shape is None else known.shape
        return tuple(shape[place] if n is None else n for place, n in enumerate(own, -len(own)))

    return (
        samples(choices, fitting_dtype(node, 0), last_axes(node, shape)),
        *(parameters(choices, fitting_dtype(node, n), fitting(known)) for n, known in enumerate(others, 1)),
    )


def _traits(case: Case) -> Traits:
    x, rows = case.given(0), last_axes(case, case.given(0).shape)
    shapes = [array.shape for array in case.inputs[1:] if array is not None]
    return {
        "broadcasts": any(shape != x.shape[rows.axes[0] :] for shape in shapes),
        "stash_type": attribute_of(case, "stash_type"),
        "negative_axis": attribute_of(case, "axis") < 0,
        **moment_traits(x, rows),
    }
