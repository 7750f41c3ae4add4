"""Verdicts on single cases."""

import numpy as np

from kernelproof.core.case import Case
from kernelproof.core.trial import Trial
from kernelproof.judge.judge import Judge
from kernelproof.judge.solved import SolvedTrial

X = np.float32([1, 0, 3])
NEG = Case("Neg", 13, {}, (X,))


def finding_of(target, case=NEG, check="agreement"):
    return Judge(target, ours=False)(SolvedTrial(Trial(check, case)))
