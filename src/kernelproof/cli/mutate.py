"""`kernelproof mutate`."""

import sys

from ..core.out_folder import require_ours
from ..core.printable import printable
from ..mutate.experiment import run_mutants
from ..mutate.journal import JOURNAL
from ..run.progress import Progress
from ..run.scope import Scope


def mutate(scope: Scope, sample: int) -> int:
    assert scope.settings.out is not None
    require_ours(scope.settings.out, [JOURNAL])
    score = run_mutants(scope, sample, Progress(sys.stderr))
    print(printable(score.markdown()), end="")
    return 0 if score.passed else 1
