"""The conformance suite's state within one pytest session. A test is one step of the runner."""

import pickle
import time

import pytest

from .core.errors import SetupError, as_setup_error
from .core.printable import printable
from .core.results import Results, RunInfo, Section
from .report.files import write_results
from .report.terminal import closing_text, failure_text, header_text
from .run.conclusion import conclude
from .run.expected_failures import failures_besides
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
        self._remarks: list[str] = []
        self._xfailed: dict[tuple[str, str], str] = {}
        """The steps that failed as the user expected, with the mark's reason."""
        self._runner: Runner | None = None
        self._fresh: tuple[RunInfo, Section] | tuple[None, SetupError] | None = None
        self._info: RunInfo | None = None
        self._sections: list[Section] = []
        self._started = time.monotonic()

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

    def add_findings(self, findings: bytes, xfail_reason: str | None) -> None:
        info, found = pickle.loads(findings)
        self._info = self._info or info
        if isinstance(found, SetupError):
            self.error = self.error or found
        else:
            self._sections.append(found)
            if found.failed and xfail_reason is not None:
                self._xfailed[found.op, found.check] = xfail_reason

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
        lines = [header_text(self.results.run), "", closing_text(self.results)] if self.results else []
        return "\n".join([*lines, *map(printable, self._remarks)])

    def _conclude(self, session: pytest.Session) -> None:
        if self.error is not None:
            return
        if self._info is not None:
            complete = session.exitstatus in (0, 1) and not (session.shouldfail or self.unfinished_tests)
            seconds = time.monotonic() - self._started
            self.results = conclude(self.scope, self._info, self._sections, complete, seconds)
            if self.settings.out is not None:
                write_results(self.results, self.settings.out)
            fails = self._weigh_xfails(self.results) if self._xfailed else self.results.verdict != "passed"
        else:
            why = (
                "none of the selected tests ran its check"
                if self.was_selected
                else "no test of the suite ran: select it with --pyargs kernelproof.suite"
            )
            self._remarks.append(f"FAILED: nothing was checked, since {why}")
            fails = True
        if fails:
            session.exitstatus = session.exitstatus or 1
        if self.unfinished_tests:
            raise SetupError(f"these tests ended before their checks did: {', '.join(self.unfinished_tests)}")

    def _weigh_xfails(self, results: Results) -> bool:
        """Say which failures were expected, and return whether the run fails without them."""
        for (op, check), reason in sorted(self._xfailed.items()):
            self._remarks.append(f"expected by xfail: {check} of {op}" + f" ({reason})" * bool(reason))
        others = failures_besides(self._xfailed, self.scope, results)
        self._remarks += [f"not expected by xfail: {failure}" for failure in others]
        if not others:
            self._remarks.append(
                "The suite's failures were all expected by xfail, so they do not fail pytest."
            )
        return bool(others)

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
