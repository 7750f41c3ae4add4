"""`kernelproof bench`."""

import sys

from rich.console import Console
from rich.text import Text

from ..bench import report
from ..bench.contenders import open_gpu
from ..bench.measure import measure
from ..bench.results import Part
from ..run.progress import Progress
from ..run.scope import Scope

_TABLE_WIDTH = 160


def bench(scope: Scope, against: list[str], sweep: bool, models: bool = False) -> int:
    """Returns 1 if the target failed a workload, or ran none."""
    settings, device = scope.settings, open_gpu()
    assert settings.out is not None
    asked: dict[Part, bool] = {"models": models, "sweep": sweep}
    parts = [part for part, wanted in asked.items() if wanted]
    results = measure(settings.target, device, against, scope.ops, parts, settings.seed, Progress(sys.stdout))
    report.write(results, settings.out)
    console = Console(highlight=False, width=None if sys.stdout.isatty() else _TABLE_WIDTH)
    report.show(results, console)
    console.print(Text(f"Wrote {settings.out / 'bench.json'} and {settings.out / 'bench.html'}"))
    statuses = {row.target.status for row in results.rows}
    return int("failed" in statuses or "timed" not in statuses)
