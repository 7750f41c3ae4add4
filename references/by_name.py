"""The references, asked by an operator's name.

Where an operator has several outputs, `output` says which one is meant, and `outputs` how many the node has.
"""

from __future__ import annotations

from .arrays import Array, DType, Shape
from .errors import Undefined
from .expectation import Expectation
from .families import REFERENCES
from .reference import Attributes, Inputs, Solution
from .rulings import Ruling

KNOWN_VERSIONS: dict[str, tuple[int, ...]] = {op: found.versions for op, found in REFERENCES.items()}


def output_spec(
    op: str,
    opset: int,
    attributes: Attributes,
    inputs: Inputs,
    *,
    output: int = 0,
    outputs: int | None = None,
) -> tuple[Shape, DType]:
    """The output's shape and dtype. Raises `Invalid` exactly when `expect` does."""
    result = _solve(op, opset, attributes, inputs, outputs).results[output]
    return result.shape, result.dtype


def expect(
    op: str,
    opset: int,
    attributes: Attributes,
    inputs: Inputs,
    at: Array | None = None,
    *,
    house: bool = True,
    output: int = 0,
    outputs: int | None = None,
) -> Expectation:
    """What the output must be, in full or only `at` some flat indices.

    `house=False` asks only for float32 accuracy where ONNX asks for no more: in float64 windows and
    in the interpolation of integers.
    """
    solution = _solve(op, opset, attributes, inputs, outputs)
    return solution.expect(output, solution.readings(output, house), at)


def house_rulings(
    op: str, opset: int, attributes: Attributes, inputs: Inputs, *, outputs: int | None = None
) -> list[Ruling]:
    """The rulings on which the expected result of a valid call rests."""
    return _solve(op, opset, attributes, inputs, outputs).rulings()


def defensible(
    op: str,
    opset: int,
    attributes: Attributes,
    inputs: Inputs,
    got: Array,
    *,
    output: int = 0,
    outputs: int | None = None,
) -> str | None:
    """The fewest rulings whose other readings account for every wrong element of `got`, if any do."""
    rulings = _solve(op, opset, attributes, inputs, outputs).defensible(output, got)
    return ", ".join(ruling.name for ruling in rulings) or None


def _solve(op: str, opset: int, attributes: Attributes, inputs: Inputs, outputs: int | None) -> Solution:
    if op not in REFERENCES:
        raise Undefined(f"there is no reference for {op}")
    reference = REFERENCES[op]
    count = len(reference.signature(opset).outputs) if outputs is None else outputs
    return reference.solve(opset, attributes, inputs, [True] * count)
