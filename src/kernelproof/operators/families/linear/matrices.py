"""MatMul and Gemm."""

import math
from dataclasses import replace

from ....core.case import Case
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ...attributes import attribute_of, with_some
from ...choices import Choices
from ...defects import mixed_dtypes
from ...model_node import Inputs, KnownInput, ModelNode, fitting_dtype
from ...record import CaseKind, Defect, Operator
from ...tensors import Shape, counting
from .operands import (
    batch_labels,
    data_traits,
    factors,
    fitting_shapes,
    known_of,
    outlined,
    rank_of,
    sum_traits,
)

Unknown = tuple[int | None, ...]


def operand_outlines(choices: Choices) -> list[Unknown]:
    """The ranks of a product's operands, and the axes along which one of them is broadcast."""
    first = choices.rank(1, 5)
    ranks = [first, choices.weighted((first, 3), (2, 2), (choices.between(1, 4), 3))]
    return [tuple(1 if n < rank - 2 and choices.one_in(4) else None for n in range(rank)) for rank in ranks]


def operand_shapes(choices: Choices, a: KnownInput, b: KnownInput) -> list[Shape]:
    rank_a, rank_b = rank_of(a, max(3, rank_of(b, 0))), rank_of(b, max(2, rank_of(a, 3) - 1))
    layouts = [
        [*batch_labels(rank_a - 2), *"MK"[-rank_a:]],
        [*batch_labels(rank_b - 2), *"KN"[:rank_b]],
    ]
    return fitting_shapes(choices, [a, b], layouts, batch_labels(max(rank_a, rank_b)))[0]


def product_traits(a: Shape, b: Shape) -> Traits:
    return {
        "vector_operand": 1 in (len(a), len(b)),
        "batched": max(len(a), len(b)) > 2,
        "broadcasts": len(b) > 2 and a[:-2] != b[:-2],
        **sum_traits(a[-1]),
    }


def product_defects(second: int) -> dict[str, Defect]:
    """`second` is the position of the right operand."""

    def with_shapes(a: Shape, b: Shape) -> Defect:
        def spoiled(_: Choices, case: Case) -> Case:
            for position, array in enumerate(case.inputs):
                shape = {0: a, second: b}.get(position, ())
                case = case if array is None else case.with_input(position, counting(array.dtype, shape))
            return case

        return spoiled

    return {
        "inner lengths that differ": with_shapes((2, 3), (2, 2)),
        "inner length of 1 and another": with_shapes((2, 1), (3, 3)),
        "batches that do not broadcast": with_shapes((2, 2, 2), (3, 2, 2)),
        "scalar operand": with_shapes((), (1, 1)),
    }


def _mat_mul_inputs(choices: Choices, node: ModelNode) -> Inputs:
    inputs = [known_of(node, 0), known_of(node, 1)]
    shapes = operand_shapes(choices, *inputs)
    return tuple(factors(choices, inputs, fitting_dtype(node, 0), shapes, shapes[0][-1]))


def _mat_mul(choices: Choices, kind: CaseKind) -> Case:
    inputs = (KnownInput(kind.dtype, outline) for outline in operand_outlines(choices))
    return kind.case(*_mat_mul_inputs(choices, outlined(kind.case(), *inputs)))


def _gemm_inputs(choices: Choices, node: ModelNode) -> Inputs:
    inputs = [known for known in node.inputs if known]
    rank = rank_of(inputs[0], 2)
    rows = [*batch_labels(rank - 2), "M"][: rank - 1]
    layouts = [
        [*rows[:-1], "K", *rows[-1:]] if attribute_of(node, "transA") else [*rows, "K"],
        ["N", "K"] if attribute_of(node, "transB") else ["K", "N"],
    ]
    shapes, lengths = fitting_shapes(choices, inputs[:2], layouts)
    for bias in inputs[2:]:
        own = (None,) if bias.shape is None else bias.shape
        labels = [*rows, "N"][rank - len(own) :]
        shapes.append(tuple(lengths[label] if n is None else n for label, n in zip(labels, own, strict=True)))
    return (*factors(choices, inputs, fitting_dtype(node, 0), shapes, lengths["K"]), None)[: len(node.inputs)]


def _gemm(choices: Choices, kind: CaseKind) -> Case:
    rank = choices.rank(1, 4) if kind.version >= 29 and choices.one_in(2) else 2
    scales = [2.0, 1.0, 0.0, *{"u": [3.0], "i": [-1.0]}.get(kind.dtype.kind, [-1.0, 0.5, 0.35])]
    switches = [1, 0, 2] if choices.rarely(20) else [1, 0, 1]
    case = with_some(choices, kind.case(), transA=switches, transB=switches)
    case = with_some(choices, case, alpha=scales) if choices.one_in(2) else case
    case = with_some(choices, case, beta=scales)
    outlines: list[Unknown] = [(None,) * rank, (None, None)]
    if kind.version < 11 or choices.weighted((False, 1), (True, 3)):
        bias_rank = min(rank, choices.weighted((1, 3), (0, 1), (2, 4), (rank, 1)))
        outlines.append(tuple(1 if choices.one_in(3) else None for _ in range(bias_rank)))
    node = outlined(case, *(KnownInput(kind.dtype, outline) for outline in outlines))
    return replace(case, inputs=_gemm_inputs(choices, node))


def _gemm_traits(case: Case) -> Traits:
    alpha, beta, flips_a, flips_b = (
        attribute_of(case, name) for name in ("alpha", "beta", "transA", "transB")
    )
    b, c = case.given(1), case.input(2)
    return {
        "transposes_a": flips_a != 0,
        "transposes_b": flips_b != 0,
        "scales_product": alpha != 1,
        "scales_bias": c is not None and beta != 1,
        "no_bias": c is None,
        "bias_by_row": c is not None and math.prod(c.shape[:-1]) > 1,
        **sum_traits(b.shape[1 if flips_b else 0]),
        **data_traits(case),
    }


def _gemm_with(*shapes: Shape) -> Defect:
    return lambda _, case: replace(
        case, attributes={}, inputs=tuple(counting(case.given(0).dtype, shape) for shape in shapes)
    )


OPERATORS = [
    Operator(
        REFERENCES["Gemm"],
        _gemm,
        inputs_for=_gemm_inputs,
        traits=_gemm_traits,
        rounds=True,
        repeats=False,
        effort=1.5,
        defects={
            "inner lengths that differ": _gemm_with((2, 3), (2, 2), (2,)),
            "B of rank 3": _gemm_with((2, 2), (2, 2, 2), (2,)),
            "C that does not broadcast": _gemm_with((2, 2), (2, 3), (2,)),
            "C larger than the product": _gemm_with((1, 2), (2, 3), (2, 3)),
            "mixed dtypes": mixed_dtypes,
        },
    ),
    Operator(
        REFERENCES["MatMul"],
        _mat_mul,
        inputs_for=_mat_mul_inputs,
        traits=lambda case: product_traits(case.given(0).shape, case.given(1).shape) | data_traits(case),
        rounds=True,
        repeats=False,
        effort=1.5,
        defects=product_defects(1) | {"mixed dtypes": mixed_dtypes},
    ),
]
