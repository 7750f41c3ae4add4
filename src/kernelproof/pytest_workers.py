"""What pytest-xdist's workers are told, and which tests each one gets.

A worker may share no files with the controller. So it takes its settings from there, and writes to a folder
of its own. This module imports nothing heavy, since every run under xdist briefs its workers.
"""

import contextlib
import pickle
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pytest

from .core.errors import SetupError
from .run.settings import Settings
from .targets.spec import TargetSpec

_BRIEFING = "kernelproof_briefing"
_SUITE_TEST = re.compile(r"::test_(?:agreement|capture|rejection|compiles)\[([\w.]+)\]$")
_CASE_FILES = ("case.json", "*.onnx", "*.pb")


@dataclass
class Briefing:
    settings: Settings
    root: Path
    """The controller's root folder."""
    files: dict[Path, bytes] | None
    """For a worker elsewhere, what `files_for_worker` gives."""

    def settings_at(self, root: Path) -> Settings:
        """The configuration file's paths are absolute, and the project may lie elsewhere on this machine."""

        def here(path: Path) -> Path:
            has_moved = path.is_relative_to(self.root) and not path.exists()
            return root / path.relative_to(self.root) if has_moved else path

        target = self.settings.target
        if target.uses_device and target.argument and here(target.path) != target.path:
            target = TargetSpec(target.kind, str(here(target.path)))
        return replace(self.settings, target=target, models=tuple(map(here, self.settings.models)))


def files_for_worker(settings: Settings) -> dict[Path, bytes]:
    """The known faults, and the failures that the last run saved."""
    paths = [settings.known] if settings.known else []
    for folder in settings.out.glob(f"failures/{'[0-9a-f]' * 12}") if settings.out else ():
        paths += [path for name in _CASE_FILES for path in folder.rglob(name)]
    files = {}
    for path in paths:
        with contextlib.suppress(OSError):  # Whatever needs the file names it.
            files[path] = path.read_bytes()
    return files


def brief(node: Any, settings: Settings | SetupError) -> None:
    """An error in the settings counts only if the worker comes to collect the suite."""
    message: Briefing | SetupError
    is_here = node.gateway.spec.popen and not (node.gateway.spec.chdir or node.gateway.spec.via)
    if isinstance(settings, SetupError):
        message = settings
    elif settings.write_known and not is_here:
        message = SetupError("--kernelproof-write-known needs workers in this folder, such as those of -n")
    else:
        message = Briefing(settings, node.config.rootpath, None if is_here else files_for_worker(settings))
    node.workerinput[_BRIEFING] = pickle.dumps(message)


def briefing_of(config: pytest.Config) -> Briefing:
    message: Briefing | SetupError = pickle.loads(config.workerinput[_BRIEFING])  # type: ignore[attr-defined]
    if isinstance(message, SetupError):
        raise message
    return message


def keep_operators_whole(scheduler: Any, ids: list[str]) -> None:
    """Have `--dist load` send all of an operator's tests to one worker, as later checks rest on agreement.

    xdist's schedulers with groups would also hand out the user's other tests one by one, and so repeat their
    fixtures in every worker. It has no public way to group only some tests.
    """
    groups = [found[1] if (found := _SUITE_TEST.search(name)) else n for n, name in enumerate(ids)]
    send = getattr(scheduler, "_send_tests", None)
    if send is None or all(isinstance(group, int) for group in groups):
        return

    def send_whole(node: Any, count: int) -> None:
        pending, members, chosen = scheduler.pending, dict[object, list[int]](), set[int]()
        for index in pending:
            members.setdefault(groups[index], []).append(index)
        for own in members.values():
            chosen.update(own if len(chosen) < count else ())
        pending.sort(key=lambda index: index not in chosen)
        send(node, len(chosen))

    scheduler._send_tests = send_whole
