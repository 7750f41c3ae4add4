"""The pytest plugin. It adds options, and does no more unless kernelproof's own suite is run."""

from __future__ import annotations

from collections.abc import Generator
from typing import TYPE_CHECKING

import pytest

from .core.errors import SetupError
from .run.options import OPTIONS

if TYPE_CHECKING:
    from .pytest_session import SuiteRun

SUITE_RUN: pytest.StashKey[SuiteRun] = pytest.StashKey()
FINDINGS = "kernelproof_findings"
"""The attribute that carries findings on a test report, and so from an xdist worker to the controller."""


def suite_run(config: pytest.Config) -> SuiteRun:
    if SUITE_RUN not in config.stash:
        from .pytest_session import SuiteRun

        try:
            config.stash[SUITE_RUN] = SuiteRun.from_options(config)
        except SetupError as error:
            pytest.exit(f"kernelproof: {error}", returncode=2)
    return config.stash[SUITE_RUN]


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

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if SUITE_RUN in self._config.stash and (findings := self._config.stash[SUITE_RUN].take_findings()):
            setattr(report, FINDINGS, findings)
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, FINDINGS) and not hasattr(self._config, "workerinput"):
            suite_run(self._config).add_findings(getattr(report, FINDINGS))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if SUITE_RUN in self._config.stash:
            self._config.stash[SUITE_RUN].finish(session)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if SUITE_RUN in self._config.stash and (text := self._config.stash[SUITE_RUN].closing_text()):
            terminalreporter.section("kernelproof")
            terminalreporter.write_line(text)
