"""`kernelproof check`: pytest on the installed suite, shielded from the user's own pytest set-up."""

import os
import sys
from pathlib import Path
from unittest import mock

import pytest

from .. import plugin, suite
from ..core.text import printable
from ..pytest_session import SuiteRun
from ..report.terminal import closing_text, failure_text
from ..run.progress import Progress
from ..run.settings import Settings


class _Front:
    def __init__(self, run: SuiteRun) -> None:
        self._run = run
        self.errors: list[str] = []
        """Tests that broke, as against those that found a fault."""

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        config.stash[plugin.SUITE_RUN] = self._run

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed and not hasattr(report, plugin.FINDINGS):
            self.errors.append(str(report.longrepr))
            pytest.exit("kernelproof itself failed", returncode=pytest.ExitCode.INTERNAL_ERROR)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.errors.append(str(report.longrepr))


def check(settings: Settings) -> int:
    run = SuiteRun(settings, Progress(sys.stdout))
    front, folder = _Front(run), str(Path(suite.__file__).parent)
    arguments = [folder, "-c", os.devnull, "--rootdir", folder, "--noconftest", "--import-mode=importlib"]
    arguments += ["--assert=plain", "--capture=no", "-pno:terminal", "-pno:cacheprovider", "-pno:logging"]
    alone = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "", "PYTEST_PLUGINS": ""}
    with mock.patch.dict(os.environ, alone):
        status = pytest.main(arguments, plugins=[plugin, front])
    if run.error is not None:
        raise run.error
    if front.errors:
        raise RuntimeError("kernelproof itself failed:\n" + "\n".join(front.errors))
    if run.results is not None:
        for section in run.results.sections:
            if section.failed:
                print(f"\n{failure_text(section)}")
        print(f"\n{closing_text(run.results)}")
        print(printable(f"report: {settings.out}/index.html"))
    if status == pytest.ExitCode.INTERRUPTED:
        raise KeyboardInterrupt
    return int(status != pytest.ExitCode.OK)
