"""LinearAttention keeps a matrix for each head, which each token updates and then reads."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Array
from ...computed import computed_together
from ...inexact import Arithmetic, Inexact, joined
from ...node import CheckedNode
from ...result import Result
from .shared import (
    EXP_ROUNDINGS,
    MOST_STEPS,
    check_shape,
    check_work,
    finite,
    given_or_zeros,
    head_count,
    packed,
    shape_of,
    share,
    unpacked,
)

RULES = ("gated_delta", "linear", "gated", "delta")
_PAST, _DECAY, _BETA = 3, 4, 5


class _Tokens(NamedTuple):
    """All arrays or all `Inexact`, each with the axes [step, batch, state head, row, column]."""

    queries: Any
    """A row for each query head that reads the state."""
    keys: Any
    key_columns: Any
    values: Any
    gates: Any
    rates: Any


def _recurrence(tokens: _Tokens, state: Any, signed: bool) -> Iterator[tuple[Any, Any]]:
    """Each step's unscaled output and state. Unless `signed`, what is to be subtracted is added."""
    for step in range(tokens.keys.shape[0]):
        update = tokens.values[step]
        if tokens.gates is not None:
            state = state * tokens.gates[step]
        if tokens.rates is not None:
            recalled = tokens.keys[step] @ state
            update = tokens.rates[step] * (update - recalled if signed else update + recalled)
        state = state + tokens.key_columns[step] @ update
        yield tokens.queries[step] @ state, state


def _bounded(arithmetic: Arithmetic, tokens: _Tokens, past: Array) -> list[Inexact]:
    """The outputs and the states, stacked. `tokens` has the gates' logarithms.

    A kernel that works in chunks regroups the terms, so that what cancels here need not cancel there.
    Hence the error is that of the same formula on magnitudes, with room for a sum over all steps.
    """
    given = _Tokens(*(None if one is None else finite(arithmetic.of(one)) for one in tokens))
    start, steps = finite(arithmetic.of(past)), len(tokens.keys)
    if given.gates is not None:
        # There a product of gates is the exponential of a difference of two running sums.
        counts = np.arange(1, steps + 1).reshape(-1, 1, 1, 1, 1)
        drift = 2 * counts * arithmetic.precision.u * np.cumsum(abs(given.gates.value), 0)
        given = given._replace(gates=finite(given.gates.widened(drift).exp()).rounded(EXP_ROUNDINGS))
    exact = _recurrence(_Tokens(*(one and one.value for one in given)), start.value, signed=True)
    sizes = _Tokens(*(one and abs(one) for one in given))
    sizes = sizes._replace(key_columns=sizes.key_columns.rounded(steps + 1))
    bounds = _recurrence(sizes, abs(start).rounded(steps + 1), signed=False)
    return [
        Inexact(arithmetic, np.stack(values), joined(np.stack, errors).error)
        for values, errors in zip(zip(*exact, strict=True), zip(*bounds, strict=True), strict=True)
    ]


def linear_attention(node: CheckedNode) -> list[Result]:
    batch, steps, width = shape_of(node, 0, 3)
    q_heads, k_heads, v_heads = _head_counts(node)
    k_size = share(node, width, q_heads, "the last axis of query")
    v_size = share(node, shape_of(node, 2, 3)[2], v_heads, "the last axis of value")
    if not (k_size and v_size):
        raise node.invalid("a head must not be empty", house=node.version < 29)
    widths = {
        1: [k_heads * k_size],
        2: [v_heads * v_size],
        _DECAY: [v_heads, v_heads * k_size],
        _BETA: [v_heads, 1],
    }
    for position, allowed in widths.items():
        check_shape(node, position, *((batch, steps, one) for one in allowed))
    check_shape(node, _PAST, state_shape := (batch, v_heads, k_size, v_size))
    _check_rule(node)
    out_heads, dtype = max(q_heads, v_heads), node.output_dtype()
    check_work(node, steps, "steps", MOST_STEPS)
    check_work(node, batch * max(steps, 1) * out_heads * k_size * v_size, "state elements over all steps")

    def by_step(position: int, heads: int, rows: int = 1) -> Array:
        array = np.moveaxis(unpacked(node.array(position), heads), 2, 0)
        array = array.repeat(v_heads * rows // heads, 2)
        return array.reshape(steps, batch, v_heads, rows, array.shape[-1])

    def formula(arithmetic: Arithmetic) -> Sequence[Inexact]:
        past = given_or_zeros(node, _PAST, state_shape)
        if not steps:
            return [arithmetic.of(past)] * 3  # Only the state has elements.
        keys, decay, beta = by_step(1, k_heads), node.optional(_DECAY), node.optional(_BETA)
        tokens = _Tokens(
            by_step(0, q_heads, out_heads // v_heads),
            keys,
            keys.swapaxes(3, 4),
            by_step(2, v_heads),
            None if decay is None else by_step(_DECAY, v_heads).swapaxes(3, 4),
            None if beta is None else by_step(_BETA, beta.shape[2]),
        )
        read, states = _bounded(arithmetic, tokens, past)
        scale = arithmetic.of(node.attribute("scale") or 1 / arithmetic.of(k_size).sqrt())
        output = (read * scale).moved(lambda array: array.reshape(steps, batch, out_heads, v_size))
        return [
            output.moved(lambda array: packed(np.moveaxis(array, 0, 2))),
            states[-1],
            states.moved(lambda array: array.swapaxes(0, 1)),
        ]

    shapes = (batch, steps, out_heads * v_size), state_shape, (batch, steps, *state_shape[1:])
    state_dtype = node.types.get("S", dtype)
    return computed_together(list(zip(shapes, (dtype, state_dtype, state_dtype), strict=True)), formula)


def _head_counts(node: CheckedNode) -> tuple[int, int, int]:
    q_heads, k_heads = head_count(node, "q_num_heads"), head_count(node, "kv_num_heads")
    share(node, q_heads, k_heads, "q_num_heads")
    if not node.attribute("v_num_heads"):
        return q_heads, k_heads, k_heads
    share(node, v_heads := head_count(node, "v_num_heads"), k_heads, "v_num_heads")
    if q_heads != k_heads:
        raise node.invalid("with v_num_heads, q_num_heads must equal kv_num_heads")
    return q_heads, k_heads, v_heads


def _check_rule(node: CheckedNode) -> None:
    rule = node.choice("update_rule", RULES)
    for position, name, is_used in ((_DECAY, "decay", "gated" in rule), (_BETA, "beta", "delta" in rule)):
        if is_used:
            node.required(position)
        elif node.optional(position) is not None:
            raise node.invalid(f"the rule {rule!r} takes no {name}", house=node.version < 29)
