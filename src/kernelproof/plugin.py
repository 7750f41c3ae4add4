"""The pytest plugin. It adds options, and does no more unless kernelproof's own suite is run."""

from __future__ import annotations

import contextlib
from collections.abc import Generator
from typing import TYPE_CHECKING

import pytest

from .core.errors import as_setup_error
from .core.out_folder import RESULTS, claimed, joined
from .run.options import OPTIONS

if TYPE_CHECKING:
    from .pytest_session import SuiteRun

SUITE_RUN: pytest.StashKey[SuiteRun] = pytest.StashKey()
FINDINGS = "kernelproof_findings"
"""The attribute that carries findings on a test report, and so from an xdist worker to the controller."""
OF_SUITE = "kernelproof_test"
"""The attribute that marks the reports of the suite's tests."""
_LISTING_OPTIONS = ("collectonly", "help", "markers", "showfixtures", "setuponly", "setupplan")


def suite_run(config: pytest.Config) -> SuiteRun:
    if SUITE_RUN not in config.stash:
        try:
            _claim_out(config)
            from .pytest_session import SuiteRun

            config.stash[SUITE_RUN] = SuiteRun.from_options(config)
        except Exception as error:
            pytest.exit(f"kernelproof: {as_setup_error(error)}", returncode=2)
    return config.stash[SUITE_RUN]


def _only_lists(config: pytest.Config) -> bool:
    return any(config.getoption(name, False) for name in _LISTING_OPTIONS)


def _claim_out(config: pytest.Config) -> None:
    out = config.getoption("--kernelproof-out")
    if out is not None and not _only_lists(config):
        held = contextlib.ExitStack()
        config.add_cleanup(held.close)
        held.enter_context(joined(out) if hasattr(config, "workerinput") else claimed(out, RESULTS))


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("kernelproof", "kernelproof's conformance suite")
    for name, arguments in OPTIONS.items():
        group.addoption(f"--kernelproof-{name}", **arguments)


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(_Hooks(config), "kernelproof-hooks")
    if any(config.getoption(f"--kernelproof-{name}") for name in OPTIONS):
        suite_run(config)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "kernelproof_operator" in metafunc.fixturenames:
        metafunc.parametrize("kernelproof_operator", suite_run(metafunc.config).scope.ops)


@pytest.fixture(scope="session")
def kernelproof_suite(pytestconfig: pytest.Config) -> SuiteRun:
    return suite_run(pytestconfig)


class _Hooks:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._suite_tests: set[str] = set()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if "kernelproof_operator" in getattr(item, "fixturenames", ()):
            setattr(report, OF_SUITE, True)
        if SUITE_RUN in self._config.stash and (findings := self._config.stash[SUITE_RUN].take_findings()):
            setattr(report, FINDINGS, findings)
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(self._config, "workerinput"):
            return
        if hasattr(report, OF_SUITE):
            self._suite_tests.add(report.nodeid)
            suite_run(self._config).was_selected = True
        if hasattr(report, FINDINGS):
            suite_run(self._config).add_findings(getattr(report, FINDINGS))
        # xdist writes the report of a crashed worker itself, so that one bears no mark.
        elif report.nodeid in self._suite_tests and (report.failed or hasattr(report, "wasxfail")):
            suite_run(self._config).unfinished_tests.append(report.nodeid)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if SUITE_RUN in self._config.stash and not _only_lists(self._config):
            self._config.stash[SUITE_RUN].finish(session)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if SUITE_RUN in self._config.stash and (text := self._config.stash[SUITE_RUN].closing_text()):
            terminalreporter.section("kernelproof")
            terminalreporter.write_line(text)
