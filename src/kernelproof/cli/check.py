"""`kernelproof check`."""

import contextlib
import sys
import time

from ..core.printable import one_line
from ..report.fault_text import failures_text
from ..report.files import write_results
from ..report.terminal import closing_text, header_text
from ..run.conclusion import conclude
from ..run.progress import Progress
from ..run.runner import Runner
from ..run.scope import Scope
from ..run.settings import Settings


def check(settings: Settings) -> int:
    assert settings.out is not None
    started, scope, sections, complete = time.monotonic(), Scope.of(settings), [], False
    with (
        contextlib.closing(Runner(scope, Progress(sys.stdout))) as runner,
        contextlib.suppress(KeyboardInterrupt),
    ):
        runner.progress.line(header_text(runner.info) + "\n")
        for step in scope.steps:
            sections.append(runner.section(*step))
        complete = True
    sections += filter(None, [runner.unfinished])
    results = conclude(scope, runner.info, sections, complete, time.monotonic() - started)
    write_results(results, settings.out)
    if failures := failures_text(results.sections):
        print(f"\n{failures}")
    print(f"\n{closing_text(results)}")
    print(one_line(f"report: {settings.out}/index.html"))
    if not complete:
        raise KeyboardInterrupt
    return int(results.verdict != "passed")
