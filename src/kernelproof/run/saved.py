"""The `failures` folder of a run's output."""

import json
from pathlib import Path

from ..core import case_files
from ..core.case_folder import NOTES, PARENT, read_trials, write_call, write_notes
from ..core.errors import SetupError
from ..core.out_folder import in_the_way, staging
from ..core.results import Fault
from ..core.trial import Trial
from ..operators.solving import any_call, call_of
from .repro import script_for
from .settings import Settings

FAILURES = "failures"


def save_failure(out: Path, fault: Fault, settings: Settings | None = None, device: str = "") -> str:
    """Returns the folder, relative to `out`, and sets `fault.repro`.

    The script is for the target of `settings`, on `device` as the target names it.
    """
    with staging(out) as stage:
        _write(stage / fault.id, fault)
        if settings is not None:
            _write_script(stage / fault.id, fault, settings, device)
        return place_failure(stage / fault.id, out, fault)


def place_failure(staged: Path, out: Path, fault: Fault) -> str:
    folder = f"{FAILURES}/{fault.id}"
    _failures(out).mkdir(exist_ok=True)
    case_files.place(staged, out / folder)
    script = f"{folder}/{case_files.REPRO}"
    fault.repro = script if case_files.is_our_script(out / script) else ""
    return folder


def _failures(out: Path) -> Path:
    folder = out / FAILURES
    if folder.is_symlink() or (folder.exists() and not folder.is_dir()):
        raise in_the_way(folder)
    return folder


def _write(folder: Path, fault: Fault) -> None:
    trial = fault.witness
    assert trial is not None
    expected = {
        f"output_{n}": one.expected for n, one in enumerate(fault.evidence) if one.expected is not None
    }
    write_call(folder, any_call(trial), expected)
    if trial.parent is not None:
        write_call(folder / PARENT, call_of(trial.parent))
        write_notes(folder / PARENT, Trial("agreement", trial.parent))
    write_notes(folder, trial, op=fault.op, symptom=fault.symptom, nodes=fault.nodes)


def _write_script(folder: Path, fault: Fault, settings: Settings, device: str) -> None:
    path = folder / case_files.REPRO
    try:
        if script := script_for(fault, settings, device, folder):
            path.write_text(script, encoding="utf-8")
    except Exception as error:  # The verdict does not rest on the script, so the run goes on.
        path.unlink(missing_ok=True)
        fault.notes.append(f"No {path.name} could be written: {type(error).__name__}: {error}")


class LastRun:
    """The failures that an earlier run left, by operator and check."""

    def __init__(self, out: Path | None, of_models: bool) -> None:
        self._folders: dict[tuple[object, object], list[Path]] = {}
        for folder in sorted(_failures(out).glob("[0-9a-f]" * 12)) if out else []:
            if (path := folder / NOTES) not in list(case_files.own_paths(folder)):
                continue
            try:
                notes = json.loads(path.read_bytes())
                if notes.get("nodes") or not of_models:
                    self._folders.setdefault((notes["op"], notes["check"]), []).append(folder)
            except (ValueError, KeyError, AttributeError, TypeError) as error:
                raise SetupError(f"{path} is damaged ({error!r}): mend it, or delete its folder") from error

    def trials(self, op: str, check: str) -> list[Trial]:
        return [trial for folder in self._folders.get((op, check), []) for trial in read_trials(folder)]

    def drop(self, op: str, check: str, keep: list[Fault]) -> None:
        """Remove what was retried, unless it is a current fault's witness."""
        for folder in self._folders.pop((op, check), []):
            if all(fault.folder != f"{FAILURES}/{folder.name}" for fault in keep):
                remove_failure(folder)


def remove_failure(folder: Path) -> None:
    with staging(folder.parents[1]) as stage:
        case_files.remove(folder, stage)
