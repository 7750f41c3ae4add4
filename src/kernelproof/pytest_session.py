"""The conformance suite's state within one pytest session."""

import pickle
import time
from dataclasses import replace
from typing import Literal, Self

import pytest

from .core.errors import SetupError
from .core.files import prepare_folder
from .core.results import Results, RunInfo, Section
from .core.text import printable
from .core.trial import CHECKS, Check
from .judge.known_writer import RECORDED, append_known
from .report.files import write_results
from .report.terminal import closing_text, counts_text, failure_text, header_text
from .run.options import OPTIONS, settings_from
from .run.progress import Progress
from .run.runner import Runner
from .run.scope import Scope
from .run.settings import Settings

_ORDER = (*CHECKS, "compile")


class SuiteRun:
    def __init__(self, settings: Settings, progress: Progress | None = None) -> None:
        self.settings, self.scope = settings, Scope.of(settings)
        self.results: Results | None = None
        self.error: SetupError | None = None
        self._progress = progress or Progress()
        self._runner: Runner | None = None
        self._fresh: tuple[RunInfo, Section | SetupError] | tuple[None, SetupError] | None = None
        self._info: RunInfo | None = None
        self._sections: list[Section] = []
        self._started = time.monotonic()
        if settings.out is not None:
            prepare_folder(settings.out)

    @classmethod
    def from_options(cls, config: pytest.Config) -> Self:
        values = {name.replace("-", "_"): config.getoption(f"--kernelproof-{name}") for name in OPTIONS}
        # Under xdist, its workers are the jobs.
        values["jobs"] = values["jobs"] or (1 if hasattr(config, "workerinput") else None)
        return cls(settings_from(values))

    def require(self, op: str, check: Check | Literal["compile"]) -> None:
        """Run one check of one operator. Fail the test on a fault, and skip it if nothing passed."""
        if check == "compile" and not self.settings.target.uses_device:
            pytest.skip("the target has no CUDA source to compile")
        if check == "rejection" and self.settings.models:
            pytest.skip("a model's nodes are valid, so there is nothing to refuse")
        section = self._section(op, check)
        self._progress.line(f"{op} {check}: {counts_text(section.counts)}")
        if section.failed:
            pytest.fail(failure_text(section), pytrace=False)
        if not section.counts.get("passed"):
            pytest.skip(
                printable("; ".join(f"{r.verdict}: {r.text}" for r in section.reasons[:2]) or "no cases")
            )

    def take_findings(self) -> bytes:
        fresh, self._fresh = self._fresh, None
        return pickle.dumps(fresh) if fresh else b""

    def add_findings(self, findings: bytes) -> None:
        info, found = pickle.loads(findings)
        self._info = self._info or info
        if isinstance(found, SetupError):
            self.error = self.error or found
        else:
            self._sections.append(found)

    def finish(self, session: pytest.Session) -> None:
        if self._runner is not None:
            self._runner.close()
            self._info = self._info or self._runner.info
            self._sections += [self._runner.unfinished] if self._runner.unfinished else []
        if hasattr(session.config, "workerinput"):
            return
        if self.error is not None:
            session.exitstatus = 2
        elif self._info is not None:
            self.results = self._results(
                self._info, complete=session.exitstatus in (0, 1) and not session.shouldfail
            )
            if self.results.verdict == "failed" and session.exitstatus == 0:
                session.exitstatus = 1
            if self.settings.out is not None:
                write_results(self.results, self.settings.out)

    def closing_text(self) -> str:
        if self.error is not None:
            return printable(f"kernelproof: {self.error}")
        return f"{header_text(self.results.run)}\n\n{closing_text(self.results)}" if self.results else ""

    def _section(self, op: str, check: Check | Literal["compile"]) -> Section:
        if self.error is not None:
            pytest.skip("the set-up failed")
        try:
            if self._runner is None:
                self._runner = Runner(self.settings, self._progress)
                self._progress.line(header_text(self._runner.info) + "\n")
            runner = self._runner
            section = runner.compile_section(op) if check == "compile" else runner.section(op, check)
            if self.settings.write_known is not None:
                _record_faults(section, self.settings)
        except SetupError as error:
            self.error, self._fresh = error, (None, error)
        else:
            self._fresh = runner.info, section
            return section
        pytest.fail(printable(str(self.error)), pytrace=False)

    def _results(self, info: RunInfo, complete: bool) -> Results:
        sections = sorted(self._sections, key=lambda s: (self.scope.ops.index(s.op), _ORDER.index(s.check)))
        results = Results(info, sections, complete, round(time.monotonic() - self._started, 1))
        agreements = [section for section in sections if section.check == "agreement"]
        idle = [section.op for section in agreements if not section.counts.get("passed")]
        if complete and agreements and len(idle) == len(agreements):
            results.problems.append("no agreement case passed")
        elif complete and self.settings.ops:
            results.problems += [f"no agreement case of {op} passed" for op in idle]
        return results


def _record_faults(section: Section, settings: Settings) -> None:
    """Write the section's faults to the `--write-known` file, which makes them known."""
    assert settings.write_known is not None
    new = [fault for fault in section.faults if fault.verdict == "failed" and fault.witness is not None]
    append_known(settings.write_known, new)
    if not new:
        return
    section.faults = [
        replace(fault, verdict="known", reason=RECORDED) if any(fault is f for f in new) else fault
        for fault in section.faults
    ]
    for counts in (section.counts, *(c.counts for c in section.cells), *(n.counts for n in section.nodes)):
        if "failed" in counts:
            counts["known"] = counts.get("known", 0) + counts.pop("failed")
