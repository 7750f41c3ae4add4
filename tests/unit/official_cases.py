"""ONNX's own node tests, for the operators of the registry."""

from functools import cache

from kernelproof import backend
from kernelproof.mutate.official import official_tests
from kernelproof.operators.registry import OPERATORS


@cache
def official_cases():
    return official_tests(OPERATORS)


def official_cases_of_our_kernels():
    return [test for test in official_cases() if test.case.op in backend.OPERATORS]
