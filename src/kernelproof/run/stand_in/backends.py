"""Which of a backend's devices `--device host` means."""

import contextlib
from collections.abc import Iterable

from ...core.errors import SetupError
from ...core.outcomes import Misbehaviour, NotRun
from ...generate.draws import generate
from ...generate.plan import endless
from ...operators.solving import any_call
from ...targets.spec import TargetSpec
from ..remote import RemoteTarget

_MOST_SETBACKS = 8
"""Operators that crash, or need what the stand-in lacks, before any has launched a kernel."""


def launches_on_cuda(spec: TargetSpec, ops: Iterable[str], seconds: float) -> bool:
    """Only trying shows it: `supports_device` says yes for a CPU, or for a runtime that cannot run here."""
    with contextlib.closing(RemoteTarget(spec, "host", seconds, asks_for_cuda=True)) as target:
        try:
            target.info()
        except SetupError:
            return False
        setbacks = 0
        for op in ops:
            setbacks += _is_set_back(target, op)
            if target.has_launched or setbacks >= _MOST_SETBACKS:
                break
        return target.has_launched


def _is_set_back(target: RemoteTarget, op: str) -> bool:
    draws = next(endless(op, 0), None)
    for trial in generate(draws) if draws else ():
        if isinstance(target.run(any_call(trial)), Misbehaviour | NotRun):
            return True
        if target.has_launched:
            break
    return False
