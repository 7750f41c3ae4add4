"""Gathers what the suite's tests found, here or in xdist's workers, and gives the verdict."""

import contextlib
import time
from dataclasses import replace

import pytest

from .core.errors import SetupError, as_setup_error
from .core.printable import printable
from .core.results import Results
from .core.text import some_of
from .operators.registry import load_plugins
from .pytest_session import StepFindings
from .report.files import write_results
from .report.terminal import closing_text, header_text
from .run.conclusion import conclude
from .run.expected_failures import failures_besides
from .run.outline import Outline
from .run.parts.failures import saved_faults, unpack
from .run.parts.part import RunPart, joined
from .run.saved import FAILURES, remove_failure
from .run.settings import Settings


class SuiteVerdict:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.results: Results | None = None
        self.error: SetupError | None = None
        self.was_selected = False
        """Whether pytest came to any test of the suite."""
        self.unfinished_tests: list[str] = []
        """Those that ended badly without findings, as when xdist's worker crashes."""
        self._parts: dict[str, RunPart] = {}
        """By worker."""
        self._saved: set[str] = set()
        self._remarks: list[str] = []
        self._xfailed: dict[tuple[str, str], str] = {}
        """The steps that failed as the user expected, with the mark's reason."""
        self._started = time.monotonic()

    def add(
        self, found: StepFindings | SetupError, worker: str = "", xfail_reason: str | None = None
    ) -> None:
        if isinstance(found, SetupError):
            self.error = self.error or found
            return
        sections = found.part.sections
        part = self._parts.setdefault(f"the worker {worker}", replace(found.part, sections=[]))
        part.info, part.sections = found.part.info, part.sections + sections
        if xfail_reason is not None:
            self._xfailed |= {(one.op, one.check): xfail_reason for one in sections if one.failed}
        try:
            self._keep_failures(found)
        except Exception as error:
            self.error = self.error or as_setup_error(error)

    def finish(self, session: pytest.Session) -> None:
        try:
            if self.error is None:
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

    def _keep_failures(self, found: StepFindings) -> None:
        if (out := self.settings.out) is None:
            return
        for fault in saved_faults(found.part.sections):
            if fault.id in found.saved:
                unpack(out, fault, found.saved[fault.id])
        self._saved.update(found.saved)
        for name in set(found.dropped) - self._saved:
            if (out / FAILURES / name).exists():
                remove_failure(out / FAILURES / name)

    def _conclude(self, session: pytest.Session) -> None:
        if self._parts:
            complete = session.exitstatus in (0, 1) and not (session.shouldfail or self.unfinished_tests)
            whole, seconds = self._whole(), time.monotonic() - self._started
            self.results = results = conclude(
                whole.outline, whole.info, whole.sections, complete, seconds, self.settings.shard
            )
            if self.settings.out is not None:
                write_results(results, self.settings.out, whole)
            self._remark_on_parted_operators()
            fails = (
                self._weigh_xfails(whole.outline, results) if self._xfailed else results.verdict != "passed"
            )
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

    def _whole(self) -> RunPart:
        with contextlib.suppress(SetupError):  # Only the page's figures need them here.
            load_plugins(self.settings.plugins)
        return joined(dict(sorted(self._parts.items())))

    def _remark_on_parted_operators(self) -> None:
        """xdist's other schedulers may do that."""
        steps = [(worker, one) for worker, part in self._parts.items() for one in part.sections]
        faulty = {one.op: worker for worker, one in steps if one.check == "agreement" and one.faults}
        if parted := {
            one.op: None for worker, one in steps if one.faults and faulty.get(one.op, worker) != worker
        }:
            self._remarks.append(
                f"warning: the checks of {some_of(list(parted))} ran in different workers, so a fault of "
                "agreement may be counted again under the others: use --dist load"
            )

    def _weigh_xfails(self, outline: Outline, results: Results) -> bool:
        """Say which failures were expected, and return whether the run fails without them."""
        for (op, check), reason in sorted(self._xfailed.items()):
            self._remarks.append(f"expected by xfail: {check} of {op}" + f" ({reason})" * bool(reason))
        others = failures_besides(self._xfailed, outline, results)
        self._remarks += [f"not expected by xfail: {failure}" for failure in others]
        if not others:
            self._remarks.append(
                "The suite's failures were all expected by xfail, so they do not fail pytest."
            )
        return bool(others)
