"""Elementwise operators of two inputs, or of any number."""

from functools import reduce

import numpy as np

from ...accumulation import accumulation_rulings, float_sum
from ...arrays import Array
from ...elements import Elements, Rule, per_element
from ...elementwise import CORRECTLY_ROUNDED, bits, choosing, elementwise, working_type
from ...expectation import Expectation
from ...flushing import flushable
from ...precision import precision_of
from . import division, power, shift


def _sum(mean: bool) -> Rule:
    def over_inputs(combine: np.ufunc, terms: Array) -> Array:
        return np.asarray(combine.reduce(terms, axis=0))

    def rule(elements: Elements) -> Expectation:
        terms, precision = np.stack(elements.arrays), precision_of(working_type(elements))
        for ruling in accumulation_rulings(terms, over_inputs, np.add):
            elements.takes(ruling)
        return float_sum(terms, over_inputs, precision, elements.readings, mean)

    return rule


REFERENCES = [
    elementwise("Add", (7, 13, 14), np.add, ulps=CORRECTLY_ROUNDED),
    elementwise("Sub", (7, 13, 14), np.subtract, ulps=CORRECTLY_ROUNDED),
    elementwise("Mul", (7, 13, 14), np.multiply, ulps=CORRECTLY_ROUNDED),
    per_element("Div", (7, 13, 14), division.quotient),
    per_element("Mod", (10, 13, 28), division.remainder, division.check_remainder),
    per_element("Pow", (7, 12, 13, 15), power.power),
    per_element("Equal", (7, 11, 13, 19), flushable(bits(np.equal))),
    per_element("Greater", (7, 9, 13), flushable(bits(np.greater))),
    per_element("GreaterOrEqual", (12, 16), flushable(bits(np.greater_equal))),
    per_element("Less", (7, 9, 13), flushable(bits(np.less))),
    per_element("LessOrEqual", (12, 16), flushable(bits(np.less_equal))),
    elementwise("And", (7,), np.logical_and),
    elementwise("Or", (7,), np.logical_or),
    elementwise("Xor", (7,), np.logical_xor),
    elementwise("BitwiseAnd", (18,), np.bitwise_and),
    elementwise("BitwiseOr", (18,), np.bitwise_or),
    elementwise("BitwiseXor", (18,), np.bitwise_xor),
    per_element(
        "BitShift", (11, 28), shift.shifted, lambda node: node.choice("direction", ("LEFT", "RIGHT"))
    ),
    per_element("Max", (8, 12, 13), choosing(lambda *inputs: reduce(np.maximum, inputs))),
    per_element("Min", (8, 12, 13), choosing(lambda *inputs: reduce(np.minimum, inputs))),
    per_element("Sum", (8, 13), _sum(mean=False)),
    per_element("Mean", (8, 13), _sum(mean=True)),
]
