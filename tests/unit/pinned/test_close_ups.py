"""A grid inside one pixel has so small a window that several channels are copied at once.

Drawn cases seldom reach that: their windows are taller, or their channels are spread over more blocks.
"""

import numpy as np
import pytest

from kernelproof.core.case import Case
from kernelproof.core.trial import Trial
from kernelproof.judge.solved import SolvedTrial


@pytest.mark.parametrize("channels", range(3, 10))
def test_every_path_takes_any_number_of_channels(judge, channels):
    rng = np.random.default_rng(channels)
    x = rng.uniform(-1, 1, (2, channels, 8, 8)).astype(np.float32)
    grid = rng.uniform(-0.1, 0.1, (2, 9, 9, 2)).astype(np.float32)
    case = Case("GridSample", 22, {"mode": "cubic"}, (x, grid))
    for path in range(1, 13):
        finding = judge(SolvedTrial(Trial("agreement", case.with_placement(max_blocks=2, path=path))))
        assert finding.verdict == "passed", (path, finding.message)
