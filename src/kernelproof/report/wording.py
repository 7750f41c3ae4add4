"""Phrases that every format shares."""

from ..core.predicates import predicate_text
from ..core.results import Fault, Results, Section
from ..core.text import clip, some_of
from ..targets.spec import TargetSpec

INCOMPLETE = "The run stopped before it had judged every case, so the counts are partial."
GLOSSARY = {
    "agreement": "valid cases must give the reference's outputs",
    "capture": "a call recorded in a CUDA graph must give the right outputs when replayed",
    "rejection": "invalid input must be refused cleanly",
    "compile": "the kernels must build with NVRTC for each supported GPU architecture",
    "host": "the CUDA source is compiled for the CPU and run there, with no GPU",
}


def glossary(results: Results) -> dict[str, str]:
    """The words that this run's reports use."""
    used = {results.run.device, *(section.check for section in results.sections)}
    return {word: meaning for word, meaning in GLOSSARY.items() if word in used}


def kernels_text(results: Results, limit: int = 500) -> list[str]:
    """Where the target's own host code chose them. It has one item or none."""
    if results.run.device != "host" or not TargetSpec.kind_of(results.run.target).has_own_host_code:
        return []
    return [some_of(results.launched, limit) or "none, so this result shows nothing of CUDA code"]


def plural(count: int, noun: str, several: str = "") -> str:
    return f"{count:,} {noun if count == 1 else several or noun + 's'}"


def unit(check: str) -> str:
    """What a check counts."""
    return "variant" if check == "compile" else "case"


def share(value: float | None) -> str:
    if value is None:
        return ""
    return "<1%" if 0 < value < 0.01 else f"{value:.0%}"


def where(fault: Fault | None) -> str:
    return clip(f"where {predicate_text(fault.where)}", 400) if fault and fault.where else ""


def at_most(lines: list[str], limit: int, noun: str) -> list[str]:
    """For a terminal, where a long list would push the gravest out of sight."""
    more = len(lines) - limit
    return lines if more <= 1 else [*lines[:limit], f"and {more:,} more {noun}, which the report lists"]


def also_in(fault: Fault) -> str:
    """Such as `capture; A, B (agreement and capture)`. An operator alone means the fault's own check."""
    checks: dict[str, dict[str, None]] = {}
    for place in fault.also:
        checks.setdefault(place.op, {})[place.check] = None
    parts = [" and ".join(checks.pop(fault.op, {}))]
    alike: dict[str, list[str]] = {}
    for op, own in checks.items():
        alike.setdefault(" and ".join(own), []).append(op)
    parts += [some_of(ops) + f" ({own})" * (own != fault.check) for own, ops in alike.items()]
    return "; ".join(filter(None, parts))


def reach(fault: Fault) -> str:
    """Such as `7 cases, where crops`, for the fault's own place."""
    return ", ".join(filter(None, [plural(fault.count, unit(fault.check)), where(fault)]))


def outputs_text(fault: Fault) -> str:
    """Which of several outputs are wrong, where that is more than the one that the message names."""
    wrong = [one.name for one in fault.evidence if one.is_wrong]
    return f"wrong outputs: {some_of(wrong)}" * (len(wrong) > 1)


def elsewhere(fault: Fault) -> str:
    return f"also in: {also_in(fault)} ({plural(fault.total, unit(fault.check))} in all)" * bool(fault.also)


def worst_error(sections: list[Section], exact: str = "") -> str:
    """Only passed cases have a share of their bound, so failures are named before it."""
    valid = [section for section in sections if section.check in ("agreement", "capture")]
    shares = [section.worst_share for section in valid if section.worst_share is not None]
    worst = share(max(shares)) if shares else exact * bool(valid)
    wrong = sum(section.counts.get("failed", 0) + section.counts.get("known", 0) for section in valid)
    return f"{wrong:,} wrong; passed cases: {worst}" if wrong and worst else worst
