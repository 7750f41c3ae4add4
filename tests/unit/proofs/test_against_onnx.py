"""Every reference against ONNX's official cases, shape inference and function bodies."""

import numpy as np
import onnx.inliner
import pytest
from generated import every_operator, trials
from official_cases import official_cases
from onnx import defs, helper
from onnx.reference import ReferenceEvaluator

from kernelproof.core.case import Placement
from kernelproof.core.dtypes import CODES
from kernelproof.core.onnx_form import declared_shape, feeds, to_model
from kernelproof.core.outcomes import Output
from kernelproof.core.signature import signatures
from kernelproof.core.text import case_text
from kernelproof.core.trial import Trial
from kernelproof.judge.compare import compare
from kernelproof.judge.solved import SolvedTrial
from kernelproof.operators.registry import FAMILY_OF, OPERATORS
from kernelproof.operators.solving import call_of, solve
from proofs import assess, proof_of

FIRST_OPSET_COVERED = 11
each_profile = pytest.mark.parametrize("profile", ["quick", pytest.param("ci", marks=pytest.mark.assurance)])


def sample(op, profile, exceptions):
    for trial in trials(op, profile=profile):
        case = trial.case.with_placement(**vars(Placement()))
        if not any(one.op == op and one.where(case) for one in exceptions):
            yield case


def has_house_meaning(case):
    return any(ruling.refusable for ruling in solve(case).rulings())


@every_operator
def test_every_official_case_agrees(op):
    tests, excepted = (
        [test for test in official_cases() if test.case.op == op],
        proof_of(FAMILY_OF[op]).official,
    )
    if not tests:
        pytest.skip("the installed onnx has no case of it")
    wrong = {}
    for test in tests:
        solved = SolvedTrial(Trial("agreement", test.case))
        finding = compare(solved, test.expected, house_bounds=True, house_rules=True)
        if finding.verdict != "passed":
            wrong[test.name] = finding.message
        else:
            assert finding.graded or not any(array.size for array in test.expected), test.name
    assert {name: message for name, message in wrong.items() if name not in excepted} == {}
    assert [test.name for test in tests if test.name in excepted and test.name not in wrong] == []


@every_operator
def test_the_reviewed_versions_are_onnx_own_and_cover_all_that_is_in_force(op):
    every, reviewed = signatures(op), set(OPERATORS[op].reference.versions)
    assert {found.version for found in every if found.opsets[-1] >= FIRST_OPSET_COVERED} <= reviewed
    assert {version for version in reviewed if version <= defs.onnx_opset_version()} <= {
        one.version for one in every
    }


@each_profile
@every_operator
def test_shape_inference_agrees(op, profile):
    compared = 0
    for case in sample(op, profile, proof_of(FAMILY_OF[op]).inference):
        call = call_of(case.with_placement(constant_inputs=OPERATORS[op].given_shape_inputs(case)))
        model = to_model(call)
        for output in model.graph.output:
            output.ClearField("type")
        try:
            outputs = onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True).graph.output
        except onnx.shape_inference.InferenceError as error:
            if not has_house_meaning(case):
                pytest.fail(f"{error}\n{case_text(case)}")
            continue
        for output, spec in zip(outputs, call.outputs, strict=True):
            shape = declared_shape(output)
            assert output.type.tensor_type.elem_type in (0, CODES[spec.dtype]), case_text(case)
            if shape is not None:
                assert len(shape) == len(spec.shape), case_text(case)
                assert all(n in (None, own) for n, own in zip(shape, spec.shape, strict=True)), (
                    shape,
                    case_text(case),
                )
        compared += 1
    assert compared >= 10 or not signatures(op)


def has_body(op):
    schemas = [defs.get_schema(op, found.version) for found in OPERATORS[op].reference.signatures]
    return any(schema.has_function or schema.has_context_dependent_function for schema in schemas)


def by_its_body(case):
    """The outputs of ONNX's function for the case, or None if it has none or cannot be evaluated."""
    schema, node = defs.get_schema(case.op, case.opset), case.node()
    for name, attribute in schema.attributes.items():
        if name not in case.attributes and attribute.default_value.type:
            node.attribute.append(attribute.default_value)
    if versions := schema.context_dependent_function_opset_versions:
        types = [
            onnx.TypeProto()
            if array is None
            else helper.make_tensor_type_proto(CODES[array.dtype], array.shape)
            for array in case.inputs
        ]
        serialized = node.SerializeToString(), [one.SerializeToString() for one in types]
        body = schema.get_context_dependent_function_with_opset_version(max(versions), *serialized)
    elif versions := schema.function_opset_versions:
        body = schema.get_function_with_opset_version(max(versions))
    else:
        return None
    if not body:
        return None
    function = onnx.FunctionProto.FromString(body)
    function.domain = node.domain = "body"
    model = to_model(call_of(case))
    model.graph.node[0].CopyFrom(node)
    model.functions.append(function)
    del model.opset_import[:]
    model.opset_import.extend([*function.opset_import, helper.make_opsetid("body", 1)])
    try:
        with np.errstate(all="ignore"):
            arrays = ReferenceEvaluator(onnx.inliner.inline_local_functions(model)).run(None, feeds(case))
    except Exception:
        return None
    if case.op == "Range":  # The evaluator's Loop stacks scalars into a column.
        arrays = list(map(np.ravel, arrays))
    return Output(tuple(map(np.asarray, arrays)))


@each_profile
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("op", list(filter(has_body, OPERATORS)))
def test_the_function_body_agrees(op, profile):
    passed = 0
    for case in sample(op, profile, proof_of(FAMILY_OF[op]).body):
        if output := by_its_body(case):
            finding = assess(case, output)
            assert finding.verdict != "failed", f"{finding.message}\n{case_text(case)}"
            passed += finding.verdict == "passed"
    assert passed >= 3
