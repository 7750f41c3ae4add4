"""`kernelproof gate`."""

import sys

from ..core.printable import one_line
from ..gate.comparison import compare
from ..report.files import write_gate
from ..report.terminal import gate_closing_text
from ..run.progress import Progress
from ..run.settings import Settings


def gate(settings: Settings, base: str) -> int:
    assert settings.out is not None
    found, accepted = compare(settings, base, Progress(sys.stdout))
    write_gate(found, settings.out)
    print(gate_closing_text(found, accepted))
    print(one_line(f"report: {settings.out}/index.html"))
    return int(found.verdict != "passed")
