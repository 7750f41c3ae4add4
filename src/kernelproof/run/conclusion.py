"""From the sections of a run to its results."""

from ..core.results import Results, RunInfo, Section
from .scope import Scope
from .settings import CHECK_NAMES


def conclude(scope: Scope, info: RunInfo, sections: list[Section], complete: bool, seconds: float) -> Results:
    ordered = sorted(sections, key=lambda s: (scope.ops.index(s.op), CHECK_NAMES.index(s.check)))
    problems = idle_parts(scope, ordered) if complete else []
    return Results(info, ordered, complete, round(seconds, 1), problems, scope.not_checked)


def idle_parts(scope: Scope, sections: list[Section]) -> list[str]:
    """What was asked for and passed no case. Agreement is always asked for, unless other checks are."""
    problems = []
    for check in scope.checks if scope.settings.checks else ["agreement"]:
        ran = {s.op: s.counts.get("passed") for s in sections if s.check == check and not scope.lack(s.op)}
        if ran and not any(ran.values()):
            problems.append(f"no {check} case passed")
        else:
            idle = [
                word for word, ops in scope.demands.items() if ran.keys() & ops and not any(map(ran.get, ops))
            ]
            problems += [f"no {check} case of {word} passed" for word in idle]
    return problems
