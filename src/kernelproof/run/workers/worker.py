"""An object in another process, whose death costs one call."""

import contextlib
import math
import os
import select
import socket
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from typing import Any

import psutil

from ...core.errors import SetupError
from ...core.text import describe_exit
from ...core.user_code import NAMED_PLUGINS
from .log import Log
from .spawn import start_zygote
from .zygote import NUMBER

START_SECONDS = 300.0
_BUSIEST = 10
"""The most processes that are taken to share a core."""
_POLL_SECONDS = 0.2
"""Measuring a worker's memory reads an entry for every process on the machine."""


class WorkerDied(Exception):
    def __init__(self, symptom: str, detail: str) -> None:
        super().__init__(detail)
        self.symptom = symptom


class RemoteError(Exception):
    """The service raised. The message is its traceback."""


@dataclass(frozen=True)
class Limits:
    """Of one call."""

    seconds: float = math.inf
    memory: float = math.inf
    when_late: Callable[[], None] | None = None
    """If given, it is called when the time is up, and the call then has as long again."""


def _made(plugins: list[str], factory: Callable[..., object], args: Sequence[object]) -> object:
    """Runs in the worker, which loads the plugins only if it needs them."""
    NAMED_PLUGINS[:] = plugins
    return factory(*args)


class Worker:
    """Runs `factory(*args)` in a process of its own, and makes it anew after each death."""

    def __init__(
        self,
        factory: Callable[..., object],
        *args: object,
        preload: Sequence[str] = (),
        prefix: Sequence[str] = (),
        env: Mapping[str, str] | None = None,
        is_excused: Callable[[], bool] = lambda: False,
    ) -> None:
        """`is_excused` says whether the time and memory since it was last asked count toward no limit."""
        self._recipe, self._is_excused = (factory, args), is_excused
        self._connection: Connection | None = None
        reader, writer = os.pipe()
        self._log = Log(reader)
        self._control, theirs = socket.socketpair()
        try:
            self._zygote = start_zygote(theirs, writer, [factory.__module__, *preload], prefix, env or {})
        finally:
            theirs.close()
            os.close(writer)

    @property
    def is_running(self) -> bool:
        return self._connection is not None

    def start(self) -> Connection:
        """Make the service unless it is running. Failing to is a set-up error, not a case's failure."""
        if self._connection is not None:
            return self._connection
        ours, theirs = socket.socketpair()
        self._connection = connection = Connection(ours.detach())
        try:
            with theirs:
                socket.send_fds(self._control, [b"+"], [theirs.fileno()])
            self._process = psutil.Process(self._receive_number())
            self._exchange(connection, (_made, (NAMED_PLUGINS, *self._recipe)), Limits(START_SECONDS))
        except (WorkerDied, OSError, psutil.Error) as error:
            raise SetupError(f"a worker process could not start: {error}\n{self.take_log()}") from error
        except (SetupError, RemoteError):
            self.stop()
            raise
        return connection

    def call(
        self,
        method: str,
        *args: object,
        seconds: float = math.inf,
        memory: float = math.inf,
        when_late: Callable[[], None] | None = None,
    ) -> Any:
        return self._exchange(self.start(), (method, args), Limits(seconds, memory, when_late))

    def replace(self, factory: Callable[..., object], *args: object) -> None:
        """Serve another object from now on, without paying for the imports again."""
        self.stop()
        self._recipe = factory, args

    def take_log(self) -> str:
        """What the process printed since the last look, shortened if that is much."""
        return self._log.take()

    def stop(self) -> int:
        """End the service, and return its exit code. The next call starts another."""
        if self._connection is None:
            return 0
        connection, self._connection = self._connection, None
        with connection:
            self._control.sendall(b"-")
            return self._receive_number()

    def kill(self) -> None:
        """End every process below this worker at once. Another thread may be inside `call`."""
        if not self._zygote.is_running():
            return
        family = [psutil.Process(self._zygote.pid)]
        # Freeze each before asking for its children, so that none is born unseen.
        for process in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.suspend()
                family += process.children()
        for process in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        self._zygote.wait()

    def close(self) -> None:
        self.kill()
        for handle in (self._connection, self._control, self._log):
            if handle is not None:
                handle.close()

    def _usage(self) -> tuple[int, float]:
        """Resident bytes and processor seconds, with those of its children."""
        resident, seconds = 0, 0.0
        with contextlib.suppress(psutil.Error):
            for process in [self._process, *self._process.children(recursive=True)]:
                resident, seconds = (
                    resident + process.memory_info().rss,
                    seconds + sum(process.cpu_times()[:4]),
                )
        return resident, seconds

    def _has_sent(self, peer: Connection | socket.socket) -> bool:
        """Waits a moment. It reads the log meanwhile, since a full pipe would stop the process."""
        poller, deadline = select.poll(), time.monotonic() + _POLL_SECONDS
        poller.register(peer, select.POLLIN)
        poller.register(self._log, select.POLLIN)
        while (seconds := deadline - time.monotonic()) > 0:
            ready = dict(poller.poll(1000 * seconds))
            if self._log.fileno() in ready:
                self._log.read()
                if self._log.has_ended:
                    poller.unregister(self._log)
            if peer.fileno() in ready:
                return True
        return peer.fileno() in dict(poller.poll(0))

    def _receive_number(self) -> int:
        deadline = time.monotonic() + START_SECONDS
        while not self._has_sent(self._control):
            if time.monotonic() > deadline:
                raise TimeoutError(f"a worker's parent process gave no answer within {START_SECONDS:g} s")
        data = self._control.recv(NUMBER.size, socket.MSG_WAITALL)
        if not data:
            raise ConnectionError("its parent process has gone")
        return int(NUMBER.unpack(data)[0])

    def _exchange(self, connection: Connection, request: object, limits: Limits) -> Any:
        try:
            connection.send(request)
            kind, payload = self._receive(connection, limits)
            pauses = 0
            while kind in ("clock", "longer"):
                if kind == "longer":
                    limits = replace(limits, seconds=limits.seconds + payload)
                else:
                    pauses += 1 if payload else -1
                kind, payload = self._receive(connection, Limits(memory=limits.memory) if pauses else limits)
        except (EOFError, OSError):
            raise WorkerDied("crash", describe_exit(self.stop())) from None
        except WorkerDied:
            self.stop()
            raise
        if kind == "setup":
            raise payload
        if kind == "exception":
            raise RemoteError(payload)
        return payload

    def _receive(self, connection: Connection, limits: Limits, spent: float = 0) -> tuple[str, Any]:
        seconds, memory = limits.seconds, limits.memory
        waited = worked = 0.0
        looked, used_before = time.monotonic(), math.inf
        while not self._has_sent(connection):
            try:
                # A child of the worker may hold the connection open after the worker's death.
                if self._process.status() == psutil.STATUS_ZOMBIE:
                    raise EOFError
            except psutil.NoSuchProcess:
                raise EOFError from None
            if memory == seconds == math.inf:
                continue
            resident, used = self._usage()
            interval, work = time.monotonic() - looked, max(0, used - used_before)
            looked, used_before = looked + interval, used
            if self._is_excused():
                continue
            if resident > memory:
                raise WorkerDied("exhausted memory", f"stopped for using more than {memory / 2**30:g} GiB")
            waited, worked = waited + interval, worked + work
            # On a busy machine, a process that is at work gets its time on the processor.
            is_starved = waited / _BUSIEST < worked < seconds
            if waited > seconds and not is_starved:
                if limits.when_late:
                    limits.when_late()
                    return self._receive(connection, replace(limits, when_late=None), seconds)
                raise WorkerDied("hang", f"no answer within {spent + seconds:.3g} s")
        message: tuple[str, Any] = connection.recv()
        return message
