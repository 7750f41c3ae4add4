"""The activations that RNN, GRU and LSTM may name."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from ...errors import Undefined
from ...inexact import Inexact
from ...node import CheckedNode
from ...ulps import ULPS
from .shared import lost_unless

GateFunction = Callable[[Inexact], Inexact]


def _thresholded_relu(x: Inexact, alpha: float) -> Inexact:
    """Unlike the operator of this name, it keeps an x that equals alpha."""
    may_jump = (x.error > 0) & (abs(x.value - alpha) <= x.error)
    kept = x.where((x.value >= alpha) | np.isnan(x.error), 0)
    return kept.widened(np.where(may_jump, abs(alpha) + 2 * x.error, 0))


def _softsign(x: Inexact) -> Inexact:
    return x.through(lambda array: array / (1 + abs(array)), ULPS["divide"] + 1)


def _softplus(x: Inexact) -> Inexact:
    """As it is defined, which overflows."""
    return (lost_unless(x.value < np.log(x.arithmetic.precision.largest), x).exp() + 1).log()


FUNCTIONS: dict[str, tuple[Callable[..., Inexact], dict[str, float | None]]] = {
    "Sigmoid": (Inexact.sigmoid, {}),
    "Tanh": (Inexact.tanh, {}),
    "Relu": (lambda x: x.clip(0), {}),
    "Affine": (lambda x, alpha, beta: x * alpha + beta, {"alpha": None, "beta": None}),
    "LeakyRelu": (lambda x, alpha: x.clip(0) + x.clip(high=0) * alpha, {"alpha": 0.01}),
    "ThresholdedRelu": (_thresholded_relu, {"alpha": 1.0}),
    "ScaledTanh": (lambda x, alpha, beta: (x * beta).tanh() * alpha, {"alpha": None, "beta": None}),
    "HardSigmoid": (lambda x, alpha, beta: (x * alpha + beta).clip(0, 1), {"alpha": 0.2, "beta": 0.5}),
    "Elu": (lambda x, alpha: x.clip(0) + (x.clip(high=0).exp() - 1) * alpha, {"alpha": 1.0}),
    "Softsign": (_softsign, {}),
    "Softplus": (_softplus, {}),
}
"""Each with its parameters' defaults, which are those of the operator of the same name if there is one."""
MANDATORY = ("Sigmoid", "Tanh", "Relu")


def gate_functions(node: CheckedNode, names: list[str]) -> list[GateFunction]:
    """Only a function that has an alpha or a beta takes the next one from the node's lists."""
    left = {word: iter(node.attribute(f"activation_{word}") or ()) for word in ("alpha", "beta")}
    functions: list[GateFunction] = []
    for name in names:
        if name not in FUNCTIONS:
            raise node.invalid(
                f"there is no activation {name!r}", house=name.lower() in map(str.lower, FUNCTIONS)
            )
        function, defaults = FUNCTIONS[name]
        parameters = {word: next(left[word], default) for word, default in defaults.items()}
        if not all(value is not None and np.isfinite(value) for value in parameters.values()):
            raise Undefined(f"{node.signature.op}: {name} needs a finite {' and '.join(defaults)}")
        functions.append(partial(function, **parameters))
    return functions
