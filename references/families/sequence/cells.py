"""One step of RNN, GRU and LSTM in one direction."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ...inexact import Inexact, joined
from ...node import CheckedNode
from ...rulings import Ruling
from .gate_functions import GateFunction

COUPLED_GATES = Ruling(
    "coupled gates",
    refusable=False,
    ours="Under LSTM's `input_forget`, the forget gate is 1 minus the input gate",
    other="The input gate is 1 minus the forget gate",
)
CELL_CLIP = Ruling(
    "clipped cell",
    refusable=False,
    ours="LSTM's `clip` also bounds the cell on its way into the last activation, but not as it is kept",
    other="It bounds only the four gates' inputs",
)


@dataclass(frozen=True)
class Layer:
    node: CheckedNode
    weights: Inexact
    """W, its bias, R and its bias, transposed and one below the other: a gate's input is then one sum."""
    peepholes: Inexact | None
    functions: Sequence[GateFunction]

    def clipped(self, x: Inexact) -> Inexact:
        limit = self.node.attribute("clip")
        return x if limit is None else x.clip(-limit, limit)

    def activated(self, function: int, x: Inexact) -> Inexact:
        return self.functions[function](self.clipped(x))


def _terms(*parts: Inexact) -> Inexact:
    """Side by side, each followed by a 1 for its bias."""
    ones = Inexact(parts[0].arithmetic, np.ones((parts[0].shape[0], 1)), 0)
    return joined(np.hstack, [one for part in parts for one in (part, ones)])


def _split(gates: Inexact, count: int) -> list[Inexact]:
    size = gates.shape[-1] // count
    return [gates[..., n * size : (n + 1) * size] for n in range(count)]


def _rnn(layer: Layer, x: Inexact, h: Inexact) -> list[Inexact]:
    return [layer.activated(0, _terms(x, h) @ layer.weights)]


def _gru(layer: Layer, x: Inexact, h: Inexact) -> list[Inexact]:
    gates, hidden = layer.weights[:, : 2 * h.shape[1]], layer.weights[:, 2 * h.shape[1] :]
    update, reset = _split(layer.activated(0, _terms(x, h) @ gates), 2)
    if layer.node.attribute("linear_before_reset"):
        count = x.shape[1] + 1
        total = _terms(x) @ hidden[:count] + (reset * (_terms(h) @ hidden[count:])).rounded(count)
    else:
        total = _terms(x, reset * h) @ hidden
    new = layer.activated(1, total)
    # Kernels also blend as one end plus a part of the difference, which rounds three times.
    blending = 3 * x.arithmetic.precision.u * (abs(new.value) + abs(h.value))
    return [((1 - update) * new + update * h).widened(blending)]


def _lstm(layer: Layer, x: Inexact, h: Inexact, cell: Inexact) -> list[Inexact]:
    *totals, candidate = _split(_terms(x, h) @ layer.weights, 4)

    def gate(number: int, seen: Inexact) -> Inexact:
        if layer.peepholes is None:
            return layer.activated(0, totals[number])
        # A peephole's term may enter the sum first, and be rounded with all the others.
        peeped = (_split(layer.peepholes, 3)[number] * seen).rounded(layer.weights.shape[0])
        return layer.activated(0, totals[number] + peeped)

    if not layer.node.flag("input_forget"):
        admit, forget = gate(0, cell), gate(2, cell)
    elif x.arithmetic.takes(COUPLED_GATES):
        admit = 1 - (forget := gate(2, cell))
    else:
        forget = 1 - (admit := gate(0, cell))
    cell = forget * cell + admit * layer.activated(1, candidate)
    is_clipped = layer.node.attribute("clip") is not None and not x.arithmetic.takes(CELL_CLIP)
    return [gate(1, cell) * layer.functions[2](layer.clipped(cell) if is_clipped else cell), cell]


@dataclass(frozen=True)
class RecurrentCell:
    step: Callable[..., list[Inexact]]
    """From the layer, the input and the states to the new states."""
    gates: int
    states: int
    default_functions: tuple[str, ...]


CELLS = {
    "GRU": RecurrentCell(_gru, 3, 1, ("Sigmoid", "Tanh")),
    "LSTM": RecurrentCell(_lstm, 4, 2, ("Sigmoid", "Tanh", "Tanh")),
    "RNN": RecurrentCell(_rnn, 1, 1, ("Tanh",)),
}
