"""`kernelproof export`."""

from pathlib import Path

from ..core.case_files import place, require_room
from ..core.out_folder import staging
from ..core.printable import printable
from ..core.text import some_of
from ..generate.export import export_cases
from ..operators.families import FIRST_SEVEN
from ..run.scope import chosen_without_target
from ..run.settings import Settings


def export(folder: Path, settings: Settings, count: int) -> int:
    ops = chosen_without_target(settings, FIRST_SEVEN)
    with staging(folder) as stage:
        counts = {op: export_cases(stage, op, settings.seed, count) for op in ops}
        names = sorted(case.name for case in stage.iterdir())
        for name in names:
            require_room(folder / name)
        for name in names:
            place(stage / name, folder / name)
    for written in dict.fromkeys(counts.values()):
        listed = some_of([op for op in counts if counts[op] == written])
        print(printable(f"wrote {written:,} cases of each of {listed} to {folder}"))
    return int(0 in counts.values())
