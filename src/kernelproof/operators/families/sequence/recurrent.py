"""The records of RNN, GRU and LSTM."""

import numpy as np

from ....core.case import Attribute, Case
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ....references.families.sequence.cells import CELLS
from ....references.families.sequence.gate_functions import FUNCTIONS, MANDATORY
from ....references.families.sequence.recurrent import IS_REVERSED
from ...choices import Choices
from ...defects import with_attribute
from ...model_node import Inputs, ModelNode
from ...record import CaseKind, Operator
from . import shared
from .shared import first_known, integer, known_length, uniform

_BIAS, _LENGTHS, _H, _C, _PEEPHOLES = 3, 4, 5, 6, 7
_SHORT = 4
"""Over so few steps, the bound stays narrow even where the weights do not contract."""
_SWITCH = {"GRU": "linear_before_reset", "LSTM": "input_forget"}


def _directions(node: Case | ModelNode) -> int:
    return 2 if node.attributes.get("direction") == "bidirectional" else 1


def _activations(choices: Choices, count: int) -> dict[str, Attribute | None]:
    names = [choices.pick(MANDATORY if choices.one_in(2) else list(FUNCTIONS)) for _ in range(count)]
    drawn: dict[str, Attribute | None] = {"activations": names}
    for word in ("alpha", "beta"):
        defaults = [FUNCTIONS[name][1][word] for name in names if word in FUNCTIONS[name][1]]
        if None in defaults or (defaults and not choices.one_in(3)):
            drawn[f"activation_{word}"] = [choices.pick([0.5, 0.3, 0.75, 0.125]) for _ in defaults]
    return drawn


def _valid(choices: Choices, kind: CaseKind) -> Case:
    op, most_steps = kind.signature.op, 20 if choices.rarely(12) else _SHORT
    steps, batch, width, hidden = shared.drawn_lengths(
        choices,
        choices.room(cheap=False),
        steps=(most_steps, 2),
        batch=(65, 261),
        width=(257, 63),
        hidden=(129, 2),
    )
    cell, direction = CELLS[op], choices.pick([None, *IS_REVERSED])
    directions, rows = len(IS_REVERSED[direction or "forward"]), cell.gates * hidden
    layout = choices.pick([None, None, None, 0, 1]) if kind.version >= 14 else None
    state = (batch, directions, hidden) if layout else (directions, batch, hidden)
    optional = [(directions, 2 * rows), (batch,), state, state, (directions, 3 * hidden)]
    shapes = [
        (batch, steps, width) if layout else (steps, batch, width),
        (directions, rows, width),
        (directions, rows, hidden),
        *(shape if choices.one_in(2) else None for shape in optional[: len(kind.signature.inputs) - 3]),
    ]
    attributes: dict[str, Attribute | None] = {
        "hidden_size": None if choices.rarely(25) else hidden,
        "direction": direction,
        "layout": layout,
        "clip": choices.pick([None, None, None, 0.5, 1.25]),
    }
    if op in _SWITCH:
        attributes[_SWITCH[op]] = choices.pick([None, 1, 0])
    if choices.rarely(3):
        attributes |= _activations(choices, directions * len(cell.default_functions))
    outputs = [not choices.rarely(4) for _ in kind.signature.outputs]
    outputs[0] |= not any(outputs)
    return shared.filled_case(choices, kind, _inputs, shapes, outputs, attributes)


def _inputs(choices: Choices, node: ModelNode) -> Inputs:
    layout, directions, rng = integer(node, "layout"), _directions(node), choices.rng()
    hidden = first_known(choices, 9, integer(node, "hidden_size") or None, known_length(node, 2, 2))
    # Trained weights do not contract: each step multiplies the bound by ten or so.
    is_trained = (known := node.input(2)) is not None and known.constant is not None
    least = max(2, shared.greatest_constant(node, _LENGTHS))
    steps = first_known(choices, 3 if is_trained else _SHORT, known_length(node, 0, layout), least=least)
    batches = [known_length(node, n, 1 - layout) for n in (0, _H, _C)]
    batch = first_known(choices, 5, *batches, known_length(node, _LENGTHS, 0))
    width = first_known(choices, 20, known_length(node, 0, 2), known_length(node, 1, 2))
    rows, state = CELLS[node.op].gates * hidden, (directions, batch, hidden)

    lengths = rng.integers(0 if choices.rarely(6) else min(1, steps), steps, batch, endpoint=True)
    x = shared.thinned(rng, uniform(rng, (steps, batch, width)))
    # A few cases drive the gates far enough for a naive exponential to overflow.
    x *= 200 if choices.rarely(12) else 1
    if node.input(_LENGTHS) and choices.rarely(4):
        x[np.arange(steps)[:, None] >= lengths] = np.nan
    feedback = 0.4 if steps > 2 * _SHORT else choices.pick([1, 2])
    r = uniform(rng, (directions, rows, hidden))
    arrays = [
        x,
        uniform(rng, (directions, rows, width), -2, 2) / np.sqrt(np.clip(width, 1, 64)),
        r * feedback / abs(r).sum(2, keepdims=True),
        uniform(rng, (directions, 2 * rows), -0.5, 0.5),
        lengths,
        uniform(rng, state),
        uniform(rng, state, -2, 2),
        uniform(rng, (directions, 3 * hidden)) * feedback / 2,
    ]
    for position in (0, _H, _C) if layout else ():
        arrays[position] = arrays[position].swapaxes(0, 1)
    return shared.as_inputs(choices, node, arrays, odd=(0,))


def _traits(case: Case) -> Traits:
    lengths, steps = case.input(_LENGTHS), case.given(0).shape[integer(case, "layout")]
    names = np.asarray(case.attributes.get("activations", [])).tolist()
    traits: Traits = {
        "direction": str(case.attributes.get("direction", "forward")),
        "batch_first": integer(case, "layout") == 1,
        "several_steps": steps > 1,
        "padded": lengths is not None and bool((lengths < steps).any()),
        "no_steps": not steps,
        "empty_batch": case.given(0).shape[1 - integer(case, "layout")] == 0,
        "zero_length": lengths is not None and not lengths.all(),
        "bias": case.input(_BIAS) is not None,
        "initial_state": any(case.input(position) is not None for position in (_H, _C)),
        "clip": "clip" in case.attributes,
        "no_hidden_size": "hidden_size" not in case.attributes,
        "no_sequence_output": not case.outputs[0],
        "named_activations": bool(names),
        "activation_parameters": any(FUNCTIONS[name][1] for name in names),
        "thresholded_relu": "ThresholdedRelu" in names,
        "default_parameters": any(
            f"activation_{word}" not in case.attributes for name in names for word in FUNCTIONS[name][1]
        ),
        "non_finite_data": shared.has_non_finite(case.given(0)),
    }
    if case.op in _SWITCH:
        traits[_SWITCH[case.op]] = integer(case, _SWITCH[case.op]) != 0
    return traits | ({"peepholes": case.input(_PEEPHOLES) is not None} if case.op == "LSTM" else {})


def _with_activations(case: Case, name: str, more: int) -> Case:
    count = _directions(case) * len(CELLS[case.op].default_functions)
    return case.with_attributes(activations=[name] * (count + more))


def recurrent(op: str) -> Operator:
    return Operator(
        REFERENCES[op],
        valid=_valid,
        inputs_for=_inputs,
        traits=_traits,
        rounds=True,
        defects={
            "input of rank 1": shared.flattened,
            "weights of another shape": shared.longer((1, 0), (1, 1), (1, 2), (2, 0), (2, 1), (2, 2)),
            "bias or peepholes of another length": shared.longer((_BIAS, 1), (_PEEPHOLES, 1)),
            "state of another shape": shared.longer((_H, 1), (_H, 2), (_C, 1), (_C, 2)),
            "lengths for another batch": shared.longer((_LENGTHS, 0)),
            "length out of range": lambda choices, case: shared.with_last_element(
                case, _LENGTHS, choices.pick([case.given(0).shape[integer(case, "layout")] + 1, -1])
            ),
            "other hidden size": lambda _, case: case.with_attributes(hidden_size=case.given(2).shape[2] + 1),
            "unknown direction": with_attribute("direction", "backward", ""),
            "unknown activation": lambda _, case: _with_activations(case, "Gelu", 0),
            "too many activations": lambda _, case: _with_activations(case, "Tanh", 2),
        },
    )
