"""CausalConvWithState filters each channel by itself, over the past and then the input."""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...arrays import INT64_MAX, Array
from ...computed import computed
from ...inexact import Arithmetic, Inexact
from ...node import CheckedNode
from ...result import Result
from .shared import MOST_VALUES, carried_over, check_shape, check_work, finite, given_or_zeros, shape_of


def causal_conv(node: CheckedNode) -> list[Result]:
    batch, channels, length = shape = shape_of(node, 0, 3)
    taps, dilation = shape_of(node, 1, 3)[2], node.attribute("dilation") if node.version >= 29 else 1
    history, dtype = (taps - 1) * dilation, node.output_dtype()
    if taps < 1 or dilation < 1 or history >= INT64_MAX:
        raise node.invalid(f"a kernel cannot have {taps} taps with a dilation of {dilation}")
    state_shape = batch, channels, history
    for position, due in {1: (channels, 1, taps), 2: (channels,), 3: state_shape}.items():
        check_shape(node, position, due)
    is_activated = node.choice("activation", ("none", "silu", "swish")) != "none"
    node.check_output_shape(state_shape, dtype)
    check_work(node, batch * channels * (history + length), "samples")
    check_work(node, batch * channels * length * taps, "products", 16 * MOST_VALUES)

    def samples() -> Array:
        return np.concatenate([given_or_zeros(node, 3, state_shape), node.array(0)], 2)

    def filtered(signal: Array, kernel: Array) -> Array:
        """The bias is one more term of the sum: it ends the kernel, and a 1 ends the signal."""
        windows = sliding_window_view(signal[..., :-1], history + 1, 2)[..., ::dilation]
        return np.asarray(
            np.einsum("bclk,ck->bcl", windows, kernel[:, :-1]) + signal[..., -1:] * kernel[:, -1:]
        )

    def formula(arithmetic: Arithmetic) -> Inexact:
        signal = np.concatenate([samples(), np.ones((batch, channels, 1), dtype)], 2)
        kernel = np.column_stack([node.array(1)[:, 0], given_or_zeros(node, 2, (channels,))])
        z = arithmetic.of(signal).contracted(filtered, finite(arithmetic.of(kernel)))
        return z * z.sigmoid() if is_activated else z

    sources = [node.array(position) for position in (0, 3) if node.optional(position) is not None]
    return [
        computed(shape, dtype, formula),
        carried_over(state_shape, sources, lambda: samples()[..., length:]),
    ]
