"""Every operator finds inputs for a model's node, however little the model says of it."""

import random

import pytest
from generated import every_operator, trials

from kernelproof.core.text import case_text
from kernelproof.generate.node_cases import like_node, obstacle
from kernelproof.operators.choices import Choices
from kernelproof.operators.model_node import KnownInput, ModelNode
from kernelproof.operators.registry import OPERATORS
from kernelproof.operators.solving import call_of, objection_to

KNOWLEDGE = {
    "shapes": lambda array: KnownInput(array.dtype, array.shape),
    "ranks": lambda array: KnownInput(array.dtype, (None,) * array.ndim),
    "dtypes": lambda array: KnownInput(array.dtype),
}


def has_output(case):
    return not objection_to(case) and any(0 not in output.shape for output in call_of(case).outputs)


@pytest.mark.parametrize("constants", [True, False], ids=["constant", "generated"])
@pytest.mark.parametrize("knowledge", KNOWLEDGE)
@every_operator
def test_a_node_gets_inputs_that_fit(op, knowledge, constants):
    fixed, choices = OPERATORS[op].shape_inputs if constants else (), Choices(random.Random(0).randrange)
    if constants and not fixed:
        return
    cases = [trial.case for trial in trials(op, profile="quick") if has_output(trial.case)]
    misfits = []
    for case in cases[:20]:
        inputs = tuple(
            None
            if array is None
            else KnownInput(array.dtype, array.shape, array)
            if n in fixed
            else KNOWLEDGE[knowledge](array)
            for n, array in enumerate(case.inputs)
        )
        node = ModelNode(case.op, case.opset, case.attributes, inputs, case.outputs, names=["node"])
        drawn = (like_node(node, "agreement", choices) for _ in range(0 if obstacle(node) else 4))
        if not any(trial and has_output(trial.case) for trial in drawn):
            misfits.append(case_text(case))
    assert len(misfits) <= 2, "\n".join(misfits)
