"""From the sections of a run to its results."""

from ..core.coverage import percent_text
from ..core.results import Results, RunInfo, Section, coverage_of, deciding, total_counts, unjudged_notes
from .model_coverage import model_coverage
from .scope import VALID_CHECKS, Scope
from .settings import CHECK_NAMES
from .triage.merging import merged


def conclude(scope: Scope, info: RunInfo, sections: list[Section], complete: bool, seconds: float) -> Results:
    ordered = sorted(sections, key=lambda s: (scope.ops.index(s.op), CHECK_NAMES.index(s.check)))
    problems = idle_parts(scope, ordered) if complete else []
    not_checked = [*scope.not_checked, *_missing_steps(scope, ordered), *unjudged_notes(ordered)]
    nodes = model_coverage(scope, ordered)
    return Results(
        info, merged(ordered), complete, round(seconds, 1), problems, not_checked, model_coverage=nodes
    )


def idle_parts(scope: Scope, sections: list[Section]) -> list[str]:
    """What fails a run because too little of it was judged."""
    sections = [section for section in sections if not scope.lack(section.op)]
    idle = _idle_checks(scope, sections)
    named = {op for ops in idle.values() for op in ops}
    unjudged = [problem for op, problem in _unjudged_operators(scope, sections).items() if op not in named]
    return [*idle, *unjudged, *_below_minimum(scope, sections)]


def _idle_checks(scope: Scope, sections: list[Section]) -> dict[str, list[str]]:
    """What was asked for and passed no case, with its operators."""
    ran = [check for check in scope.checks if any(section.check == check for section in sections)]
    # Checks are asked for with --check, or by selecting pytest's tests.
    asked_for = ran if scope.settings.checks or "agreement" not in ran else ["agreement"]
    idle = {}
    for check in asked_for:
        passed = {s.op: s.counts.get("passed") for s in sections if s.check == check}
        if not any(passed.values()):
            idle[f"no {check} case passed"] = list(passed)
            continue
        for word, ops in scope.demands.items():
            if passed.keys() & ops and not any(map(passed.get, ops)):
                idle[f"no {check} case of {word} passed"] = ops
    return idle


def _unjudged_operators(scope: Scope, sections: list[Section]) -> dict[str, str]:
    """Those without a judged output, unless nothing was owed of them."""
    cases = {op: own for op, own in deciding(sections).items() if own}
    fates = coverage_of(sections).not_judged
    judged = cases.keys() - fates.keys()
    # The run as a whole, and each word after --op, needs one judged operator.
    owed = {op for ops in (list(cases), *scope.demands.values()) if judged.isdisjoint(ops) for op in ops}
    return {
        op: f"no non-empty output of {op} was judged ({fates[op]})"
        for op, own in cases.items()
        if op in fates and (op in owed or not _is_excused(scope, op, own))
    }


def _is_excused(scope: Scope, op: str, sections: list[Section]) -> bool:
    if scope.has_only_empty_nodes(op):
        return True
    counts = total_counts(sections)
    if scope.has is not None or counts["passed"] or counts["failed"] or counts["known"]:
        return False
    # A rejection is not run where the target declines the valid case that it was made from.
    valid = [section for section in sections if section.check in VALID_CHECKS]
    drew_nothing = not any(section.counts for section in valid) and not scope.reasons(op)
    return bool(counts["declined"]) or drew_nothing


def _below_minimum(scope: Scope, sections: list[Section]) -> list[str]:
    least, problems = scope.settings.min_passed, []
    for op, own in deciding(sections).items():
        counts = total_counts([section for section in own if section.check in VALID_CHECKS])
        passed, valid = counts["passed"], sum(counts.values())
        if valid and 100 * passed / valid < least:
            problems.append(
                f"{passed:,} of {valid:,} valid cases of {op} passed ({percent_text(passed, valid)}), "
                f"and --min-passed asks for {least:g}%"
            )
    return problems


def _missing_steps(scope: Scope, sections: list[Section]) -> list[str]:
    """What an interruption, or a choice among pytest's tests, left out."""
    done = {(section.op, section.check) for section in sections}
    missing: dict[str, list[str]] = {}
    for op, check in scope.steps:
        if (op, check) not in done:
            missing.setdefault(check, []).append(op)
    return [f"{check} of {', '.join(ops)}, which did not run" for check, ops in missing.items()]
