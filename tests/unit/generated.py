"""The `ci` profile's small trials, generated once for all tests."""

from dataclasses import replace
from functools import cache

from kernelproof.generate.draws import generate
from kernelproof.generate.plan import PROFILES, plan
from kernelproof.operators.traits import traits_of


def drawn(op, check="agreement"):
    """Each trial with its traits and the draws that it came from."""
    return _drawn(op, check)


@cache
def _drawn(op, check):
    runs = plan(op, check, replace(PROFILES["ci"], sweeps=0), 0)
    return [(trial, traits_of(trial), draws) for draws in runs for trial in generate(draws)]


def trials(op, check="agreement"):
    return [trial for trial, _, _ in drawn(op, check)]
