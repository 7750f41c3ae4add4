"""MatMulInteger and QLinearMatMul."""

import math

import numpy as np

from ....core.case import Array, Case
from ....core.dtypes import DType, is_integer
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ...choices import Choices
from ...model_node import Inputs, KnownInput, ModelNode, fitting_dtype
from ...record import CaseKind, Defect, Operator
from ...tensors import Shape, cast, counting
from .matrices import Unknown, operand_outlines, operand_shapes, product_defects, product_traits
from .operands import factors, known_of, near_zero_points, outlined, pairs_pass_16_bits, quantized, zero_point

_CONTRACTED = (-1, -2)
"""The axis of each operand that is summed."""
_TYPICAL_OUTPUT = 40


def _parameter_outline(choices: Choices, operand: Unknown) -> Unknown:
    """For the whole tensor, or for each row or column."""
    if len(operand) == 1 or not choices.one_in(3):
        return choices.pick([(), (1,)])
    return (None,) * (1 if len(operand) == 2 and not choices.rarely(4) else len(operand))


def _parameter_shapes(known: KnownInput, operand: Shape, contracted: int) -> tuple[Shape, Shape]:
    """As it is given, and as it broadcasts to its operand."""
    own, full = known.shape or (), list(operand)
    if own in ((), (1,)) or len(operand) == 1 or len(own) not in (1, len(operand)):
        return (1,) * len(own), ()
    full[contracted] = 1
    if len(own) == 1:
        return ((math.prod(full),), tuple(full)) if len(operand) == 2 else ((1,), ())
    return tuple(full), tuple(full)


def _operands(
    choices: Choices, node: ModelNode, positions: tuple[int, int], zeros_at: tuple[int, int]
) -> tuple[list[Array], list[Array], list[Array]]:
    """The two operands, their zero points, and the differences between them."""
    inputs = [known_of(node, position) for position in positions]
    shapes = operand_shapes(choices, *inputs)
    is_near = near_zero_points(choices, terms := shapes[0][-1])
    operands, zeros, differences = [], [], []
    for position, zero_at, shape, axis in zip(positions, zeros_at, shapes, _CONTRACTED, strict=True):
        known, dtype = known_of(node, position), fitting_dtype(node, position)
        given, spread = _parameter_shapes(known_of(node, zero_at), shape, axis)
        # A float8 number has no use for a zero point.
        zero = zero_point(choices, node.input(zero_at) if is_integer(dtype) else None, dtype, given)
        if known.constant is None and is_integer(dtype):
            operand = quantized(choices, dtype, shape, zero.reshape(spread), is_near)
        elif known.constant is None:
            operand = cast(factors(choices, [known], np.dtype(np.float32), [shape], terms)[0], dtype)
        else:
            operand = known.constant
        operands.append(operand)
        zeros.append(zero)
        differences.append(operand.astype(np.float32) - zero.reshape(spread).astype(np.float32))
    return operands, zeros, differences


def _mat_mul_integer_inputs(choices: Choices, node: ModelNode) -> Inputs:
    operands, zeros, _ = _operands(choices, node, (0, 1), (2, 3))
    return tuple(
        array if known else None for known, array in zip(node.inputs, operands + zeros, strict=False)
    )


def _mat_mul_integer(choices: Choices, kind: CaseKind) -> Case:
    outlines = operand_outlines(choices)
    zeros = [_parameter_outline(choices, own) if choices.between(0, 2) else None for own in outlines]
    inputs = [
        None if own is None else KnownInput(kind.input_dtype(n), own)
        for n, own in enumerate(outlines + zeros)
    ]
    while inputs[-1] is None:
        inputs.pop()
    return kind.case(*_mat_mul_integer_inputs(choices, outlined(kind.case(), *inputs)))


def _scale(values: Array, dtype: DType, is_exact: bool) -> Array:
    return cast(np.exp2(np.rint(np.log2(values))) if is_exact else values, dtype)


def _q_linear_inputs(choices: Choices, node: ModelNode) -> Inputs:
    """With powers of two for scales nothing rounds but the output, which shows how it breaks ties."""
    (a, b), zeros, differences = _operands(choices, node, (0, 3), (2, 5))
    is_exact, rng, dtype = a.shape[-1] > 1024 or choices.one_in(2), choices.rng(), fitting_dtype(node, 1)
    a_scale, b_scale = (_scale(rng.uniform(0.02, 0.08, zero.shape), dtype, is_exact) for zero in zeros)
    with np.errstate(all="ignore"):
        sizes = [float(np.nan_to_num(np.abs(one).mean(), posinf=1)) if one.size else 0 for one in differences]
    spread = math.sqrt(a.shape[-1]) * math.prod(sizes) * choices.pick([1, 1, 1 / 8]) / _TYPICAL_OUTPUT
    shape, y_dtype = (1,) * len(known_of(node, 7).shape or ()), fitting_dtype(node, 7)
    y_scale = _scale(np.full(shape, 0.05**2 * min(max(spread, 2), 1e6)), dtype, is_exact)
    y_zero = zero_point(choices, node.input(7) if is_integer(y_dtype) else None, y_dtype, shape)
    return a, a_scale, zeros[0], b, b_scale, zeros[1], y_scale, y_zero


def _q_linear(choices: Choices, kind: CaseKind) -> Case:
    a, b = operand_outlines(choices)
    of_a, of_b, of_y = (
        _parameter_outline(choices, a),
        _parameter_outline(choices, b),
        choices.pick([(), (1,)]),
    )
    outlines = (a, of_a, of_a, b, of_b, of_b, of_y, of_y)
    inputs = (KnownInput(kind.input_dtype(position), own) for position, own in enumerate(outlines))
    return kind.case(*_q_linear_inputs(choices, outlined(kind.case(), *inputs)))


def _traits(case: Case, second: int, zeros_at: tuple[int, int]) -> Traits:
    by_row, by_column = (zero is not None and zero.size > 1 for zero in map(case.input, zeros_at))
    a, b = case.given(0), case.given(second)
    own = {"by_row": by_row, "by_column": by_column, "large_products": pairs_pass_16_bits(a, b)}
    return product_traits(a.shape, b.shape) | own


def _too_many_zero_points(second: int, *positions: int) -> Defect:
    def spoiled(_: Choices, case: Case) -> Case:
        b = case.given(second)
        for position in positions:
            own = b if case.input(position) is None else case.given(position)
            case = case.with_input(position, counting(own.dtype, (max(b.shape) + 2,)))
        return case

    return spoiled


OPERATORS = [
    Operator(
        REFERENCES["MatMulInteger"],
        _mat_mul_integer,
        inputs_for=_mat_mul_integer_inputs,
        traits=lambda case: _traits(case, 1, (2, 3)),
        defects=product_defects(1) | {"too many zero points": _too_many_zero_points(1, 3)},
    ),
    Operator(
        REFERENCES["QLinearMatMul"],
        _q_linear,
        inputs_for=_q_linear_inputs,
        traits=lambda case: _traits(case, 3, (2, 5)),
        defects=product_defects(3) | {"too many zero points": _too_many_zero_points(3, 4, 5)},
    ),
]
