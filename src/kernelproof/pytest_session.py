"""Runs the suite's tests in one pytest process. A test is one step of the runner."""

import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import pytest

from .core.errors import SetupError, as_setup_error
from .core.printable import printable
from .core.results import Section
from .pytest_workers import Briefing, files_for_worker
from .report.terminal import failure_text
from .run.parts.failures import Files, packed, redirect, saved_faults, write_packed
from .run.parts.identity import identity_of
from .run.parts.part import RunPart, self_contained
from .run.runner import Runner
from .run.saved import FAILURES
from .run.scope import Scope
from .run.settings import Settings


@dataclass
class StepFindings:
    """What a test's report carries."""

    part: RunPart
    saved: dict[str, Files] = field(default_factory=dict)
    """From xdist's worker: the failures that it saved, by id."""
    dropped: list[str] = field(default_factory=list)
    """From xdist's worker: the ids of the last run's failures that it no longer needs."""


class SuiteRun:
    def __init__(self, settings: Settings) -> None:
        self.scope = Scope.of(settings)
        self._runner: Runner | None = None
        self._identity: dict[str, str] = {}
        self._fresh: StepFindings | SetupError | None = None
        self._has_failed = False

    @property
    def ops(self) -> list[str]:
        """A shard without operators needs a test too, which starts the target and is skipped."""
        return self.scope.ops or list(self.scope.all_ops)[:1]

    def require(self, op: str, check: str) -> None:
        """Run one check of one operator. Fail the test on a fault, and skip it if nothing was judged."""
        if op not in self.scope.ops:
            self._run([])
            pytest.skip(f"{self.scope.settings.shard} has no operator")
        if excuse := self.scope.excuse(op, check):
            pytest.skip(printable(excuse))
        (section,) = self._run([(op, check)])
        if section.failed:
            pytest.fail(failure_text(section), pytrace=False)
        if not section.counts.get("passed"):
            pytest.skip(
                printable("; ".join(f"{r.verdict}: {r.text}" for r in section.reasons[:2]) or "no cases")
            )
        if check != "compile" and not section.graded:
            pytest.skip("no passed case had a non-empty output")

    def take_findings(self) -> StepFindings | SetupError | None:
        fresh, self._fresh = self._fresh, None
        return fresh

    def close(self) -> StepFindings | None:
        """Returns what an interrupted step had found."""
        if (runner := self._runner) is None:
            return None
        runner.close()
        return self._findings(runner, [runner.unfinished] if runner.unfinished else [])

    def _run(self, steps: list[tuple[str, str]]) -> list[Section]:
        if self._has_failed:
            pytest.skip("the set-up failed")
        try:
            if self._runner is None:
                self._runner = Runner(self.scope)
                self._identity = identity_of(self._runner)
            self._fresh = self._findings(self._runner, [self._runner.section(*step) for step in steps])
            return self._fresh.part.sections
        except Exception as error:
            self._fresh, self._has_failed = SetupError(self._for_user(str(as_setup_error(error)))), True
        pytest.fail(printable(str(self._fresh)), pytrace=False)

    def _findings(self, runner: Runner, sections: list[Section]) -> StepFindings:
        return StepFindings(RunPart(self._identity, self.scope.outline, runner.info, sections))

    def _for_user(self, text: str) -> str:
        return text


class WorkersRun(SuiteRun):
    """In one of xdist's workers, where a temporary folder stands in for the controller's files."""

    @classmethod
    def of(cls, briefing: Briefing, config: pytest.Config) -> Self:
        scratch = tempfile.TemporaryDirectory(prefix="kernelproof-")
        config.add_cleanup(scratch.cleanup)
        return cls(briefing, config.rootpath, Path(scratch.name))

    def __init__(self, briefing: Briefing, root: Path, scratch: Path) -> None:
        self._theirs = theirs = briefing.settings
        self._out, self._known = scratch / "out", scratch / "known.toml"
        files = dict(files_for_worker(theirs) if briefing.files is None else briefing.files)
        settings = briefing.settings_at(root)
        if theirs.known in files and not theirs.write_known:
            self._known.write_bytes(files[theirs.known])
            settings = replace(settings, known=self._known)
        if out := theirs.out:
            self._out.mkdir()
            saved = (path for path in files if path.is_relative_to(out / FAILURES))
            write_packed(self._out, {str(path.relative_to(out)): files[path] for path in saved})
            settings = replace(settings, out=self._out)
        self._earlier = self._saved_ids()
        super().__init__(settings)

    def _findings(self, runner: Runner, sections: list[Section]) -> StepFindings:
        findings = super()._findings(runner, list(map(self_contained, sections)))
        for section in findings.part.sections:
            section.problems = list(map(self._for_user, section.problems))
            section.warnings = list(map(self._for_user, section.warnings))
        for fault in saved_faults(findings.part.sections):
            assert self._theirs.out is not None
            findings.saved[fault.id] = packed(self._out / fault.folder)
            redirect(fault, self._out, self._theirs.out)
        findings.dropped = sorted(self._earlier - self._saved_ids())
        self._earlier.difference_update(findings.dropped)
        return findings

    def _saved_ids(self) -> set[str]:
        return {folder.name for folder in self._out.glob(f"{FAILURES}/*")}

    def _for_user(self, text: str) -> str:
        """With the names by which the user knows the files."""
        text = text.replace(str(self._known), str(self._theirs.known))
        return text.replace(str(self._out), str(self._theirs.out))
