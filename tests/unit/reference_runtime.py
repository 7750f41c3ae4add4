"""`python:` targets for every operator: one that gives the reference's answer, and one that spoils it."""

import numpy as np
from onnx import numpy_helper

from kernelproof.core.onnx_form import domain_of, from_node, onnx_opset
from kernelproof.operators.solving import objection_to, solve


def right(model, feeds):
    (node,) = model.graph.node
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    case = from_node(node, onnx_opset(model, domain_of(node)), feeds | constants)
    if objection := objection_to(case):
        raise ValueError(str(objection))
    solution = solve(case)
    return [solution.expect(index, frozenset()).value.copy() for index in range(len(solution.results))]


def wrong(model, feeds):
    """In the last output, so that a part which looks only at the first misses it."""
    *others, last = right(model, feeds)
    if last.dtype == object:
        return [*others, np.array(last + "?", object)]
    with np.errstate(all="ignore"):
        is_one = last == np.ones((), last.dtype)
        return [*others, np.where(is_one, 0, 1).astype(np.float32).astype(last.dtype)]
