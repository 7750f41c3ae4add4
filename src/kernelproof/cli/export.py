"""`kernelproof export`."""

from dataclasses import replace
from pathlib import Path

from ..core.files import prepare_folder
from ..core.text import printable
from ..generate.export import export_cases
from ..run.scope import Scope
from ..run.settings import Settings
from ..targets.spec import TargetSpec


def export(folder: Path, settings: Settings, count: int) -> int:
    # The cases are for a runner that cannot say which operators it has, as a process cannot.
    scope = Scope.of(replace(settings, target=TargetSpec("exec")))
    prepare_folder(folder)
    counts = {op: export_cases(folder, op, settings.seed, count) for op in scope.ops}
    for written in dict.fromkeys(counts.values()):
        names = ", ".join(op for op in counts if counts[op] == written)
        print(printable(f"wrote {written:,} cases of each of {names} to {folder}"))
    return int(0 in counts.values())
