"""`kernelproof replay`: saved failures, and any folders in ONNX's test-data layout."""

import contextlib
from dataclasses import replace
from pathlib import Path

from .. import references
from ..core.case_folder import NOTES, PARENT, read_model, read_trials
from ..core.errors import SetupError
from ..core.text import case_text, printable
from ..core.trial import Trial
from ..judge.judge import SolvedTrial
from ..operators import OPERATORS
from ..operators.tensors import TooLarge, require_room
from ..report.terminal import counts_text, header_text
from ..run.record import Record
from ..run.runner import Runner
from ..run.settings import Settings
from ..run.summary import counted


def _is_ours(folder: Path) -> bool:
    nodes = read_model(folder / "model.onnx").graph.node
    return len(nodes) == 1 and nodes[0].op_type in OPERATORS


def _folders(path: Path) -> list[Path]:
    """A case's folder, or all such folders of our operators below `path`."""
    if not path.exists():
        raise SetupError(f"{path} does not exist")
    if path.name == "model.onnx" or path.name.startswith("test_data_set_"):
        path = path.parent
    below = sorted(model.parent for model in path.rglob("model.onnx") if model.parent.name != PARENT)
    candidates = [path] if (path / "model.onnx").exists() else below
    if not candidates:
        raise SetupError(f"{path} is not a test-data folder: there is no model.onnx in or below it")
    if folders := [folder for folder in candidates if _is_ours(folder)]:
        return folders
    raise SetupError(f"{path} holds no model of a single node of these operators: {', '.join(OPERATORS)}")


def _trials(folder: Path) -> list[Trial]:
    """A folder from elsewhere does not say whether it is meant to be refused, so the reference decides."""
    trials = read_trials(folder)
    try:
        for trial in trials:
            require_room(SolvedTrial(trial).call.output.shape)
    except TooLarge as error:
        raise SetupError(f"{folder} is too large to judge: {error}") from error
    if (folder / NOTES).exists():
        return trials
    return [
        replace(trial, check="rejection")
        if isinstance(SolvedTrial(trial).objection, references.Invalid)
        else trial
        for trial in trials
    ]


def _describe(folder: Path, trial: Trial, record: Record) -> str:
    finding = record.finding
    line = f"{record.verdict}: {folder} ({trial.case.op} {trial.check})"
    if record.verdict == "passed":
        return line
    details = [case_text(trial.case)] * (record.verdict == "failed") + [finding.symptom, finding.message]
    return "\n    ".join([line, *"\n".join(filter(None, details)).splitlines()])


def replay(paths: list[Path], settings: Settings) -> int:
    found = [(folder, trial) for path in paths for folder in _folders(path) for trial in _trials(folder)]
    with contextlib.closing(Runner(replace(settings, jobs=1))) as runner:
        print(header_text(runner.info), end="\n\n")
        trials = [trial for _, trial in found]
        records, problems = runner.triage.examine(trials), []
        for op, check in dict.fromkeys((trial.case.op, trial.check) for trial in trials):
            alike = [
                r
                for r, trial in zip(records, trials, strict=True)
                if (trial.case.op, trial.check) == (op, check)
            ]
            problems += runner.triage.apply_known(op, check, alike)[1]
    for (folder, trial), record in zip(found, records, strict=True):
        print(printable(_describe(folder, trial, record)))
    counts = counted(record.verdict for record in records)
    if not counts.keys() & {"passed", "known", "failed", "disputed"}:
        problems.append("the target ran none of the cases")
    for problem in problems:
        print(printable(f"FAILED {problem}"))
    print(f"\n{counts_text(counts)}")
    return int("failed" in counts or bool(problems))
