"""From the sections of a run to its results."""

from ..core.coverage import percent_text
from ..core.results import Results, RunInfo, Section, coverage_of, deciding, total_counts, unjudged_notes
from ..core.shard import Shard
from ..targets.spec import TargetSpec
from .model_coverage import model_coverage
from .outline import Outline
from .scope import VALID_CHECKS
from .settings import CHECK_NAMES
from .triage.merging import merged


def conclude(
    outline: Outline,
    info: RunInfo,
    sections: list[Section],
    complete: bool,
    seconds: float,
    shard: Shard | None = None,
) -> Results:
    """Whether enough was judged is asked of a whole run, and not of one shard among several."""
    ranks = {op: rank for rank, op in enumerate(outline.ops)}
    ordered = sorted(sections, key=lambda s: (ranks[s.op], CHECK_NAMES.index(s.check)))
    part = shard if shard and shard.count > 1 else None
    problems = idle_parts(outline, ordered) if complete and not part else []
    has_launched = any(section.launched for section in ordered) or not complete or bool(part)
    problems += [] if has_launched else unsanitized(info)
    not_checked = [
        *([_left_to_others(outline, part)] if part else []),
        *outline.not_checked,
        *missing_steps(outline, ordered, shard),
        *unjudged_notes(ordered),
        *(_unlaunched(outline, ordered) if complete and not part else []),
    ]
    nodes = model_coverage(outline, ordered, shard)
    seconds = round(seconds, 1)
    return Results(
        info, merged(ordered), complete, seconds, problems, not_checked, model_coverage=nodes, shard=shard
    )


def unsanitized(info: RunInfo) -> list[str]:
    """What fails a run in which no kernel ran."""
    is_idle = info.sanitize and TargetSpec.kind_of(info.target).has_own_host_code
    return ["--sanitize checked nothing, since no kernel ran on the host device"] * is_idle


def _left_to_others(outline: Outline, shard: Shard) -> str:
    own = sum(index == shard.index for index in outline.ops.values())
    return (
        f"the rest of the run, and whether enough was judged: this is {shard}, with {own:,} of "
        f"{len(outline.ops):,} operators, and 'kernelproof merge' gives the verdict"
    )


def _unlaunched(outline: Outline, sections: list[Section]) -> list[str]:
    if any(section.failed for section in sections):
        return []  # A case that was stopped does not say what it had launched.
    launched = {entry for section in sections for entry in section.launched}
    idle = [entry for entry in outline.entries if entry not in launched]
    return [f"{', '.join(idle)}, which no judged case launched"] if idle else []


def idle_parts(outline: Outline, sections: list[Section]) -> list[str]:
    """What fails a run because too little of it was judged."""
    sections = [section for section in sections if not outline.lacks(section.op)]
    idle = _idle_checks(outline, sections)
    named = {op for ops in idle.values() for op in ops}
    unjudged = [problem for op, problem in _unjudged_operators(outline, sections).items() if op not in named]
    return [*idle, *unjudged, *_below_minimum(outline, sections)]


def _idle_checks(outline: Outline, sections: list[Section]) -> dict[str, list[str]]:
    """What was asked for and passed no case, with its operators."""
    ran = [check for check in CHECK_NAMES if any(section.check == check for section in sections)]
    # Checks are asked for with --check, or by selecting pytest's tests.
    asked_for = ran if outline.names_checks or "agreement" not in ran else ["agreement"]
    idle = {}
    for check in asked_for:
        passed = {s.op: s.counts.get("passed") for s in sections if s.check == check}
        if not any(passed.values()):
            idle[f"no {check} case passed"] = list(passed)
            continue
        for word, ops in outline.demands.items():
            if passed.keys() & ops and not any(map(passed.get, ops)):
                idle[f"no {check} case of {word} passed"] = ops
    return idle


def _unjudged_operators(outline: Outline, sections: list[Section]) -> dict[str, str]:
    """Those without a judged output, unless nothing was owed of them."""
    cases = {op: own for op, own in deciding(sections).items() if own}
    fates = coverage_of(sections).not_judged
    judged = cases.keys() - fates.keys()
    # The run as a whole, and each word after --op, needs one judged operator.
    owed = {op for ops in (list(cases), *outline.demands.values()) if judged.isdisjoint(ops) for op in ops}
    return {
        op: f"no non-empty output of {op} was judged ({fates[op]})"
        for op, own in cases.items()
        if op in fates and (op in owed or not _is_excused(outline, op, own))
    }


def _is_excused(outline: Outline, op: str, sections: list[Section]) -> bool:
    nodes = outline.nodes_of(op)
    if nodes and all(node.is_always_empty for node in nodes):
        return True
    counts = total_counts(sections)
    if outline.lacking is not None or counts["passed"] or counts["failed"] or counts["known"]:
        return False
    # A rejection is not run where the target declines the valid case that it was made from.
    valid = [section for section in sections if section.check in VALID_CHECKS]
    drew_nothing = not any(section.counts for section in valid) and not any(node.obstacle for node in nodes)
    return bool(counts["declined"]) or drew_nothing


def _below_minimum(outline: Outline, sections: list[Section]) -> list[str]:
    least, problems = outline.min_passed, []
    for op, own in deciding(sections).items():
        counts = total_counts([section for section in own if section.check in VALID_CHECKS])
        passed, valid = counts["passed"], sum(counts.values())
        if valid and 100 * passed / valid < least:
            problems.append(
                f"{passed:,} of {valid:,} valid cases of {op} passed ({percent_text(passed, valid)}), "
                f"and --min-passed asks for {least:g}%"
            )
    return problems


def missing_steps(outline: Outline, sections: list[Section], shard: Shard | None) -> list[str]:
    """What an interruption, or a choice among pytest's tests, left out."""
    done = {(section.op, section.check) for section in sections}
    missing: dict[str, list[str]] = {}
    for op, check in outline.steps:
        if (op, check) not in done and not outline.is_elsewhere(op, shard):
            missing.setdefault(check, []).append(op)
    return [f"{check} of {', '.join(ops)}, which did not run" for check, ops in missing.items()]
