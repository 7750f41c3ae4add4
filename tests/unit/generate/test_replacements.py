"""The cases that replace those which launch rules decline."""

import random

import pytest

from kernelproof.core.dtypes import BY_NAME, STRING
from kernelproof.generate.draws import generate
from kernelproof.generate.plan import replacements
from kernelproof.operators.registry import OPERATORS
from kernelproof.operators.solving import call_of


def cases(op, count, taken):
    return [
        trial.case for draws in replacements(op, "agreement", count, 0, taken) for trial in generate(draws)
    ]


@pytest.mark.parametrize("rounds", [1, pytest.param(12, marks=pytest.mark.assurance)])
def test_every_strategy_copes_with_one_dtype_for_each_variable(rounds):
    chance = random.Random(0)
    for op, operator in [*OPERATORS.items()] * rounds:
        if operator.reference.signatures:
            signature = chance.choice(operator.reference.signatures)
            only = {
                port.variable: frozenset([chance.choice([one for one in port.dtypes if one != STRING])])
                for port in (*signature.inputs, *signature.outputs)
            }
            assert cases(op, 4, [(signature.version, only)]), op


def test_a_strategy_that_picks_its_own_dtypes_keeps_to_those_taken():
    source, target = BY_NAME["float32"], BY_NAME["float8_e5m2"]
    drawn = cases("Cast", 16, [(21, {"T1": frozenset([source]), "T2": frozenset([target])})])
    assert {(case.given(0).dtype, call_of(case).outputs[0].dtype) for case in drawn} == {(source, target)}
