"""`kernelproof replay`: saved failures, and any folders in ONNX's test-data layout."""

import contextlib
from dataclasses import replace
from pathlib import Path

from ..core.printable import hanging, one_line
from ..core.results import counts_text
from ..core.text import case_text, some_of
from ..core.trial import Trial
from ..operators.registry import operator_of
from ..report.terminal import header_news, header_text
from ..run.conclusion import unsanitized
from ..run.record import Record
from ..run.replaying import idle_operators, judge_stored, stored_trials
from ..run.runner import Runner
from ..run.scope import Scope
from ..run.settings import Settings
from ..run.summary import counted

_JUDGED = {"passed", "known", "failed", "disputed"}
_MOST_PASSES_SHOWN = 200


def _describe(folder: Path, trial: Trial, record: Record) -> str:
    finding = record.finding
    line = one_line(f"{record.verdict}: {folder} ({trial.case.op} {trial.check})")
    if record.verdict == "passed":
        return line
    details = [case_text(trial.case)] * (record.verdict == "failed") + [finding.symptom, finding.message]
    return hanging("\n".join(filter(None, [line, *details])))


def replay(paths: list[Path], settings: Settings) -> int:
    scope = Scope.of(replace(settings, jobs=1))
    stored = [stored_trials(path, scope) for path in paths]
    found = [one for trials, _ in stored for one in trials]
    with contextlib.closing(Runner(scope)) as runner:
        print(header := header_text(runner.info), end="\n\n")
        records, problems, warnings = judge_stored(runner, [trial for _, trial in found])
    if news := header_news(header, runner.info):
        print(news.lstrip())
    for (folder, trial), record in zip(found, records, strict=True):
        if record.verdict != "passed" or len(found) <= _MOST_PASSES_SHOWN:
            print(_describe(folder, trial, record))
    counts = counted(record.verdict for record in records)
    if not counts.keys() & _JUDGED:
        problems.append("the target ran none of the cases")
    else:
        ran = {
            operator_of(t.case).name for (_, t), r in zip(found, records, strict=True) if r.verdict in _JUDGED
        }
        problems += [
            f"the target ran no case of {word}" for word, ops in scope.demands.items() if ran.isdisjoint(ops)
        ]
        problems += idle_operators([trial for _, trial in found], records)
    launched = sorted({entry for record in records for entry in record.finding.launched})
    if not launched:
        problems += unsanitized(runner.info)
    elif settings.target.has_own_host_code:
        print(one_line(f"kernels that ran: {some_of(launched)}"))
    if left_out := sum(count for _, count in stored):
        print(
            f"not checked: {left_out:,} folders, which hold several nodes or an operator that was not chosen"
        )
    for warning in warnings:
        print(hanging(f"warning: {warning}"))
    for problem in problems:
        print(hanging(f"FAILED {problem}"))
    print(f"\n{counts_text(counts)}")
    return int("failed" in counts or bool(problems))
