from contextlib import closing

import pytest

from kernelproof.judge.judge import Judge
from kernelproof.run.remote import RemoteTarget
from kernelproof.targets.spec import TargetSpec


@pytest.fixture(scope="module", params=["host", pytest.param("cuda", marks=pytest.mark.gpu)])
def judge(request):
    with closing(RemoteTarget(TargetSpec("builtin"), request.param, 60)) as target:
        yield Judge(target, ours=True)
