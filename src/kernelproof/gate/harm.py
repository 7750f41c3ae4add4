"""Whether a case fares worse on the target than on the base."""

from ..core.harm import HARMS, harm_of
from ..run.record import Record


def got_worse(record: Record) -> bool:
    """A pass is lost, a case fails that did not, or it fails with more harm."""
    base = record.base
    assert base is not None
    if base.verdict == "passed":
        return record.verdict != "passed"
    if record.verdict not in ("failed", "known") or base.gave_up:
        return False
    now, then = (HARMS.index(harm_of(finding.symptom)) for finding in (record.finding, base))
    return base.verdict != "failed" or now < then


def is_beyond(witness: Record, record: Record) -> bool:
    """A fault that the base has already cannot be why a case that ran there got worse."""
    assert witness.base is not None
    assert record.base is not None
    if witness.base.verdict != "failed":
        return False
    if record.base.verdict == "failed":
        return got_worse(record) and not got_worse(witness)
    return record.base.verdict == "passed"
