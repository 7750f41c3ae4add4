"""The crate's entry points, launched by its launch rules."""

import math
from functools import cache, partial
from pathlib import Path

from ...core.errors import SetupError
from ...devices import Program
from ...devices.plan import KernelLaunch, LaunchPlan, TensorSpec
from ...rules import Decline
from ..rules import NodeCall, Rule, RuleKernels
from .crate import STEMS, CrateFile, kernels_folder, load_file, present_stems
from .launch import POINTER


class UpstreamKernels(RuleKernels):
    """A file is read when its operator is first wanted, so one operator can be checked without the rest."""

    def __init__(self, folder: Path, device_name: str) -> None:
        found = kernels_folder(folder)

        @cache
        def load(stem: str) -> tuple[Program, Rule]:
            file = load_file(found, stem)
            return file.program, partial(_plan, file)

        present = present_stems(found)
        super().__init__(
            {op: partial(load, stem) for op, stem in STEMS.items() if stem in present}, device_name
        )


def _plan(file: CrateFile, call: NodeCall) -> LaunchPlan:
    try:
        launch = file.plan(call)
    except Decline as reason:
        raise Decline(f"the crate declines: {reason}") from None
    outputs = [TensorSpec(tuple(launch.shape), launch.dtype)]
    if not math.prod(launch.shape):
        return LaunchPlan(outputs, [])
    types = file.entries.get(launch.entry)
    if types is None or len(types) != len(launch.arguments):
        raise SetupError(
            f"{file.rules_path}: plan gives {launch.entry} {len(launch.arguments)} arguments, "
            f"but ENTRIES lists {'no such entry' if types is None else len(types)}"
        )
    pairs = zip(types, launch.arguments, strict=True)
    arguments = tuple(value if kind is POINTER else kind(value) for kind, value in pairs)
    return LaunchPlan(
        outputs,
        [KernelLaunch(file.program, launch.entry, launch.grid, launch.block, arguments, launch.shared_bytes)],
    )
