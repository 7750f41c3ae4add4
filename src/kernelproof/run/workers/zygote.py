"""The parent of a worker: imports once, then forks a fresh worker whenever the last one is gone.

It never starts CUDA or a thread, so forking is safe. When its own parent goes away, however that
happens, it takes the worker and the worker's children with it.
"""

import contextlib
import faulthandler
import gc
import importlib
import json
import os
import resource
import signal
import socket
import struct
import sys
import traceback
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NoReturn

from ...core import search_path, watchdog
from ...core.errors import SetupError, as_setup_error

NUMBER = struct.Struct("i")


def serve(connection: Connection) -> None:
    """Make the service that the first message describes, then call its methods."""
    watchdog.listeners.append(lambda paused: connection.send(("clock", paused)))
    watchdog.extenders.append(lambda seconds: connection.send(("longer", seconds)))
    service = None
    while True:
        call, args = connection.recv()
        try:
            if service is None:
                service, result = call(*args), None
            else:
                result = getattr(service, call)(*args)
            connection.send(("result", result))
        except (SetupError, OSError) as error:  # What a target raises has become an outcome by now.
            connection.send(("setup", as_setup_error(error)))
        except Exception:
            connection.send(("exception", traceback.format_exc()))


def become_worker(descriptor: int) -> NoReturn:
    status = 1
    try:
        os.setpgid(0, 0)
        os.set_inheritable(descriptor, False)
        # If memory runs out, the kernel should pick a worker and not the run.
        with contextlib.suppress(OSError):
            Path("/proc/self/oom_score_adj").write_text("1000")
        serve(Connection(descriptor))
    except EOFError:
        status = 0
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status)


def main(control: socket.socket, users_folders: list[str], modules: list[str]) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    faulthandler.disable()  # Its Python traceback would bury what a sanitizer or the target printed.
    control.set_inheritable(False)
    search_path.inherit(users_folders)
    for module in modules:
        importlib.import_module(module)
    gc.freeze()  # So that a worker's collections neither visit nor copy what was imported.
    sys.dont_write_bytecode = True  # From here on, what is imported lies in the user's folders.
    with contextlib.suppress(ConnectionError):
        _fork_on_demand(control)


def _fork_on_demand(control: socket.socket) -> None:
    while descriptors := socket.recv_fds(control, 1, 1)[1]:
        pid = os.fork()
        if pid == 0:
            control.close()
            become_worker(descriptors[0])
        os.close(descriptors[0])
        with contextlib.suppress(OSError):
            os.setpgid(pid, pid)
        try:
            control.sendall(NUMBER.pack(pid))
            control.recv(1)
        finally:
            os.killpg(pid, signal.SIGKILL)
        control.sendall(NUMBER.pack(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])))


if __name__ == "__main__":
    main(socket.socket(fileno=int(sys.argv[1])), json.loads(sys.argv[2]), sys.argv[3:])
