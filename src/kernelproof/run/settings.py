"""What a run is asked to do."""

import os
import shlex
from dataclasses import dataclass, field
from pathlib import Path

from ..core.search_path import python_path_for
from ..core.shard import Shard
from ..targets.spec import TargetSpec

DEVICES = ("auto", "cuda", "host")
PROFILE_NAMES = ("quick", "ci", "deep")
CHECK_NAMES = ("agreement", "capture", "rejection", "compile")
BUILTIN = TargetSpec("builtin")


def default_jobs() -> int:
    """Each job has three processes and, on a GPU, a CUDA context, so more than 8 has to be asked for."""
    return min(8, len(os.sched_getaffinity(0)))


def replay_start(folder: Path) -> str:
    return shlex.join(["kernelproof", "replay", "./" * str(folder).startswith("-") + str(folder)])


@dataclass(frozen=True)
class Settings:
    target: TargetSpec = BUILTIN
    device: str = "auto"
    ops: tuple[str, ...] = ()
    """Operators, families or `all`. Empty for those that the target gets by default."""
    checks: tuple[str, ...] = ()
    """Empty for all."""
    plugins: tuple[str, ...] = ()
    profile: str = "ci"
    seed: int = 0
    jobs: int = field(default_factory=default_jobs)
    known: Path | None = None
    write_known: Path | None = None
    strict: bool = False
    sanitize: bool = False
    constants: bool = False
    min_passed: float = 0
    """The percentage of each operator's valid cases that has to pass."""
    timeout: float = 10.0
    out: Path | None = None
    models: tuple[Path, ...] = ()
    shard: Shard | None = None
    base: TargetSpec | None = None
    """The gate's: every trial is put to it as well."""

    def device_for(self, spec: TargetSpec, chosen: str) -> str:
        """`chosen` is what `auto` has come to. Some targets make their own choice."""
        return chosen if spec.needs_device_choice else self.device

    def command(self, device: str, folder: str, op: str) -> str:
        """Reproduces a failure: from its saved folder, or without one from the seed."""
        if self.out is not None and folder:
            start, words = replay_start(self.out / folder), []
        else:
            start = "kernelproof check"
            words = [*map(str, self.models), "--op", op, "--profile", self.profile, "--seed", str(self.seed)]
        if self.target != BUILTIN:
            words += ["--target", str(self.target)]
        words += [word for module in self.plugins for word in ("--plugin", module)]
        if device != "auto":
            words += ["--device", device]
        words += (
            ["--strict"] * self.strict + ["--sanitize"] * self.sanitize + ["--constants"] * self.constants
        )
        modules = list(self.plugins)
        if self.target.kind in ("python", "backend"):
            modules.append(self.target.argument.partition(":")[0])
        folders = python_path_for(modules)
        return f"PYTHONPATH={shlex.quote(folders)} " * bool(folders) + " ".join(
            [start, *map(shlex.quote, words)]
        )
