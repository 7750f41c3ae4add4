"""`--device`. The GPU is tried in a worker, so that CUDA never starts in the process that forks."""

import contextlib

from ..core.errors import SetupError
from ..kernels import DeviceUnavailable, open_device
from .workers.worker import Worker, WorkerDied


class _Probe:
    def obstacle(self) -> str:
        try:
            open_device("cuda")
        except DeviceUnavailable as error:
            if isinstance(error.__cause__, OSError):
                # There may well be a GPU, so `auto` must not settle for the host.
                raise SetupError(str(error)) from error
            return str(error)
        return ""


def gpu_obstacle() -> str:
    """Why the `cuda` device cannot be used; empty if it can."""
    with contextlib.closing(Worker(_Probe)) as worker:
        try:
            return str(worker.call("obstacle", seconds=120))
        except WorkerDied as death:
            return f"starting CUDA ended in a {death.symptom} ({death}): check the driver with nvidia-smi"


def choose_device(wanted: str) -> tuple[str, str]:
    """The device, and why."""
    if wanted == "host":
        return "host", "asked for with --device"
    obstacle = gpu_obstacle()
    if obstacle and wanted == "cuda":
        raise SetupError(f"--device cuda: {obstacle}")
    if obstacle:
        return "host", f"no GPU can be used ({obstacle})"
    return "cuda", "a GPU is present" if wanted == "auto" else "asked for with --device"
