"""The pytest plugin. It adds options, and does no more unless kernelproof's own suite is run."""

from __future__ import annotations

import contextlib
import tempfile
import uuid
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from .core.errors import SetupError, as_setup_error
from .core.out_folder import RESULTS, claimed, joined
from .core.printable import printable
from .pytest_options import add_options, has_typed_option, require_intended_ini, settings_of, value_of

if TYPE_CHECKING:
    from .pytest_session import SuiteRun

SUITE_RUN: pytest.StashKey[SuiteRun] = pytest.StashKey()
_BEGUN: pytest.StashKey[SuiteRun] = pytest.StashKey()
"""The same run, once it holds its folder and owes a verdict. Collecting the suite does not go so far."""
FINDINGS = "kernelproof_findings"
"""The attribute that carries findings on a test report, and so from an xdist worker to the controller."""
OF_SUITE = "kernelproof_test"
"""The attribute that marks the reports of the suite's tests."""
_LEFT_OUT = "kernelproof_left_out"
"""The attribute that marks a test which `xfail(run=False)` or `pytest.xfail()` kept from its check."""
_NOTICE = "kernelproof_notice"
"""Names the file by which xdist's workers tell the controller, which collects nothing, to begin the run."""
_LISTING_OPTIONS = ("collectonly", "help", "markers", "showfixtures", "setuponly", "setupplan")


def suite_run(config: pytest.Config) -> SuiteRun:
    if SUITE_RUN not in config.stash:
        from .pytest_session import SuiteRun

        config.stash[SUITE_RUN] = SuiteRun(settings_of(config))
    return config.stash[SUITE_RUN]


def _begin(config: pytest.Config, earlier_error: SetupError | None = None) -> SuiteRun:
    """The folder is claimed first, so that no error leaves an earlier verdict there."""
    if _BEGUN not in config.stash:
        with _exit_on_error():
            _claim_out(config)
            if not _is_worker(config):
                require_intended_ini(config)
            if earlier_error is not None:
                raise earlier_error
            config.stash[_BEGUN] = suite_run(config)
    return config.stash[_BEGUN]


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
        held.enter_context(joined(out) if _is_worker(config) else claimed(out, RESULTS))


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
    else:
        with _exit_on_error():  # PYTEST_ADDOPTS may have cost us the file that selects the suite.
            require_intended_ini(config)


@pytest.fixture(scope="session")
def kernelproof_suite(pytestconfig: pytest.Config) -> SuiteRun:
    return _begin(pytestconfig)


class _Collection:
    """Begins the run once a test of the suite is known to be selected, or the suite cannot be listed."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._error: SetupError | None = None
        self._notices: list[Path] = []

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if "kernelproof_operator" in metafunc.fixturenames:
            try:
                ops = [] if self._error else suite_run(self._config).scope.ops
            except Exception as error:
                ops, self._error = [], as_setup_error(error)
            metafunc.parametrize("kernelproof_operator", ops)

    @pytest.hookimpl(tryfirst=True)  # Before xdist's worker reports what it has collected.
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if self._error is None and not any(map(_is_of_suite, session.items)):
            return
        if _is_worker(self._config):
            notice = Path(self._config.workerinput[_NOTICE])  # type: ignore[attr-defined]
            with contextlib.suppress(OSError):  # Then the run begins with the first report.
                notice.write_text(str(self._error or ""), errors="backslashreplace")
        else:
            _begin(self._config, self._error)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        self._notices.append(Path(tempfile.gettempdir(), f"kernelproof-{uuid.uuid4().hex}"))
        node.workerinput[_NOTICE] = str(self._notices[-1])

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, node: Any) -> None:
        notice = Path(node.workerinput[_NOTICE])
        if notice.exists():
            error = SetupError(text) if (text := notice.read_text()) else None
            run = _begin(self._config, error)
            run.error = run.error or error

    def pytest_unconfigure(self) -> None:
        for notice in self._notices:
            notice.unlink(missing_ok=True)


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
        if _BEGUN in self._config.stash and (findings := self._config.stash[_BEGUN].take_findings()):
            setattr(report, FINDINGS, findings)
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if _is_worker(self._config):
            return
        if hasattr(report, OF_SUITE):
            self._suite_tests.add(report.nodeid)
            _begin(self._config).was_selected = True
        xfail_reason = getattr(report, "wasxfail", None)
        if hasattr(report, FINDINGS):
            _begin(self._config).add_findings(getattr(report, FINDINGS), xfail_reason)
        # xdist writes the report of a crashed worker itself, so that one bears no mark.
        elif report.nodeid in self._suite_tests and (
            report.failed or (xfail_reason is not None and not hasattr(report, _LEFT_OUT))
        ):
            _begin(self._config).unfinished_tests.append(report.nodeid)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if _BEGUN in self._config.stash and not _only_lists(self._config):
            self._config.stash[_BEGUN].finish(session)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if _BEGUN in self._config.stash and (text := self._config.stash[_BEGUN].closing_text()):
            terminalreporter.section("kernelproof")
            terminalreporter.write_line(text)
