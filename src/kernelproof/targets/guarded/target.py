"""Kernel sets as targets."""

from contextlib import suppress

from ...core.case import Call
from ...core.errors import BuildError, SetupError
from ...core.outcomes import CaptureScript, NotRun, Outcome
from ..base import Target, TargetInfo
from ..kernel_sets import KernelSet
from .capturing import CaptureCheck
from .device import GuardedDevice
from .rejection import try_to_refuse
from .running import run_twice


class DeviceCodeTarget(Target):
    """CUDA source that we launch in place of its own host code."""

    house_rules = False
    scope = "Only device code was judged: the Rust host code did not run, and launch rules stood in for it."

    def __init__(self, kernels: KernelSet) -> None:
        self._guarded = GuardedDevice(kernels)

    def info(self) -> TargetInfo:
        device = self._guarded.device
        versions = {"cupy": device.cupy.__version__} if device.name == "cuda" else {}
        return TargetInfo(device.name, device.describe(), versions, self.scope)

    def run(self, call: Call) -> Outcome:
        return self._guarded.attempt(lambda: run_twice(self._guarded, call, self.house_rules))

    def reject(self, call: Call) -> Outcome:
        return NotRun("rejection lies in the Rust host code, which does not run")

    def capture(self, script: CaptureScript) -> Outcome:
        return NotRun("capture policy lies in the Rust host code, which does not run")

    def build(self, op: str, part: int, parts: int) -> None:
        """The host builds a program at a time. NVRTC builds an entry at a time, so only those that run."""
        package, device = self._guarded.package, self._guarded.device
        programs = self._guarded.kernels.programs(op)
        try:
            for program in programs[part::parts] if device.name == "host" else programs[part::parts][:1]:
                with suppress(package.CannotRunOnHost):  # Each case that needs it says so.
                    device.function(program, program.entries[0])
        except package.CompileError as error:
            raise BuildError(str(error)) from error
        except package.DeviceUnavailable as error:
            raise SetupError(str(error)) from error


class PackageTarget(DeviceCodeTarget):
    """A kernels package, which the whole launch contract binds."""

    house_rules = True
    scope = ""

    def reject(self, call: Call) -> Outcome:
        return self._guarded.attempt(lambda: try_to_refuse(self._guarded, call))

    def capture(self, script: CaptureScript) -> Outcome:
        return self._guarded.attempt(CaptureCheck(self._guarded, script).run)
