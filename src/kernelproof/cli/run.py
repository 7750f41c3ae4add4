"""`kernelproof run`."""

import contextlib
import os
import resource
import signal
import subprocess
import sys

from ..core.errors import SetupError
from ..core.printable import printable
from ..devices.errors import DeviceUnavailable
from ..devices.host.driver import stand_in_environment
from ..devices.host.reports import Listener

_PASSED_ON = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


def run(command: list[str], sanitize: bool) -> int:
    if not command:
        raise SetupError("name the program to run: kernelproof run [--sanitize] -- PROGRAM [ARGUMENT...]")
    try:
        stand_in, obstacle = stand_in_environment(), ""
    except DeviceUnavailable as error:  # A program from `kernelproof cxx` needs no compiler.
        stand_in, obstacle = {}, str(error)
    with contextlib.closing(Listener(sanitize)) as listener:
        status = _status_of(command, listener.environment | stand_in)
        if unsupported := dict.fromkeys(report.message for report in listener.take("unsupported")):
            _say(f"the host device does not support {', '.join(unsupported)}")
        for limit in dict.fromkeys(report.message for report in listener.take("unseen")):
            _say(f"note: {limit}")
        faults, not_run, unchecked = (
            listener.take("fault"),
            listener.take("not run"),
            listener.take("unchecked"),
        )
        has_started, has_launched = listener.has_heard("start"), listener.has_heard("kernel")
    if faults:
        more = f" (and {len(faults) - 1} more)" if len(faults) > 1 else ""
        _say(f"FAILED with {faults[0].symptom}: {faults[0].message}{more}")
        return 1
    if not_run:
        raise SetupError(f"not run: {not_run[0].message}")
    if unchecked:
        raise SetupError(f"not checked: {unchecked[0].message}")
    if obstacle and not has_started:
        raise SetupError(
            f"nothing was checked, since the stand-in for CUDA's driver cannot be built: {obstacle}"
        )
    if not has_launched:
        why = "" if has_started else ": no program used CUDA's driver or was built by `kernelproof cxx`"
        _say(f"no kernel ran on the host device, so none was checked{why}")
    if status < 0:
        _die_of(-status)
    return status if status >= 0 else 128 - status


def _status_of(command: list[str], environment: dict[str, str]) -> int:
    try:
        process = subprocess.Popen(command, env=environment, close_fds=False)
    except OSError as error:
        hint = f": write ./{command[0]}" if "/" not in command[0] and os.access(command[0], os.X_OK) else ""
        raise SetupError(f"cannot start {command[0]} ({error.strerror}){hint}") from error
    previous = {how: signal.signal(how, lambda number, _: process.send_signal(number)) for how in _PASSED_ON}
    try:
        return process.wait()
    finally:
        for how, handler in previous.items():
            signal.signal(how, handler)


def _say(message: str) -> None:
    print(printable(f"kernelproof: {message}"), file=sys.stderr, flush=True)


def _die_of(number: int) -> None:
    """So that the caller sees what it would have seen of the program."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if number != signal.SIGKILL:
        signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
