"""A plugin with all the parts of an operator: com.microsoft's Unique.

PYTHONPATH=examples kernelproof check --plugin unique --op com.microsoft.Unique --target ort
"""

import numpy as np

from kernelproof.operators import Operator, Reference, declare

declare(
    "Unique",
    domain="com.microsoft",
    inputs={"x": "T"},
    outputs={"y": "T", "idx": "I", "counts": "I"},
    types={"T": ["float32", "int32", "int64"], "I": ["int64"]},
)


def unique(node):
    """The distinct values in order of first appearance, each element's place among them, and their counts."""
    x = node.array(0)
    if x.ndim != 1:
        raise node.invalid(f"x must have rank 1, not {x.ndim}")
    values, first, inverse, counts = np.unique(x, True, True, True)
    order = np.argsort(first)
    return values[order], np.argsort(order)[inverse], counts[order]


def valid(choices, kind):
    length = 0 if choices.rarely(20) else choices.length(choices.room())
    values = choices.rng().integers(1, choices.pick([3, 50, 10_000]), length)
    return kind.case(values.astype(kind.dtype))


OPERATORS = [
    Operator(
        Reference("Unique", (1,), unique, domain="com.microsoft"),
        valid,
        name="com.microsoft.Unique",  # ONNX has a Unique of its own.
        shape_from_data=True,
        traits=lambda case: {"repeats": len(set(case.inputs[0])) < case.inputs[0].size},
        defects={"a matrix": lambda choices, case: case.with_input(0, case.inputs[0].reshape(1, -1))},
    )
]
