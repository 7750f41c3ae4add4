"""The conformance suite's state within one pytest session. A test is one step of the runner."""

import pickle
import time
from typing import Self

import pytest

from .core.errors import SetupError, as_setup_error
from .core.printable import printable
from .core.results import Results, RunInfo, Section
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
        self.was_selected = False
        """Whether pytest came to any test of the suite."""
        self.unfinished_tests: list[str] = []
        """Those that ended badly without findings, as when xdist's worker crashes."""
        self._remark = ""
        self._runner: Runner | None = None
        self._fresh: tuple[RunInfo, Section] | tuple[None, SetupError] | None = None
        self._info: RunInfo | None = None
        self._sections: list[Section] = []
        self._started = time.monotonic()

    @classmethod
    def from_options(cls, config: pytest.Config) -> Self:
        values = {name.replace("-", "_"): config.getoption(f"--kernelproof-{name}") for name in OPTIONS}
        # Under xdist, its workers are the jobs.
        values["jobs"] = values["jobs"] or (1 if hasattr(config, "workerinput") else None)
        return cls(settings_from(values))

    def require(self, op: str, check: str) -> None:
        """Run one check of one operator. Fail the test on a fault, and skip it if nothing was judged."""
        if excuse := self.scope.excuse(op, check):
            pytest.skip(printable(excuse))
        section = self._section(op, check)
        if section.failed:
            pytest.fail(failure_text(section), pytrace=False)
        if not section.counts.get("passed"):
            pytest.skip(
                printable("; ".join(f"{r.verdict}: {r.text}" for r in section.reasons[:2]) or "no cases")
            )
        if check != "compile" and not section.graded:
            pytest.skip("no passed case had a non-empty output")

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
        try:
            self._conclude(session)
        except Exception as error:
            self.error = as_setup_error(error)
        if self.error is not None:
            session.exitstatus = 2

    def closing_text(self) -> str:
        if self.error is not None:
            return printable(f"kernelproof: {self.error}")
        if self.results is None:
            return self._remark
        return f"{header_text(self.results.run)}\n\n{closing_text(self.results)}"

    def _conclude(self, session: pytest.Session) -> None:
        if self.error is not None:
            return
        if self._info is not None:
            complete = session.exitstatus in (0, 1) and not (session.shouldfail or self.unfinished_tests)
            seconds = time.monotonic() - self._started
            self.results = conclude(self.scope, self._info, self._sections, complete, seconds)
            if self.settings.out is not None:
                write_results(self.results, self.settings.out)
            if self.results.verdict != "passed":
                session.exitstatus = session.exitstatus or 1
        elif self.was_selected:
            self._remark = "FAILED: nothing was checked, since none of the selected tests ran its check"
            session.exitstatus = session.exitstatus or 1
        else:
            self._remark = (
                "nothing was checked, since no test of the suite ran: see --pyargs kernelproof.suite"
            )
        if self.unfinished_tests:
            raise SetupError(f"these tests ended before their checks did: {', '.join(self.unfinished_tests)}")

    def _section(self, op: str, check: str) -> Section:
        if self.error is not None:
            pytest.skip("the set-up failed")
        try:
            self._runner = self._runner or Runner(self.scope)
            section = self._runner.section(op, check)
        except Exception as error:
            self.error = as_setup_error(error)
            self._fresh = None, self.error
        else:
            self._fresh = self._runner.info, section
            return section
        pytest.fail(printable(str(self.error)), pytrace=False)
