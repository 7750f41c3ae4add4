"""Small trials, generated once for all tests."""

from dataclasses import replace
from functools import cache

import pytest

from kernelproof import backend
from kernelproof.generate.draws import generate
from kernelproof.generate.plan import PROFILES, plan
from kernelproof.operators.registry import OPERATORS
from kernelproof.operators.traits import traits_of

every_operator = pytest.mark.parametrize("op", OPERATORS)
# All of `ci` for every operator is too much for CI, which keeps it for those that we have kernels for.
every_operator_in_full = pytest.mark.parametrize(
    "op",
    [pytest.param(op, marks=[] if op in backend.OPERATORS else [pytest.mark.assurance]) for op in OPERATORS],
)


def each_trial(op, check="agreement", profile="ci", seed=0):
    """With the draws that it came from."""
    for draws in plan(op, check, replace(PROFILES[profile], sweeps=0), seed):
        for trial in generate(draws):
            yield trial, draws


def drawn(op, check="agreement"):
    """Each trial of `ci` with its traits and its draws."""
    return _drawn(op, check)


@cache
def _drawn(op, check):
    return [(trial, traits_of(trial), draws) for trial, draws in _trials(op, check, "ci")]


def trials(op, check="agreement", profile="ci"):
    return [trial for trial, _ in _trials(op, check, profile)]


@cache
def _trials(op, check, profile):
    return list(each_trial(op, check, profile))
