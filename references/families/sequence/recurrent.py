"""What RNN, GRU and LSTM share: shapes, directions, and sequences of different lengths."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...arrays import Array, Shape
from ...computed import computed_together
from ...inexact import Arithmetic, Inexact, joined
from ...node import CheckedNode
from ...result import Result
from ...rulings import EMPTY_OUTPUT, Ruling, touched
from .cells import Layer, RecurrentCell
from .gate_functions import MANDATORY, gate_functions
from .shared import MOST_STEPS, check_shape, check_work, finite, given_or_zeros, lost_unless, shape_of

PADDED_STEPS = Ruling(
    "padded steps",
    refusable=False,
    ours="Past the end of a sequence, Y of RNN, GRU and LSTM is 0",
    other="Anything there",
)
NO_STEPS = Ruling(
    "sequence of length 0",
    refusable=True,
    ours="RNN, GRU and LSTM return its initial state",
    other="Any state",
)
OPTIONAL_ACTIVATION = Ruling(
    "optional activation",
    refusable=True,
    has_other_reading=False,
    ours="RNN, GRU and LSTM have the eight activations that ONNX calls optional",
)
IS_REVERSED = {"forward": (False,), "reverse": (True,), "bidirectional": (False, True)}
_BIAS, _LENGTHS, _FIRST_STATE, _PEEPHOLES = 3, 4, 5, 7


def recurrent(cell: RecurrentCell, node: CheckedNode) -> list[Result]:
    batch_first = node.version >= 14 and node.flag("layout")

    def laid_out(shape: Shape) -> Shape:
        return (shape[1], shape[0], *shape[2:]) if batch_first else shape

    def turned(array: Array) -> Array:
        return array.swapaxes(0, 1) if batch_first else array

    steps, batch, width = laid_out(shape_of(node, 0, 3))
    reversals = IS_REVERSED[node.choice("direction", list(IS_REVERSED))]
    directions, hidden, dtype = len(reversals), _hidden_size(node), node.output_dtype()
    rows, state_shape = cell.gates * hidden, laid_out((directions, batch, hidden))
    shapes = [(directions, rows, width), (directions, rows, hidden), (directions, 2 * rows), (batch,)]
    for position, due in enumerate([*shapes, state_shape, state_shape, (directions, 3 * hidden)], 1):
        check_shape(node, position, due)
    _check_settings(node, steps)
    names, each = _function_names(cell, node, directions), len(cell.default_functions)
    functions = gate_functions(node, names)
    check_work(node, steps, "steps", MOST_STEPS)
    check_work(node, max(steps, 1) * batch * max(directions * rows, width), "gate inputs")

    def layer(arithmetic: Arithmetic, direction: int) -> Layer:
        w_bias, r_bias = given_or_zeros(node, _BIAS, shapes[2])[direction].reshape(2, rows)
        parts = node.array(1)[direction].T, w_bias, node.array(2)[direction].T, r_bias
        weights, own = finite(arithmetic.of(np.vstack(parts))), functions[direction * each :]
        if node.optional(_PEEPHOLES) is None:
            return Layer(node, weights, None, own)
        return Layer(node, weights.rounded(), finite(arithmetic.of(node.array(_PEEPHOLES)[direction])), own)

    def formula(arithmetic: Arithmetic) -> Sequence[Inexact]:
        x = finite(arithmetic.of(turned(node.array(0))))
        lengths = np.full(batch, steps) if node.optional(_LENGTHS) is None else node.array(_LENGTHS)
        initial = [
            finite(arithmetic.of(turned(given_or_zeros(node, _FIRST_STATE + n, state_shape))))
            for n in range(cell.states)
        ]
        runs = [
            _run(cell, layer(arithmetic, n), x, lengths[:, None], [one[n] for one in initial], is_reversed)
            for n, is_reversed in enumerate(reversals)
        ]
        y, *last = (joined(np.stack, parts) for parts in zip(*runs, strict=True))
        order = (2, 1, 0, 3) if batch_first else (1, 0, 2, 3)
        return [y.moved(lambda array: array.transpose(order)), *(one.moved(turned) for one in last)]

    y_shape = (batch, steps, directions, hidden) if batch_first else (steps, directions, batch, hidden)
    rulings = touched({OPTIONAL_ACTIVATION: set(names) - {*MANDATORY}, EMPTY_OUTPUT: 0 in y_shape})
    return computed_together([(y_shape, dtype), *[(state_shape, dtype)] * cell.states], formula, rulings)


def _run(
    cell: RecurrentCell, layer: Layer, x: Inexact, lengths: Array, states: list[Inexact], is_reversed: bool
) -> list[Inexact]:
    """Y and the last states of one direction. In reverse, a sequence starts at its own end."""
    arithmetic, steps, outputs = x.arithmetic, x.shape[0], []
    for step in range(steps)[:: -1 if is_reversed else 1]:
        # A kernel may hand on its states in the tensors' type.
        new = cell.step(layer, x[step], *(one.stored_as(arithmetic.dtype) for one in states))
        if (running := step < lengths).all():
            states, output = new, new[0]
        else:
            states = [one.where(running, old) for one, old in zip(new, states, strict=True)]
            output = (
                lost_unless(running, new[0]) if arithmetic.takes(PADDED_STEPS) else new[0].where(running, 0)
            )
        outputs.append(output)
    if not lengths.all() and arithmetic.takes(NO_STEPS):
        states = [lost_unless(lengths > 0, one) for one in states]
    y = joined(np.stack, outputs[:: -1 if is_reversed else 1]) if steps else states[0][None][:0]
    return [y, *states]


def _hidden_size(node: CheckedNode) -> int:
    size: int | None = node.attribute("hidden_size")
    return shape_of(node, 2, 3)[2] if size is None else size


def _check_settings(node: CheckedNode, steps: int) -> None:
    if node.optional(_LENGTHS) is not None:
        lengths = node.array(_LENGTHS)
        if ((lengths < 0) | (lengths > steps)).any():
            raise node.invalid(f"sequence_lens must lie in [0, {steps}]")
    if (limit := node.attribute("clip")) is not None and not limit >= 0:
        raise node.invalid(f"clip cannot be {limit}", house=True)
    if node.attribute("input_forget") is not None:
        node.flag("input_forget")


def _function_names(cell: RecurrentCell, node: CheckedNode, directions: int) -> list[str]:
    default = list(cell.default_functions) * directions
    names: list[str] = node.attribute("activations") if "activations" in node.given else default
    # RNN's own default names two, whatever the direction.
    if len(names) not in (len(default), max(2, len(default))):
        raise node.invalid(f"activations must have {len(default)} names, not {len(names)}")
    return list(names[: len(default)])
