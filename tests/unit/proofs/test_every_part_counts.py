"""A kernel that is right but for one attribute, one optional input or one dtype does not pass."""

from dataclasses import replace

import numpy as np
import pytest
from generated import drawn, every_operator

from kernelproof.core.dtypes import is_float
from kernelproof.core.outcomes import Output
from kernelproof.operators.registry import OPERATORS
from kernelproof.operators.solving import objection_to, solve
from proofs import assess

pytestmark = pytest.mark.assurance
WITHOUT_EFFECT = {
    "Constant": ["sparse_value"],  # No case can hold one.
    "Dropout": ["seed"],
    "TopK": ["sorted"],
    "LinearAttention": ["chunk_size"],
    # The inputs' shapes say the same.
    **dict.fromkeys(["Conv", "ConvInteger", "ConvTranspose"], ("kernel_shape",)),
    **dict.fromkeys(["RNN", "GRU", "LSTM"], ("hidden_size",)),
    # The exact result meets every precision.
    **dict.fromkeys(["Range", "RMSNormalization", "GroupNormalization"], ("stash_type",)),
    "Attention": ["softmax_precision"],
}


def best(case):
    solution = solve(case)
    return [solution.expect(index, frozenset()).value for index in range(len(solution.results))]


def fails(case, arrays):
    return assess(case, Output(tuple(arrays))).verdict == "failed"


def without_each_part(case):
    """Those that a valid case can do without."""
    for name in case.attributes:
        yield name, replace(case, attributes={key: v for key, v in case.attributes.items() if key != name})
    for position, array in enumerate(case.inputs):
        if array is not None and (port := solve(case).node.signature.input(position)).optional:
            yield port.name, case.with_input(position, None)


@every_operator
def test_ignoring_an_attribute_or_an_optional_input_fails(op):
    signatures = OPERATORS[op].reference.signatures
    left = {name for one in signatures for name in one.attribute_types if name not in one.required_attributes}
    left |= {port.name for one in signatures for port in one.inputs if port.optional}
    for trial, _, _ in drawn(op):
        for name, other in without_each_part(trial.case):
            # A kernel could not ignore what the case is invalid without.
            if name in left and (objection_to(other) or fails(trial.case, best(other))):
                left.remove(name)
    assert left == set(WITHOUT_EFFECT.get(op, ()))


@np.errstate(all="ignore")
def spoiled(array):
    """Every third element is a little off."""
    flat = array.copy().reshape(-1)
    if flat.dtype == object:
        flat[::-3] = flat[::-3] + "?"
    elif (is_float(flat.dtype) and flat.dtype.itemsize > 1) or flat.dtype.kind == "c":
        flat[::-3] = flat[::-3] * 1.125 + np.where(flat[::-3].real < 0, -0.25, 0.25)
    else:
        flat.view(np.uint8).reshape(flat.size, -1)[::-3, 0] ^= 1 if flat.dtype == bool else 2
    return flat.reshape(array.shape)


@every_operator
def test_a_small_error_fails_in_every_dtype_and_output(op):
    left, caught = set(), set()
    for trial, traits, _ in drawn(op):
        case = trial.case
        is_long = any(length > 256 for shape in case.input_shapes for length in shape)
        for index, position in enumerate(case.output_positions[:8]):
            keys = {("dtype", traits["dtype"]), ("output", position)}
            keys |= (
                {("long", traits["dtype"])}
                if is_long and traits["dtype"] in ("float16", "float32")
                else set()
            )
            if not keys <= caught and (arrays := best(case))[index].size:
                left |= keys
                if fails(case, [*arrays[:index], spoiled(arrays[index]), *arrays[index + 1 :]]):
                    caught |= keys
    assert left - caught == set()
