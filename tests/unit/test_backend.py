import unittest
import warnings

import numpy as np
import pytest
from official_cases import official_cases_of_our_kernels
from onnx import TensorProto, defs, helper, numpy_helper
from onnx.backend.test import BackendTest

from kernelproof import backend
from kernelproof.kernels import InvalidInput, Unsupported

on_both = pytest.mark.parametrize("where", ["CPU", pytest.param("CUDA", marks=pytest.mark.gpu)])


def model_of(nodes, inputs, outputs, initialisers=(), opset=21):
    outputs = [helper.make_empty_tensor_value_info(name) for name in outputs]
    graph = helper.make_graph(nodes, "test", inputs, outputs, list(initialisers))
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])


def chain():
    nodes = [
        helper.make_node("Constant", [], ["shape"], value_ints=[2]),
        helper.make_node(
            "ConstantOfShape", ["shape"], ["pads"], value=numpy_helper.from_array(np.array([1]))
        ),
        helper.make_node("Pad", ["x", "pads", ""], ["padded"], mode="edge"),
        helper.make_node("OneHot", ["padded", "depth", "values"], ["hot"]),
    ]
    stored = [
        numpy_helper.from_array(np.array(3), "depth"),
        numpy_helper.from_array(np.float16([0, 5]), "values"),
    ]
    inputs = [helper.make_tensor_value_info("x", TensorProto.INT32, ["n"])]
    return model_of(nodes, inputs, ["hot", "padded"], stored)


@on_both
def test_onnx_own_runner_passes_every_official_case(where):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tests = BackendTest(backend, __name__).test_cases["OnnxBackendNodeModelTest"]
    suite = unittest.TestSuite(
        tests(f"{case.name}_{where.lower()}") for case in official_cases_of_our_kernels()
    )
    result = suite.run(unittest.TestResult())
    assert (result.errors, result.failures, result.skipped) == ([], [], [])
    assert result.testsRun == len(official_cases_of_our_kernels())
    assert {test.case.op for test in official_cases_of_our_kernels()} == set(backend.OPERATORS)


@on_both
def test_chains_with_constants_and_initialisers(where):
    prepared = backend.prepare(chain(), where)
    outputs = prepared.run([np.int32([2, 0])])
    assert outputs["padded"].tolist() == [2, 2, 0, 0]
    assert outputs[0].dtype == np.float16
    assert outputs[0].tolist() == [[0, 0, 5], [0, 0, 5], [5, 0, 0], [5, 0, 0]]
    assert prepared.run({"x": np.int32([1])})[1].tolist() == [1, 1, 1]


@on_both
def test_run_node(where):
    node = helper.make_node("Pad", ["x", "pads"], ["y"], mode="wrap")
    (padded,) = backend.run_node(node, [np.arange(4), np.array([-1, 2])], where)
    assert padded.tolist() == [1, 2, 3, 1, 2]
    with pytest.raises(InvalidInput, match="wrap"):
        backend.run_node(node, [np.arange(4), np.array([-1, 2])], where, opset_version=18)


def test_other_operators_are_declined_by_name():
    model = chain()
    assert backend.is_compatible(model)
    model.graph.node.append(helper.make_node("Relu", ["hot"], ["y"]))
    assert not backend.is_compatible(model)
    with pytest.raises(Unsupported, match="Relu"):
        backend.prepare(model)


def test_strings_and_newer_opsets_are_declined():
    inputs = [helper.make_tensor_value_info("x", TensorProto.STRING, [1])]
    pads = [numpy_helper.from_array(np.array([1, 1]), "pads")]
    model = model_of([helper.make_node("Pad", ["x", "pads"], ["y"])], inputs, ["y"], pads)
    assert not backend.is_compatible(model)
    with pytest.raises(Unsupported, match="strings"):
        backend.run_model(model, [np.array(["a"])])
    future = chain()
    future.opset_import[0].version = defs.onnx_opset_version() + 1
    with pytest.raises(Unsupported, match=str(defs.onnx_opset_version() + 1)):
        backend.prepare(future)


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ([], "takes 1 inputs"),
        ({"y": np.int32([1])}, "'x' is missing"),
        ([np.int64([1])], "must be int32"),
        ([np.int32([[1]])], "must be"),
    ],
)
def test_wrong_inputs_are_named(inputs, cause):
    with pytest.raises(InvalidInput, match=cause):
        backend.run_model(chain(), inputs)


def test_devices():
    assert backend.supports_device("CPU")
    assert not backend.supports_device("TPU")
