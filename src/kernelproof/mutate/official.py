"""ONNX's own node tests, judged as its runner judges them: the baseline beside the score."""

import warnings
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from onnx import TensorProto, numpy_helper
from onnx.backend.test.loader import load_model_tests
from onnx.backend.test.runner import Runner

from ..core.case import Array, Case
from ..core.onnx_form import from_node, onnx_opset
from ..core.outcomes import Outcome, Output
from ..operators.registry import OPERATORS


@dataclass(frozen=True)
class OfficialTest:
    name: str
    case: Case
    expected: list[Array]
    rtol: float
    atol: float

    def accepts(self, outcome: Outcome) -> bool:
        if not isinstance(outcome, Output):
            return False
        try:
            with np.errstate(all="ignore"):
                Runner.assert_similar_outputs(self.expected, list(outcome.arrays), self.rtol, self.atol)
        except AssertionError:
            return False
        return True


def official_tests(ops: Collection[str]) -> list[OfficialTest]:
    if all(OPERATORS[op].reference.domain for op in ops):
        return []
    # ONNX computes the cases of all its operators here, and some of them warn.
    with warnings.catch_warnings(action="ignore"):
        listed = load_model_tests(kind="node")
    tests = []
    for test in listed:
        assert test.model is not None
        graph = test.model.graph
        of_tensors = all(value.type.HasField("tensor_type") for value in graph.input)
        if len(graph.node) == 1 and graph.node[0].op_type in ops and of_tensors:
            for inputs, expected in test.data_sets or ():
                values = {port.name: _array(value) for port, value in zip(graph.input, inputs, strict=True)}
                case = from_node(graph.node[0], onnx_opset(test.model), values)
                tests.append(OfficialTest(test.name, case, list(map(_array, expected)), test.rtol, test.atol))
    return tests


def _array(value: object) -> Array:
    return numpy_helper.to_array(value) if isinstance(value, TensorProto) else np.asarray(value)
