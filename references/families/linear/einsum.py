"""Einsum."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...arrays import Shape
from ...errors import Undefined
from ...node import CheckedNode
from ...result import Result
from .matrices import broadcast
from .products import Products, summed

ELLIPSIS = "."
"""It stands for `...` in a parsed term, so that each label is one character."""
_TERM = re.compile(r"[A-Za-z]*(\.\.\.)?[A-Za-z]*")
_MOST_PRODUCTS = 1 << 26
_WORTH_PLANNING = 1 << 14
"""From so many products on, it pays to look for a good order and to use BLAS."""


@dataclass(frozen=True)
class Equation:
    terms: list[str]
    output: str

    @property
    def summed_labels(self) -> set[str]:
        return set("".join(self.terms)) - set(self.output)


def parsed(text: str) -> Equation:
    """Raises ValueError for what is no equation."""
    left, arrow, right = text.replace(" ", "").partition("->")
    if not all(map(_TERM.fullmatch, (*left.split(","), right))):
        raise ValueError(f"{text!r} is not an equation")
    left, right = (side.replace("...", ELLIPSIS) for side in (left, right))
    if not arrow:
        right = ELLIPSIS + "".join(
            sorted(label for label in left if label.isalpha() and left.count(label) == 1)
        )
    if any(right.count(label) > 1 or label not in left + ELLIPSIS for label in right):
        raise ValueError(f"each output label of {text!r} must come once, and from an input")
    return Equation(left.split(","), right)


def _lengths(node: CheckedNode, equation: Equation) -> dict[str, Shape]:
    """Of the axes that each label stands for."""
    if len(equation.terms) != len(node.inputs):
        raise node.invalid(f"the equation has {len(equation.terms)} terms for {len(node.inputs)} inputs")
    found: dict[str, Shape] = {}
    for position, term in enumerate(equation.terms):
        shape = node.required(position).shape
        spare = len(shape) - len(term.replace(ELLIPSIS, ""))
        if spare < 0 or (spare and ELLIPSIS not in term):
            raise node.invalid(f"the term of input {position} does not fit its rank, {len(shape)}")
        for label in term:
            count = spare if label == ELLIPSIS else 1
            own, shape = shape[:count], shape[count:]
            known = found.setdefault(label, own)
            if len(known) != count:
                raise node.invalid(f"an ellipsis stands for {len(known)} axes, and another for {count}")
            if label == ELLIPSIS:
                found[label] = broadcast(node, known, own)
            elif known != own:
                message = f"the label {label} has the lengths {known[0]} and {own[0]}"
                raise node.invalid(message, house=1 in known + own)
    return {ELLIPSIS: ()} | found


def einsum(node: CheckedNode) -> Result:
    try:
        equation = parsed(node.attribute("equation"))
    except ValueError as error:
        raise node.invalid(str(error)) from None
    lengths, terms = _lengths(node, equation), equation.terms
    if lengths[ELLIPSIS] and ELLIPSIS not in equation.output:
        raise node.invalid("the output lacks the inputs' ellipsis", house=True)
    factors = [node.array(position) for position in range(len(terms))]
    text = f"{','.join(terms)}->{equation.output}".replace(ELLIPSIS, "...")
    work = math.prod(map(math.prod, lengths.values()))
    if len(terms) > 2 and work > _MOST_PRODUCTS:
        raise Undefined(f"Einsum: an order of contraction may need over {_MOST_PRODUCTS:,} elements at once")
    product = partial(np.einsum, text, optimize=work > _WORTH_PLANNING)
    sums_early = any(label not in term for label in equation.summed_labels - {ELLIPSIS} for term in terms)
    shape = tuple(length for label in equation.output for length in lengths[label])
    in_stages = len(terms) > 2 or sums_early
    return summed(shape, factors[0].dtype, lambda: Products(product, factors, in_stages=in_stages))
