"""Kernel sets as targets."""

from contextlib import suppress

from ...core.case import Call
from ...core.errors import BuildError, SetupError
from ...core.outcomes import CaptureScript, NotRun, Outcome
from ...devices.errors import CannotRunOnHost, CompileError, DeviceUnavailable
from ..base import Target, TargetInfo
from ..kernel_set import KernelSet
from .capture_rules import CaptureRules
from .device import GuardedDevice
from .rejection import try_to_refuse
from .replay import ReplayTest
from .running import run_twice

_HOST_SCOPE = (
    "No GPU ran: the host device compiles the CUDA source for the CPU. It shows indexing and arithmetic, "
    "and not a GPU's compiler, rounding or speed. Most races show only under --sanitize."
)


class DeviceCodeTarget(Target):
    """CUDA source that launch rules run, in place of host code."""

    is_guarded = True
    house_rules = False
    scope = "Only device code was judged: launch rules stood in for host code."

    def __init__(self, kernels: KernelSet) -> None:
        self._guarded = GuardedDevice(kernels)

    def info(self) -> TargetInfo:
        device = self._guarded.device
        versions = {"cupy": device.cupy.__version__} if device.name == "cuda" else {}
        scope = f"{self.scope} {_HOST_SCOPE * (device.name == 'host')}".strip()
        return TargetInfo(device.name, device.describe(), versions, scope)

    def run(self, call: Call) -> Outcome:
        return self._guarded.attempt(lambda: run_twice(self._guarded, call, self.house_rules))

    def reject(self, call: Call) -> Outcome:
        return NotRun("rejection lies in host code, and launch rules stand in for that")

    def capture(self, script: CaptureScript) -> Outcome:
        return self._guarded.attempt(ReplayTest(self._guarded, script).run)

    def build(self, op: str, part: int, parts: int) -> None:
        """The host builds a program at a time. NVRTC builds an entry at a time, so only those that run."""
        device = self._guarded.device
        programs = self._guarded.kernels.programs(op)
        try:
            for program in programs[part::parts] if device.name == "host" else programs[part::parts][:1]:
                with suppress(CannotRunOnHost):  # Each case that needs it says so.
                    device.function(program, program.entries[0])
        except CompileError as error:
            raise BuildError(str(error)) from error
        except DeviceUnavailable as error:
            raise SetupError(str(error)) from error


class CrateTarget(DeviceCodeTarget):
    """The upstream crate, whose own host code decides what is captured."""

    scope = "Only device code was judged: the Rust host code did not run, and launch rules stood in for it."

    def reject(self, call: Call) -> Outcome:
        return NotRun("rejection lies in the Rust host code, which does not run")

    def capture(self, script: CaptureScript) -> Outcome:
        return NotRun("capture policy lies in the Rust host code, which does not run")


class PackageTarget(DeviceCodeTarget):
    """A kernels package, which the whole launch contract binds."""

    house_rules = True
    scope = ""

    def reject(self, call: Call) -> Outcome:
        return self._guarded.attempt(lambda: try_to_refuse(self._guarded, call))

    def capture(self, script: CaptureScript) -> Outcome:
        return self._guarded.attempt(CaptureRules(self._guarded, script).run)
