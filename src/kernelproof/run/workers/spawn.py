"""Starts a zygote: as a copy of this process where that is safe, since the imports take seconds."""

import gc
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import traceback
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

import psutil

from ...core.search_path import search_path
from . import zygote

_DEFAULT_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "PYTHONUNBUFFERED": "1",
    # Otherwise onnxruntime reports each of our thousands of sessions, from a thread that it starts on import.
    "ORT_DISABLE_TELEMETRY": "1",
}


def start_zygote(
    control: socket.socket, log: int, modules: list[str], prefix: Sequence[str], env: Mapping[str, str]
) -> psutil.Process:
    """It prints to the descriptor `log`. `prefix` goes before its command, and `env` into its environment."""
    environment = {**_DEFAULT_ENVIRONMENT, **os.environ, **env}
    is_for_loader = any(name.startswith("LD_") for name in env)
    # CUDA starts threads too, so a process with only one has not started it.
    if not prefix and not is_for_loader and psutil.Process().num_threads() == 1:
        if pid := os.fork():
            return psutil.Process(pid)
        _become_zygote(control, log, modules, environment)
    arguments = [str(control.fileno()), json.dumps(search_path()), *modules]
    # -P keeps the working folder, which is the user's, from shadowing our imports.
    return psutil.Popen(
        [*prefix, sys.executable, "-P", "-m", zygote.__name__, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
        env=environment,
        pass_fds=[control.fileno()],
        start_new_session=True,
    )


def _become_zygote(control: socket.socket, log: int, modules: list[str], env: Mapping[str, str]) -> NoReturn:
    """Shed what a new process would not have."""
    try:
        os.setsid()
        gc.freeze()  # The parent's garbage includes files and folders that are not ours to clean up.
        os.dup2(log, 1)
        os.dup2(log, 2)
        # The parent's sockets must close when it dies. Their numbers stay taken, as objects still hold them.
        null = os.open(os.devnull, os.O_RDWR)
        inherited = {int(path.name) for path in Path("/proc/self/fd").iterdir()}
        for descriptor in inherited - {1, 2, null, control.fileno()}:
            os.dup2(null, descriptor, inheritable=descriptor == 0)
        sys.stdout = sys.stderr = open(2, "w", 1, errors="backslashreplace", closefd=False)  # noqa: SIM115
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        warnings.resetwarnings()
        os.environ.update(env)
        tempfile.tempdir = None
        zygote.main(control, search_path(), modules)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)
