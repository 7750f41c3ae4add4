"""What counts as worse, and as better."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from ..core.gate_results import Change, SpeedComparison
from ..core.results import Fault
from ..report.wording import plural
from ..run.compile_check import ARCHITECTURES, Compiled
from ..run.record import Record
from ..run.used_files import Assumptions
from .harm import got_worse
from .keys import description

ERROR_GROWTH = 1.5
ERROR_MARGIN = 0.05
"""The worst error has grown markedly when it is ERROR_GROWTH times the base's, and this share more."""
SLOWDOWN = 1.05
SIGNIFICANCE = 0.001


def regression(key: str, fault: Fault, witness: Record, accepted: str = "") -> Change:
    assert witness.base is not None
    both_fail = witness.base.verdict == "failed"
    return Change(
        key=key,
        aspect="correctness",
        direction="worse",
        op=fault.op,
        summary=f"{description(fault)} ({plural(fault.count, 'case')})",
        base=f"failed ({witness.base.symptom})" if both_fail else witness.base.verdict,
        target=witness.verdict,
        accepted=accepted,
        fault=fault,
        base_evidence=witness.base.evidence,
    )


def fixes(op: str, check: str, records: list[Record]) -> Iterator[Change]:
    counts = Counter(
        (record.base.verdict, record.base.symptom)
        for record in records
        if record.base is not None and record.verdict == "passed" and record.base.verdict != "passed"
    )
    for (verdict, symptom), count in counts.most_common():
        before = f"{verdict} ({symptom})" if symptom else verdict
        summary = f"{check}: now passing, {plural(count, 'case')}"
        yield Change(f"{op} {check}: {before}", "correctness", "better", op, summary, before, "passed")


def other_failures(op: str, check: str, records: list[Record]) -> Iterator[Change]:
    """Cases that fail on both sides, in another way that does no more harm."""
    counts = Counter(
        (record.base.symptom, record.finding.symptom)
        for record in records
        if record.base is not None
        and record.base.verdict == "failed"
        and record.verdict in ("failed", "known")
        and not got_worse(record)
    )
    for (was, now), count in counts.most_common():
        if was != now:
            key, summary = (
                f"{op} {check}: {was} became {now}",
                f"{check}: failing otherwise, {plural(count, 'case')}",
            )
            yield Change(
                key, "correctness", "inconclusive", op, summary, f"failed ({was})", f"failed ({now})"
            )


def accuracy(op: str, records: list[Record], same_bounds: bool) -> Iterator[Change]:
    """By dtype and mode, since the largest share of all could hide growth in the others."""
    shares = defaultdict(list)
    for record in records:
        if record.base is None or record.base.share is None or record.finding.share is None:
            continue
        if same_bounds or not record.has_house_bound:
            kind = f"{record.traits['dtype']} {record.traits.get('mode', '')}".strip()
            shares[kind].append((record.base.share, record.finding.share))
    for kind, pairs in sorted(shares.items()):
        base, target = (max(side) for side in zip(*pairs, strict=True))
        low, high = sorted((base, target))
        if high > ERROR_GROWTH * low and high > low + ERROR_MARGIN:
            summary = f"the worst {kind} error of passed cases {'grew' if target > base else 'shrank'}"
            was, now = (f"{share:.2f} of its bound" for share in (base, target))
            yield Change(
                f"{op} accuracy: {kind}",
                "accuracy",
                "worse" if target > base else "better",
                op,
                summary,
                was,
                now,
            )


def compilation(op: str, base: list[Compiled], target: list[Compiled]) -> Iterator[Change]:
    """A variant that the base lacks is held to compiling without spills, unless the base's already spill."""
    before = {result.name: result for result in base}
    spilling = {result.architecture for result in base if result.spill_bytes}
    broken = defaultdict(list)
    for result in sorted(target, key=lambda result: result.name):
        old = before.get(result.name)
        if result.error and not (old and old.error):
            broken[result.architecture].append(result)
        elif result.spill_bytes and not (old.spill_bytes if old else result.architecture in spilling):
            now = f"{result.spill_bytes:,} bytes spilled, {result.registers} registers"
            was = f"no spills, {old.registers} registers" if old else "absent"
            yield Change(
                f"{op} spills: {result.name}", "compilation", "worse", op, f"{result.name} spills", was, now
            )
        elif old and (old.error or old.spill_bytes) and not (result.error or result.spill_bytes):
            was = "does not compile" if old.error else "spills"
            yield Change(
                f"{op} builds: {result.name}", "compilation", "better", op, result.name, was, "builds cleanly"
            )
    for architecture, results in broken.items():
        summary = f"{len(results)} kernels no longer compile for sm_{architecture}: {results[0].error}"
        key = f"{op} does not compile for sm_{architecture}"
        yield Change(key, "compilation", "worse", op, summary, "compiles", "does not compile")


def assumptions(
    op: str, base: Mapping[tuple[object, ...], Assumptions], target: Mapping[tuple[object, ...], Assumptions]
) -> list[Change]:
    """A rule that asks more of its callers gets easier checks, so no case would show it."""
    found = {}
    for old, new in ((base[kind], target[kind]) for kind in base if kind in target):
        if new.alignment > old.alignment:
            found["assumes more alignment"] = f"{old.alignment} bytes", f"{new.alignment} bytes"
        if new.may_vary > old.may_vary:
            found["no longer repeats"] = "the same bits on every run", "repeats=False"
        if new.min_architecture > max(old.min_architecture, min(ARCHITECTURES)):
            was = max(old.min_architecture, min(ARCHITECTURES))
            found["needs a newer GPU"] = f"sm_{was}", f"sm_{new.min_architecture}"
    return [
        Change(f"{op} {what}", "correctness", "worse", op, f"its launch rule {what}", *sides)
        for what, sides in found.items()
    ]


def layouts(op: str, records: list[Record]) -> Iterator[Change]:
    """A target gets only the layouts that it says it takes, so no case would show their loss."""
    lost = {part for record in records for part in record.claimed[1] if part not in record.claimed[0]}
    won = {part for record in records for part in record.claimed[0] if part not in record.claimed[1]}
    for part in sorted(lost):
        what = f"no longer takes {part}"
        yield Change(f"{op} {what}", "correctness", "worse", op, f"it {what}", "takes it", "does not say so")
    for part in sorted(won - lost):
        what = f"now takes {part}"
        yield Change(f"{op} {what}", "correctness", "better", op, f"it {what}", "does not say so", "takes it")


def timing(workload: str, op: str, base_us: Sequence[float], target_us: Sequence[float]) -> SpeedComparison:
    """Rounds are paired, so that drift in the card's clock or temperature cancels."""
    from scipy import stats

    ratios = [target / base for base, target in zip(base_us, target_us, strict=True)]

    def beyond(limit: float, side: str) -> bool:
        return bool(
            stats.wilcoxon([r - limit for r in ratios], alternative=side, zero_method="zsplit").pvalue
            < SIGNIFICANCE
        )

    verdict: Literal["slower", "faster", "same", "inconclusive"]
    if beyond(SLOWDOWN, "greater"):
        verdict = "slower"
    elif beyond(1 / SLOWDOWN, "less"):
        verdict = "faster"
    else:
        verdict = "same" if beyond(SLOWDOWN, "less") else "inconclusive"
    return SpeedComparison(workload, op, statistics.median(base_us), statistics.median(target_us), verdict)


def speed(timings: list[SpeedComparison]) -> Iterator[Change]:
    directions: dict[str, Literal["worse", "better", "inconclusive"]] = {
        "slower": "worse",
        "faster": "better",
        "inconclusive": "inconclusive",
    }
    for row in timings:
        if row.verdict != "same":
            summary = f"{row.workload} takes {row.target_us / row.base_us:.2f} times as long"
            was, now = (f"{time:.1f} us" for time in (row.base_us, row.target_us))
            yield Change(
                f"{row.op} speed: {row.workload}", "speed", directions[row.verdict], row.op, summary, was, now
            )
