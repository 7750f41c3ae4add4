"""`kernelproof export`."""

from pathlib import Path

from ..core.files import prepare_folder
from ..core.text import printable
from ..generate.export import export_cases
from ..operators.families import FIRST_SEVEN
from ..run.scope import chosen_without_target
from ..run.settings import Settings


def export(folder: Path, settings: Settings, count: int) -> int:
    ops = chosen_without_target(settings, FIRST_SEVEN)
    prepare_folder(folder)
    counts = {op: export_cases(folder, op, settings.seed, count) for op in ops}
    for written in dict.fromkeys(counts.values()):
        names = ", ".join(op for op in counts if counts[op] == written)
        print(printable(f"wrote {written:,} cases of each of {names} to {folder}"))
    return int(0 in counts.values())
