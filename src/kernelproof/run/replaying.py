"""Finds the trials in folders of ONNX's test-data layout, and judges them."""

from dataclasses import replace
from pathlib import Path

from ..core.case_folder import NOTES, PARENT, read_model, read_trials
from ..core.errors import SetupError
from ..core.onnx_form import domain_of
from ..core.trial import Trial
from ..operators.claimed import layouts_in
from ..operators.registry import find, operator_of
from ..operators.solving import any_call, objection_to
from ..operators.tensors import TooLarge, require_room
from ..references import Invalid
from .known.excusing import excuse, set_aside_echoes
from .record import Record
from .runner import Runner
from .scope import Scope


def stored_trials(path: Path, scope: Scope) -> tuple[list[tuple[Path, Trial]], int]:
    """Each with its folder, and how many folders are left out."""
    folders, left_out = _folders(path, scope)
    return [(folder, trial) for folder in folders for trial in _trials(folder)], left_out


def judge_stored(runner: Runner, trials: list[Trial]) -> tuple[list[Record], list[str], list[str]]:
    """Each trial's record, and the problems and warnings of the known-faults file."""
    records, problems, warnings = runner.triage.examine(trials), [], []
    runner.update_info()
    blame = "A fresh process survives it, so an earlier folder did the damage: replay them in halves."
    for record, death in runner.triage.take_deaths():
        record.finding = replace(death.finding, message=f"{death.finding.message}\n{blame}")
    pairs = zip(trials, records, strict=True)
    if lost := sorted({part for t, r in pairs for part in layouts_in(t.case) if part not in r.layouts}):
        warnings.append(
            f"the target does not say that it takes {' or '.join(lost)}, so row-major tensors stood in"
        )
    steps = [(operator_of(trial.case).name, trial.check) for trial in trials]
    for step in dict.fromkeys(steps):
        alike = [record for record, own in zip(records, steps, strict=True) if own == step]
        set_aside_echoes(runner.triage, *step, alike)
        excuses = excuse(runner.triage, *step, alike)
        problems += excuses.problems + excuses.growths
        warnings += excuses.warnings
    return records, problems, warnings


def idle_operators(trials: list[Trial], records: list[Record]) -> list[str]:
    """Empty outputs need no kernel, so they do not make up for the cases that the target left out."""
    valid: dict[str, list[Record]] = {}
    for trial, record in zip(trials, records, strict=True):
        if trial.check != "rejection":
            valid.setdefault(operator_of(trial.case).name, []).append(record)
    return [
        f"no non-empty output of {op} was judged"
        for op, own in valid.items()
        if {"passed"} < {record.verdict for record in own} <= {"passed", "declined", "not run"}
        and not any(record.finding.graded for record in own)
    ]


def _folders(path: Path, scope: Scope) -> tuple[list[Path], int]:
    """A case's folder, or those below `path`. Of other people's, only those of the scope's operators."""
    if not path.exists():
        raise SetupError(f"{path} does not exist")
    if path.name == "model.onnx" or path.name.startswith("test_data_set_"):
        path = path.parent
    below = sorted(model.parent for model in path.rglob("model.onnx") if model.parent.name != PARENT)
    candidates = [path] if (path / "model.onnx").exists() else below
    if not candidates:
        raise SetupError(f"{path} is not a test-data folder: there is no model.onnx in or below it")
    if folders := [folder for folder in candidates if _is_wanted(folder, scope, folder == path)]:
        return folders, len(candidates) - len(folders)
    raise SetupError(
        f"{path} holds no model of a single node of these operators: {', '.join(scope.ops)}. "
        "Others need --op, and a plugin's --plugin"
    )


def _is_wanted(folder: Path, scope: Scope, named: bool) -> bool:
    nodes, is_ours = read_model(folder / "model.onnx").graph.node, (folder / NOTES).exists()
    operator = find(nodes[0].op_type, domain_of(nodes[0])) if len(nodes) == 1 else None
    if operator is None and is_ours and len(nodes) == 1:
        raise SetupError(
            f"{folder} is a case of {nodes[0].op_type}, which is unknown here: give its --plugin"
        )
    return operator is not None and (operator.name in scope.ops or ((named or is_ours) and not scope.demands))


def _trials(folder: Path) -> list[Trial]:
    """A folder from elsewhere does not say whether it is meant to be refused, so the reference decides."""
    trials = read_trials(folder)
    try:
        for output in (output for trial in trials for output in any_call(trial).outputs):
            require_room(output.shape)
    except TooLarge as error:
        raise SetupError(f"{folder} is too large to judge: {error}") from error
    if (folder / NOTES).exists():
        return trials
    return [replace(t, check="rejection") if isinstance(objection_to(t.case), Invalid) else t for t in trials]
