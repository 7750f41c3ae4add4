"""The conformance suite's state within one pytest session. A test is one step of the runner."""

import pickle
import time
from typing import Self

import pytest

from .core.errors import SetupError
from .core.files import prepare_folder
from .core.results import Results, RunInfo, Section
from .core.text import printable
from .report.files import write_results
from .report.terminal import closing_text, failure_text, header_text
from .run.conclusion import conclude
from .run.options import OPTIONS, settings_from
from .run.runner import Runner
from .run.scope import Scope
from .run.settings import Settings


class SuiteRun:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.scope = settings, Scope.of(settings)
        self.results: Results | None = None
        self.error: SetupError | None = None
        self._runner: Runner | None = None
        self._fresh: tuple[RunInfo, Section] | tuple[None, SetupError] | None = None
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

    def require(self, op: str, check: str) -> None:
        """Run one check of one operator. Fail the test on a fault, and skip it if nothing passed."""
        if excuse := self.scope.excuse(op, check):
            pytest.skip(printable(excuse))
        section = self._section(op, check)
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
            complete = session.exitstatus in (0, 1) and not session.shouldfail
            seconds = time.monotonic() - self._started
            self.results = conclude(self.scope, self._info, self._sections, complete, seconds)
            if self.results.verdict == "failed" and session.exitstatus == 0:
                session.exitstatus = 1
            if self.settings.out is not None:
                write_results(self.results, self.settings.out)

    def closing_text(self) -> str:
        if self.error is not None:
            return printable(f"kernelproof: {self.error}")
        return f"{header_text(self.results.run)}\n\n{closing_text(self.results)}" if self.results else ""

    def _section(self, op: str, check: str) -> Section:
        if self.error is not None:
            pytest.skip("the set-up failed")
        try:
            self._runner = self._runner or Runner(self.scope)
            section = self._runner.section(op, check)
        except SetupError as error:
            self.error, self._fresh = error, (None, error)
        else:
            self._fresh = self._runner.info, section
            return section
        pytest.fail(printable(str(self.error)), pytrace=False)
