"""What is wrong with a run apart from the steps that the user expects to fail."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from ..core.results import JUDGED, Results, Section
from .conclusion import conclude
from .outline import Outline


def failures_besides(expected: Collection[tuple[str, str]], outline: Outline, results: Results) -> list[str]:
    """What would still fail the run once the `expected` steps were mended."""
    if not results.complete:
        return ["the run is incomplete"]
    if not any(section.counts.get(verdict) for section in results.sections for verdict in JUDGED):
        return ["nothing was checked"]
    sections = [
        replace(_mended(section) if (section.op, section.check) in expected else section, faults=[])
        for section in results.sections
    ]
    failed = [f"{section.check} of {section.op}" for section in sections if section.failed]
    return failed + conclude(outline, results.run, sections, True, 0, results.shard).problems


def _mended(section: Section) -> Section:
    """Its failed cases pass. What the target declined stays declined."""
    counts = Counter(section.counts)
    mended = counts.pop("failed", 0)
    if mended and section.problems:
        mended += counts.pop("not run", 0)  # The job may have given up after its crashes.
    counts["passed"] += mended
    return replace(section, counts=dict(+counts), problems=[], graded=section.graded + mended)
