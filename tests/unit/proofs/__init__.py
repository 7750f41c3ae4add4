"""What proves the references from both sides. A family's module holds data, and the tests are shared."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from generated import each_trial
from official_cases import official_cases

from kernelproof.core.outcomes import Output
from kernelproof.core.trial import Trial
from kernelproof.judge.judge import Judge
from kernelproof.judge.solved import SolvedTrial
from kernelproof.operators.registry import FAMILY_OF
from kernelproof.operators.solving import solve

FAMILIES = list(dict.fromkeys(FAMILY_OF.values()))


@dataclass(frozen=True)
class Kernel:
    """An implementation in NumPy. It takes the checked node, and gives its outputs, or None to decline."""

    op: str
    name: str
    compute: Callable

    def __str__(self):
        return f"{self.op}: {self.name}"

    def run(self, case):
        with np.errstate(all="ignore"):
            arrays = self.compute(solve(case).node)
        if arrays is None:
            return None
        arrays = arrays if isinstance(arrays, list | tuple) else [arrays]
        return Output(tuple(np.asarray(arrays[position]) for position in case.output_positions))

    def finding(self, case):
        output = self.run(case)
        return output and assess(case, output)

    def is_caught_by_ci(self, seed):
        findings = (self.finding(trial.case) for trial, _ in each_trial(self.op, seed=seed))
        return any(finding and finding.verdict == "failed" for finding in findings)

    def is_caught_by_official_cases(self):
        outputs = ((test, self.run(test.case)) for test in official_cases() if test.case.op == self.op)
        return any(output and not test.accepts(output) for test, output in outputs)


@dataclass(frozen=True)
class Differs:
    """Where a part of onnx departs from the operator's text. `where` takes a case."""

    op: str
    reason: str
    where: Callable


@dataclass(frozen=True)
class Proof:
    sound: list[Kernel] = field(default_factory=list)
    planted: list[Kernel] = field(default_factory=list)
    official: dict[str, str] = field(default_factory=dict)
    """The official cases whose stored output the reference does not pass, each with the reason."""
    inference: list[Differs] = field(default_factory=list)
    body: list[Differs] = field(default_factory=list)


@cache
def proof_of(family):
    return importlib.import_module(f"proofs.{family}").PROOF


def assess(case, output):
    return Judge(None, ours=False).assess(SolvedTrial(Trial("agreement", case)), output)


def in_float32(array):
    """As a kernel loads it: 16-bit floats are widened, and other types stay."""
    return array.astype(np.float32) if array.dtype.name in ("float16", "bfloat16") else array


def forward_sum(terms, axis):
    return np.cumsum(terms, axis, terms.dtype).take(-1, axis) if terms.shape[axis] else terms.sum(axis)


def backward_tree_sum(terms, axis):
    terms = np.moveaxis(terms, axis, 0)[::-1]
    while len(terms) > 1:
        half = len(terms) // 2
        terms = np.concatenate([terms[:half] + terms[half : 2 * half], terms[2 * half :]])
    return terms.sum(0, terms.dtype)


ORDERS = {"summed forward": forward_sum, "summed as a tree": backward_tree_sum}
