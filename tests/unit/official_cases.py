"""ONNX's own node tests for our operators, as plain data."""

import warnings
from functools import cache
from typing import NamedTuple

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from onnx.backend.test.loader import load_model_tests

from kernelproof.references import KNOWN_VERSIONS


class OfficialCase(NamedTuple):
    name: str
    op: str
    opset: int
    attributes: dict
    inputs: tuple
    expected: np.ndarray
    rtol: float
    atol: float


@cache
def official_cases():
    # ONNX builds the cases of every operator, and some of them overflow on purpose.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tests = load_model_tests(kind="node")
    return tuple(
        _as_case(test)
        for test in tests
        if len(test.model.graph.node) == 1 and test.model.graph.node[0].op_type in KNOWN_VERSIONS
    )


def _as_case(test):
    graph = test.model.graph
    (node,) = graph.node
    ((inputs, (expected,)),) = test.data_sets
    feeds = {info.name: _plain(value) for info, value in zip(graph.input, inputs, strict=True)}
    return OfficialCase(
        test.name,
        node.op_type,
        next(entry.version for entry in test.model.opset_import if entry.domain == ""),
        {attribute.name: _plain(helper.get_attribute_value(attribute)) for attribute in node.attribute},
        tuple(feeds.get(name) for name in node.input),
        _plain(expected),
        test.rtol,
        test.atol,
    )


def _plain(value):
    if isinstance(value, TensorProto):
        return numpy_helper.to_array(value)
    if isinstance(value, np.generic):
        return np.asarray(value)
    return value.decode() if isinstance(value, bytes) else value
