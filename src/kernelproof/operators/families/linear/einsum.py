"""Einsum."""

import math
from dataclasses import replace

import numpy as np

from ....core.case import Case
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ....references.families.linear.einsum import ELLIPSIS, parsed
from ...attributes import attribute_of
from ...choices import Choices
from ...defects import mixed_dtypes
from ...model_node import Inputs, KnownInput, ModelNode, fitting_dtype
from ...record import CaseKind, Defect, Operator
from ...tensors import counting
from .operands import batch_labels, data_traits, factors, fitting_shapes, known_of, outlined, sum_traits

_FROM_MODELS = (
    "ij,jk->ik",
    "bij,bjk->bik",
    "bhqd,bhkd->bhqk",
    "bhqk,bkhd->bqhd",
    "bchw,oc->bohw",
    "...ij,...jk->...ik",
    "i,j->ij",
    "ij->j",
    "bi,bij,bj->b",  # No order of contraction needs more room than an operand has.
)
_LABELS = "ijZaKb"
"""The alphabet orders them otherwise than ASCII, by which an implicit output is sorted."""
_MOST_OPERANDS = 12


def _drawn_equation(choices: Choices) -> str:
    count = choices.weighted((2, 5), (1, 3), (3, 2))
    count = choices.between(4, _MOST_OPERANDS) if choices.rarely(25) else count
    labels = choices.shuffled(_LABELS.lower() if choices.one_in(4) else _LABELS)[: choices.between(2, 5)]
    has_ellipsis = choices.one_in(4)
    terms = []
    for position in range(count):
        term = choices.shuffled(labels)[: choices.between(1, 3) if position else choices.rank(0, 4)]
        if term and choices.rarely(8):
            term.insert(choices.between(0, len(term)), choices.pick(term))
        if has_ellipsis and not (position and choices.one_in(4)):
            term.insert(choices.between(0, len(term)), "...")
        terms.append("".join(term))
    left = choices.pick([",", ",", " , "]).join(terms)
    if left and choices.rarely(3):
        return left
    kept = [label for label in choices.shuffled(labels) if label in left and not choices.one_in(3)]
    if has_ellipsis:
        kept.insert(choices.between(0, len(kept)), "...")
    return f"{left}->{''.join(kept)}"


def _inputs(choices: Choices, node: ModelNode) -> Inputs:
    equation = parsed(attribute_of(node, "equation"))
    inputs = [known_of(node, position) for position in range(len(node.inputs))]
    spare = [
        len(known.shape) - len(term) + 1
        for known, term in zip(inputs, equation.terms, strict=True)
        if known.shape is not None and ELLIPSIS in term
    ]
    batch = batch_labels(max(spare, default=1))
    layouts = [
        [one for label in term for one in (batch if label == ELLIPSIS else label)] for term in equation.terms
    ]
    shapes, lengths = fitting_shapes(choices, inputs, layouts, batch)
    terms = math.prod(lengths[label] for label in equation.summed_labels - {ELLIPSIS})
    return tuple(factors(choices, inputs, fitting_dtype(node, 0), shapes, terms))


def _einsum(choices: Choices, kind: CaseKind) -> Case:
    # Each equation of an ordinary case gets large cases of its own, so those are few.
    is_ordinary = not (choices.rarely(2) or choices.rarely(2))
    case = kind.case(equation=choices.pick(_FROM_MODELS) if is_ordinary else _drawn_equation(choices))
    spare, terms = choices.weighted((1, 3), (2, 2), (0, 1)), parsed(attribute_of(case, "equation")).terms
    # A diagonal's length comes twice in its tensor, so it is kept short.
    diagonals = {label: choices.length(9) for term in terms for label in term if term.count(label) > 1}

    def outline(label: str) -> list[int | None]:
        if label == ELLIPSIS:
            return [1 if choices.one_in(4) else None for _ in range(spare)]
        return [diagonals.get(label)]

    inputs = (KnownInput(kind.dtype, tuple(n for label in term for n in outline(label))) for term in terms)
    return replace(case, inputs=_inputs(choices, outlined(case, *inputs)))


def _traits(case: Case) -> Traits:
    text = attribute_of(case, "equation")
    equation, lengths = parsed(text), dict[str, int]()
    first, *_ = given = [case.given(position) for position in range(len(case.inputs))]
    for position, term in enumerate(equation.terms):
        (before, _, after), shape = term.partition(ELLIPSIS), given[position].shape
        lengths |= dict(zip(before, shape, strict=False)) | dict(zip(after[::-1], shape[::-1], strict=False))
    return {
        "operands": min(len(equation.terms), 3),
        "implicit_output": "->" not in text,
        "upper_case": text != text.lower(),
        "ellipsis": "..." in text,
        "diagonal": any(len(set(term)) < len(term) for term in equation.terms),
        "empty_input": any(0 in shape for shape in case.input_shapes),
        "huge_integers": first.dtype.kind in "iu"
        and any(np.abs(one.astype(float)).sum() > 2**53 for one in given),
        **sum_traits(math.prod(lengths[label] for label in equation.summed_labels - {ELLIPSIS})),
        **data_traits(case),
    }


def _with(equation: str, *shapes: tuple[int, ...]) -> Defect:
    return lambda _, case: replace(
        case,
        attributes={"equation": equation},
        inputs=tuple(counting(case.given(0).dtype, shape) for shape in shapes),
    )


OPERATORS = [
    Operator(
        REFERENCES["Einsum"],
        _einsum,
        inputs_for=_inputs,
        traits=_traits,
        rounds=True,
        repeats=False,
        effort=1.5,
        defects={
            "label of two lengths": _with("ij,jk->ik", (2, 3), (2, 2)),
            "diagonal of an oblong": _with("ii->i", (2, 3)),
            "term of the wrong rank": _with("ij->i", (2, 2, 2)),
            "more terms than inputs": _with("i,i->i", (2,)),
            "unknown output label": _with("ij->ik", (2, 2)),
            "repeated output label": _with("i->ii", (2,)),
            "digit in the equation": _with("i1->i", (2, 2)),
            "ellipses of different ranks": _with("...i,...i->...", (2, 2, 2), (2, 2)),
            "mixed dtypes": mixed_dtypes,
        },
    )
]
