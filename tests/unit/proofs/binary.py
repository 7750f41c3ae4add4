from functools import reduce

import numpy as np

from proofs import ORDERS, Proof
from proofs.elementwise import kernel


def stacked(inputs):
    return np.stack(np.broadcast_arrays(*inputs))


def sums(order, add):
    return [
        kernel("Sum", order, lambda *inputs: add(stacked(inputs), 0)),
        kernel("Mean", order, lambda *inputs: add(stacked(inputs), 0) / len(inputs)),
    ]


def power(x, y):
    """Of integers, it takes Python's where the result is whole, and float64 elsewhere."""
    if x.dtype.kind == "f":
        return x ** y.astype(x.dtype)
    real = x.astype(float) ** y.astype(float)
    x, y = np.broadcast_arrays(x, y)
    is_whole = (y.astype(float) % 1 == 0) & (abs(real) >= 1) & (abs(real) < 2.0**63)
    result = np.array(real).astype(np.int64)
    result[is_whole] = [int(a) ** abs(int(b)) for a, b in zip(x[is_whole], y[is_whole], strict=True)]
    return result


def by_bits(choose):
    def formula(*inputs):
        words = [array.view(f"i{array.itemsize}") for array in inputs]
        return np.asarray(reduce(choose, words)).view(inputs[0].dtype)

    return formula


def logical_shift(x, amount, direction):
    x, amount = (array.view(f"u{x.itemsize}") for array in (x, amount))
    return x << amount if direction == "LEFT" else x >> amount


PROOF = Proof(
    sound=[
        kernel("Div", "NumPy's", np.divide),
        kernel("Pow", "plain", power, kinds="fVi"),
        *(one for order, add in ORDERS.items() for one in sums(order, add)),
    ],
    planted=[
        kernel("Div", "integers round down", np.floor_divide, kinds="iu"),
        kernel("Div", "integers through float64", lambda a, b: a / b, kinds="iu"),
        kernel(
            "Mod",
            "the two meanings of fmod are swapped",
            lambda a, b, fmod: (np.mod if fmod else np.fmod)(a, b),
            kinds="iu",
        ),
        kernel(
            "Mod",
            "from a rounded quotient",
            lambda a, b, fmod: np.copysign(a - np.trunc(a / b) * b, a) if fmod else a % b,
        ),
        kernel(
            "Pow", "a negative base gives NaN", lambda x, y: np.where(x < 0, np.nan, x ** y.astype(x.dtype))
        ),
        kernel("Pow", "integers through float32", lambda x, y: np.float32(x) ** np.float32(y), kinds="i"),
        kernel("Min", "floats are compared by their bits", by_bits(np.minimum)),
        kernel(
            "Max", "starts from the least positive number", lambda *inputs: reduce(np.maximum, inputs, 1e-38)
        ),
        kernel("Sum", "takes only 8 inputs", lambda *inputs: stacked(inputs)[:8].sum(0)),
        kernel("GreaterOrEqual", "is the opposite of Less, also for NaN", lambda a, b: ~(a < b)),
        kernel(
            "Equal", "integers through float64", lambda a, b: a.astype(float) == b.astype(float), kinds="iu"
        ),
        kernel("BitShift", "the sign is not extended", logical_shift, kinds="iu"),
        kernel(
            "Sub",
            "a single first operand is taken for the second",
            lambda a, b: b - a if a.size == 1 < b.size else a - b,
        ),
    ],
)
