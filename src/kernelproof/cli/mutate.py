"""`kernelproof mutate`."""

import sys

from ..core.text import printable
from ..mutate.experiment import run_mutants
from ..run.progress import Progress
from ..run.scope import Scope


def mutate(scope: Scope, sample: int) -> int:
    score = run_mutants(scope, sample, Progress(sys.stderr))
    print(printable(score.markdown()), end="")
    return 0 if score.passed else 1
