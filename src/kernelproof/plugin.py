"""The pytest plugin. It adds options, and does no more unless kernelproof's own suite is run."""

from __future__ import annotations

import contextlib
import pickle
from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import pytest

from .core.errors import SetupError, as_setup_error
from .core.out_folder import RESULTS, claimed
from .core.printable import printable
from .pytest_options import add_options, has_typed_option, require_intended_ini, settings_of, value_of
from .pytest_workers import brief, briefing_of, keep_operators_whole

if TYPE_CHECKING:
    from .pytest_session import SuiteRun
    from .pytest_verdict import SuiteVerdict

SUITE_RUN: pytest.StashKey[SuiteRun] = pytest.StashKey()
_VERDICT: pytest.StashKey[SuiteVerdict] = pytest.StashKey()
"""There once the run holds its folder and owes a verdict. Collecting the suite does not go so far."""
FINDINGS = "kernelproof_findings"
"""The attribute that carries findings on a test report, and so from an xdist worker to the controller."""
OF_SUITE = "kernelproof_test"
"""The attribute that marks the reports of the suite's tests."""
_LEFT_OUT = "kernelproof_left_out"
"""The attribute that marks a test which `xfail(run=False)` or `pytest.xfail()` kept from its check."""
_ERROR = "kernelproof_error"
"""The key under which xdist's worker tells the controller why it could not list the suite."""
_LISTING_OPTIONS = ("collectonly", "help", "markers", "showfixtures", "setuponly", "setupplan")


def suite_run(config: pytest.Config) -> SuiteRun:
    if SUITE_RUN not in config.stash:
        from .pytest_session import SuiteRun, WorkersRun

        config.stash[SUITE_RUN] = (
            WorkersRun.of(briefing_of(config), config)
            if _is_worker(config)
            else SuiteRun(settings_of(config))
        )
    return config.stash[SUITE_RUN]


def _begin(config: pytest.Config, earlier_error: SetupError | None = None) -> SuiteVerdict:
    """The folder is claimed first, so that no error leaves an earlier verdict there."""
    if _VERDICT not in config.stash:
        with _exit_on_error():
            _claim_out(config)
            require_intended_ini(config)
            if earlier_error is not None:
                raise earlier_error
            from .pytest_verdict import SuiteVerdict

            config.stash[_VERDICT] = SuiteVerdict(settings_of(config))
    return config.stash[_VERDICT]


@contextlib.contextmanager
def _exit_on_error() -> Generator[None]:
    try:
        yield
    except Exception as error:
        pytest.exit(printable(f"kernelproof: {as_setup_error(error)}"), returncode=2)


def _is_worker(config: pytest.Config) -> bool:
    return hasattr(config, "workerinput")


def _only_lists(config: pytest.Config) -> bool:
    return any(config.getoption(name, False) for name in _LISTING_OPTIONS)


def _is_of_suite(item: pytest.Item) -> bool:
    return "kernelproof_operator" in getattr(item, "fixturenames", ())


def _claim_out(config: pytest.Config) -> None:
    out = value_of(config, "out")
    if out is not None and not _only_lists(config):
        held = contextlib.ExitStack()
        config.add_cleanup(held.close)
        held.enter_context(claimed(out, RESULTS))


def pytest_addoption(parser: pytest.Parser) -> None:
    add_options(parser)


@pytest.hookimpl(trylast=True)  # A conftest's own hook may add to sys.path.
def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(_Collection(config), "kernelproof-collection")
    config.pluginmanager.register(_Reports(config), "kernelproof-hooks")
    if _is_worker(config):
        return
    if has_typed_option(config):
        _begin(config)
        # xdist's controller needs neither the target nor the models.
        if not config.getoption("tx", None) or _only_lists(config):
            with _exit_on_error():
                suite_run(config)
    else:
        with _exit_on_error():  # PYTEST_ADDOPTS may have cost us the file that selects the suite.
            require_intended_ini(config)


@pytest.fixture(scope="session")
def kernelproof_suite(pytestconfig: pytest.Config) -> SuiteRun:
    if not _is_worker(pytestconfig):
        _begin(pytestconfig)
    return suite_run(pytestconfig)


class _Collection:
    """Begins the run once a test of the suite is known to be selected, or the suite cannot be listed."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._error: SetupError | None = None
        self._is_scheduled = False

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if "kernelproof_operator" in metafunc.fixturenames:
            try:
                ops = [] if self._error else suite_run(self._config).ops
            except Exception as error:
                ops, self._error = [], as_setup_error(error)
            metafunc.parametrize("kernelproof_operator", ops)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if _is_worker(self._config):
            self._config.workeroutput[_ERROR] = str(self._error or "")  # type: ignore[attr-defined]
        elif self._error is not None or any(map(_is_of_suite, session.items)):
            _begin(self._config, self._error)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        try:
            brief(node, settings_of(self._config, jobs=1))  # Its workers are the jobs.
        except SetupError as error:
            brief(node, error)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        if not self._is_scheduled and (session := self._config.pluginmanager.getplugin("dsession")):
            keep_operators_whole(session.sched, ids)
        self._is_scheduled = True

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if text := getattr(node, "workeroutput", {}).get(_ERROR):
            _begin(self._config, SetupError(text)).add(SetupError(text))


class _Reports:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._suite_tests: set[str] = set()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if _is_of_suite(item):
            setattr(report, OF_SUITE, True)
            if call.excinfo is not None and call.excinfo.errisinstance(pytest.xfail.Exception):
                setattr(report, _LEFT_OUT, True)
        if SUITE_RUN in self._config.stash and (findings := self._config.stash[SUITE_RUN].take_findings()):
            setattr(report, FINDINGS, pickle.dumps(findings))
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if _is_worker(self._config):
            return
        if hasattr(report, OF_SUITE):
            self._suite_tests.add(report.nodeid)
            _begin(self._config).was_selected = True
        xfail_reason = getattr(report, "wasxfail", None)
        if findings := vars(report).pop(FINDINGS, None):  # pytest keeps every report until it ends.
            _begin(self._config).add(pickle.loads(findings), getattr(report, "worker_id", ""), xfail_reason)
        # xdist writes the report of a crashed worker itself, so that one bears no mark.
        elif report.nodeid in self._suite_tests and (
            report.failed or (xfail_reason is not None and not hasattr(report, _LEFT_OUT))
        ):
            _begin(self._config).unfinished_tests.append(report.nodeid)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        last = self._config.stash[SUITE_RUN].close() if SUITE_RUN in self._config.stash else None
        if _VERDICT in self._config.stash and not _only_lists(self._config):
            if last is not None:
                self._config.stash[_VERDICT].add(last)
            self._config.stash[_VERDICT].finish(session)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if _VERDICT in self._config.stash and (text := self._config.stash[_VERDICT].closing_text()):
            terminalreporter.section("kernelproof")
            terminalreporter.write_line(text)
