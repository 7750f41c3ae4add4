"""Whether a case fares worse on the target than on the base."""

import re

from ..run.record import Record

_REFUSES, _MISLEADS, _DIES, _CORRUPTS = range(4)
_HARMS = (
    (_CORRUPTS, r"write out of bounds|input modified|freed memory written|.*out-of-bounds (write|atomic)"),
    (
        _DIES,
        r"crash|hang|exhausted memory|.*\bfault\b|CUDA error|trap|misaligned access|index out of bounds"
        r"|division by zero|divergent barrier|broken after a refusal|sanitizer",
    ),
    (
        _REFUSES,
        r"refused a valid case|stray |reported an error|wrong kind of error|unclear refusal|capture refused",
    ),
)


def harm(symptom: str) -> int:
    """An error that the caller sees is the least. What is not listed gives a wrong answer in silence."""
    return next((rank for rank, pattern in _HARMS if re.match(pattern, symptom)), _MISLEADS)


def got_worse(record: Record) -> bool:
    """A pass is lost, a case fails that did not, or it fails with more harm."""
    base = record.base
    assert base is not None
    if base.verdict == "passed":
        return record.verdict != "passed"
    if record.verdict not in ("failed", "known") or base.gave_up:
        return False
    return base.verdict != "failed" or harm(record.finding.symptom) > harm(base.symptom)


def is_beyond(witness: Record, record: Record) -> bool:
    """A fault that the base has already cannot be why a case that ran there got worse."""
    assert witness.base is not None
    assert record.base is not None
    if witness.base.verdict != "failed":
        return False
    if record.base.verdict == "failed":
        return got_worse(record) and not got_worse(witness)
    return record.base.verdict == "passed"
