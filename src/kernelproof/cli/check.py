"""`kernelproof check`."""

import contextlib
import sys
import time

from ..core.results import Section
from ..report.files import write_results
from ..report.terminal import header_news, header_text, outcome_text
from ..run.conclusion import conclude
from ..run.lanes import run_steps
from ..run.parts.identity import identity_of
from ..run.parts.part import RunPart
from ..run.progress import Progress
from ..run.runner import Runner
from ..run.scope import Scope
from ..run.settings import Settings


def check(settings: Settings) -> int:
    assert settings.out is not None
    started, scope, complete = time.monotonic(), Scope.of(settings), False
    sections: list[Section] = []
    identity = {}
    runner = Runner(scope, Progress(sys.stdout))
    header = header_text(runner.info)
    with contextlib.closing(runner), contextlib.suppress(KeyboardInterrupt):
        runner.progress.line(header)
        if settings.shard:
            identity = identity_of(runner)
            runner.progress.line(f"{settings.shard}: {len(scope.ops):,} of {len(scope.all_ops):,} operators")
        runner.progress.line("")
        run_steps(runner, sections)
        complete = True
    seconds = time.monotonic() - started
    results = conclude(scope.outline, runner.info, sections, complete, seconds, settings.shard)
    write_results(results, settings.out, RunPart(identity, scope.outline, runner.info, sections))
    print(header_news(header, runner.info) + outcome_text(results, settings.out))
    if not complete:
        raise KeyboardInterrupt
    return int(results.verdict != "passed")
