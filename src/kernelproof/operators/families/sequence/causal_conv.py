"""The record of CausalConvWithState."""

from ....core.case import Case
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ...choices import Choices
from ...defects import with_attribute
from ...model_node import Inputs, ModelNode, fitting_dtype
from ...record import CaseKind, Operator
from ...tensors import numbers
from . import shared
from .shared import first_known, integer, known_length

_BIAS, _PAST = 2, 3
_CHANNELS = (0, 1), (1, 0), (_BIAS, 0), (_PAST, 1)


def _valid(choices: Choices, kind: CaseKind) -> Case:
    batch, channels, steps, taps = shared.drawn_lengths(
        choices, choices.room(cheap=False), batch=(9, 3), channels=(513, 37), steps=(2049, 301), taps=(33, 4)
    )
    dilation = choices.pick([None, 2, 3, 1, 8]) if kind.version >= 29 else None
    shapes = [
        (batch, channels, steps),
        (channels, 1, taps),
        (channels,) if choices.one_in(2) else None,
        (batch, channels, (taps - 1) * (dilation or 1)) if choices.one_in(2) else None,
    ]
    attributes = {"dilation": dilation, "activation": choices.pick([None, "silu", "swish", "none"])}
    return shared.filled_case(choices, kind, _inputs, shapes, [True, True], attributes)


def _inputs(choices: Choices, node: ModelNode) -> Inputs:
    dilation, dtype = integer(node, "dilation", 1), fitting_dtype(node, 0)
    batch = first_known(choices, 4, known_length(node, 0, 0), known_length(node, _PAST, 0))
    channels = first_known(choices, 40, *(known_length(node, *place) for place in _CHANNELS))
    steps, gaps = first_known(choices, 33, known_length(node, 0, 2)), known_length(node, _PAST, 2, dilation)
    taps = first_known(choices, 5, known_length(node, 1, 2), None if gaps is None else gaps + 1)
    shapes = (
        (batch, channels, steps),
        (channels, 1, taps),
        (channels,),
        (batch, channels, (taps - 1) * dilation),
    )
    x, weight, *others = (
        numbers(choices, dtype, shape, extremes=n in (0, _PAST))
        for n, shape in enumerate(shapes[: len(node.inputs)])
    )
    return shared.as_inputs(choices, node, [x, shared.thinned(choices.rng(), weight), *others], odd=())


def _traits(case: Case) -> Traits:
    dilation = integer(case, "dilation", 1)
    history = (case.given(1).shape[2] - 1) * dilation
    return {
        "activated": case.attributes.get("activation", "none") != "none",
        "dilated": dilation > 1,
        "bias": case.input(_BIAS) is not None,
        "past": case.input(_PAST) is not None,
        "one_tap": history == 0,
        "shorter_than_the_state": case.given(0).shape[2] < history,
        "non_finite_data": shared.has_non_finite(*case.inputs),
    }


CAUSAL_CONV = Operator(
    REFERENCES["CausalConvWithState"],
    valid=_valid,
    inputs_for=_inputs,
    traits=_traits,
    rounds=True,
    defects={
        "input of rank 1": shared.flattened,
        "other channels": shared.longer(*_CHANNELS),
        "kernel that is not depthwise": shared.longer((1, 1)),
        "state of another shape": shared.longer((_PAST, 0), (_PAST, 2)),
        "unknown activation": with_attribute("activation", "relu", ""),
        "dilation below 1": lambda choices, case: (
            case.with_attributes(dilation=choices.pick([0, -1])) if case.opset >= 29 else None
        ),
    },
)
