"""What an exception from a kernel means."""

import traceback
from pathlib import Path

from ...core.errors import BuildError, SetupError
from ...core.outcomes import Misbehaviour, NotRun, Outcome
from ...devices.errors import CannotRunOnHost, CompileError, DeviceUnavailable
from ...devices.host import KernelFault
from ..rules import WrongOutput
from .failure import CheckFailed
from .memory import GuardedMemory

_CUDA_FAULTS = {
    "ILLEGALADDRESS": "memory fault",
    "MISALIGNEDADDRESS": "misaligned access",
    "ASSERT": "assertion failed",
}


def explain(error: Exception, memory: GuardedMemory) -> Outcome:
    """Raises what is the set-up's fault."""
    if isinstance(error, SetupError):
        raise error
    if isinstance(error, CompileError | DeviceUnavailable):
        raise (BuildError if isinstance(error, CompileError) else SetupError)(str(error)) from error
    if isinstance(error, CheckFailed):
        return error.outcome
    if isinstance(error, WrongOutput):
        return Misbehaviour(error.symptom, str(error))
    if isinstance(error, CannotRunOnHost):
        return NotRun(str(error))
    if isinstance(error, KernelFault):
        place = memory.describe(error.address) if error.address else ""
        # A pointer far from every buffer may already have written over the process's own memory.
        wild = not place and error.symptom == "memory fault"
        return Misbehaviour(error.symptom, f"{error}: {place}" if place else str(error), fatal=wild)
    if isinstance(error, MemoryError):
        return Misbehaviour("exhausted memory", f"MemoryError: {error}", fatal=True)
    name = type(error).__name__  # CuPy may not be installed.
    if name in ("CUDARuntimeError", "CUDADriverError"):
        code = str(error).partition(":")[0].replace("_", "").upper()
        symptoms = [symptom for ending, symptom in _CUDA_FAULTS.items() if code.endswith(ending)]
        return Misbehaviour(symptoms[0] if symptoms else "CUDA error", str(error), fatal=True)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return Misbehaviour(f"stray {name}", f"{name}: {error} ({Path(frame.filename).name}:{frame.lineno})")
