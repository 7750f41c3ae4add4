"""Puts the same cases to the base and the target, and gathers what changed."""

import contextlib
import time
from dataclasses import replace

from ..core.errors import BuildError
from ..core.gate_results import Change, GateResults
from ..core.printable import printable
from ..core.results import Results
from ..core.trial import CHECKS
from ..operators.registry import load_plugins
from ..report.terminal import header_news, header_text
from ..run.conclusion import idle_parts
from ..run.progress import Progress
from ..run.runner import Runner
from ..run.scope import Scope
from ..run.settings import Settings
from ..run.used_files import as_of_commit
from ..targets.spec import TargetSpec
from . import changes
from .cases import compare_cases
from .coverage import account_for_files
from .speed import compare_speed


def compare(settings: Settings, base_text: str, progress: Progress) -> tuple[GateResults, dict[str, str]]:
    """What was found, and the known file's reasons for accepting regressions, by key."""
    started, base = time.monotonic(), TargetSpec.parse(base_text)
    load_plugins(settings.plugins)  # The base's rules may name their operators.
    with contextlib.ExitStack() as stack:
        if from_git := base.kind == "git":
            base = stack.enter_context(as_of_commit(base.argument, settings.target))
        scope = Scope.of(replace(settings, base=base))
        with contextlib.closing(Runner(scope, progress)) as runner:
            found = _compare_operators(runner, base, base_text)
            account_for_files(runner, base, from_git, found)
        if not (base.uses_device and settings.target.uses_device):
            found.not_run["compilation"] = found.not_run["speed"] = "a target has no CUDA source of its own"
        elif runner.device != "cuda":
            found.not_run["speed"] = "it is measured only on a GPU"
        else:
            progress.line("timing the workloads")
            shared = [op for op in scope.ops if op in (scope.base_has or ()) and not scope.lack(op)]
            compare_speed(base, settings, shared, found)
    if settings.strict:
        found.problems += [
            f"under --strict, every change has to be judged: {text}" for text in found.not_judged
        ]
    accepted = runner.known.regressions
    for change in found.changes:
        if change.direction == "worse":
            change.accepted = change.accepted or accepted.get(change.key, "")
    found.base.seconds = found.target.seconds = round(time.monotonic() - started, 1)
    return found, accepted


def _compare_operators(runner: Runner, base: TargetSpec, base_text: str) -> GateResults:
    assert runner.base_info is not None
    scope = runner.scope
    target = Results(runner.info, [], not_checked=scope.not_checked)
    found = GateResults(Results(replace(runner.base_info, target=base_text), []), target, [])
    header = header_text(runner.info)
    runner.progress.line(printable(f"base: {base_text}\n{header}\n"))
    new = [op for op in scope.ops if scope.base_has is not None and op not in scope.base_has]
    for op in scope.ops:
        if not (lack := scope.lack(op)):
            _compare_operator(runner, base, op, op in new, found)
        elif op in (scope.base_has or ()):
            found.changes.append(
                Change(f"{op} is lost", "correctness", "worse", op, lack, "has it", "lacks it")
            )
        else:
            found.problems.append(lack)
    found.base.run = replace(runner.base_info, target=base_text)  # It may have started CUDA by now.
    if news := header_news(header, runner.info):
        runner.progress.line(printable(news.rstrip()))
    # With no base to be worse than, a new operator has to pass something itself.
    demands = {op: [op] for op in new} | scope.demands
    found.problems += idle_parts(replace(scope, demands=demands).outline, target.sections)
    if not target.sections and not found.problems:
        found.problems.append("no agreement case passed, so nothing was compared")
    return found


def _compare_operator(runner: Runner, base: TargetSpec, op: str, is_new: bool, found: GateResults) -> None:
    if is_new:
        runner.progress.line(f"the base lacks the operator {op}, so any failure of it is a regression")
    if base.uses_device and runner.settings.target.uses_device:
        before, after = (
            [] if is_new else runner.compiled(base, op),
            runner.compiled(runner.settings.target, op),
        )
        found.changes += changes.compilation(op, before, after)
        if skipped := [result.not_run for result in after if result.not_run]:
            found.not_run["compilation"] = skipped[0]
    try:
        runner.build(op)
        for check in CHECKS:
            compare_cases(runner, op, check, found)
    except BuildError as error:
        key = f"{op} does not compile for {runner.device}"
        found.changes.append(Change(key, "compilation", "worse", op, str(error), "", "does not compile"))
