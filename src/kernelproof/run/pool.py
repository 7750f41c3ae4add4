"""Equal workers that share out calls."""

import copy
import queue
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ..core.errors import SetupError
from .workers.worker import Worker, WorkerDied


class Pool:
    def __init__(self, size: int, factory: Callable[..., object], *args: object) -> None:
        # Killed processes cannot tidy up, so all of them keep their temporary files here.
        self._scratch = tempfile.TemporaryDirectory(prefix="kernelproof-", ignore_cleanup_errors=True)
        self._share_out([Worker(factory, *args, env={"TMPDIR": self._scratch.name}) for _ in range(size)])

    def _share_out(self, workers: list[Worker]) -> None:
        self._workers, self._threads = workers, ThreadPoolExecutor(len(workers))
        self._idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()
        for worker in workers:
            self._idle.put(worker)
        self._parts: list[Pool] = []

    def split(self) -> "list[Pool]":
        """A pool for each worker. They end with this one, which takes no calls meanwhile."""
        self._parts = [copy.copy(self) for _ in self._workers]
        for part, worker in zip(self._parts, self._workers, strict=True):
            part._share_out([worker])
        return self._parts

    def __len__(self) -> int:
        return len(self._workers)

    def call(self, method: str, *args: object) -> Any:
        """On whichever worker is free first. Any thread may call this."""
        worker = self._idle.get()
        try:
            return _ask(worker, method, *args)
        finally:
            self._idle.put(worker)

    def map(self, method: str, calls: Iterable[tuple[object, ...]]) -> Iterator[Any]:
        return self.spread(lambda args: self.call(method, *args), calls)

    def spread(self, function: Callable[[Any], Any], items: Iterable[object]) -> Iterator[Any]:
        """Results in the order of the items."""
        return self._threads.map(function, items)

    def each(self, method: str, *args: object) -> list[Any]:
        """On every worker, while none is busy."""
        return list(self._threads.map(lambda worker: _ask(worker, method, *args), self._workers))

    def kill(self) -> None:
        """Every call that is under way or waiting then raises."""
        for pool in (self, *self._parts):
            pool._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.kill()

    def close(self) -> None:
        self.kill()
        for pool in (self, *self._parts):
            pool._threads.shutdown()
        for worker in self._workers:
            worker.close()
        self._scratch.cleanup()


def _ask(worker: Worker, method: str, *args: object) -> Any:
    try:
        return worker.call(method, *args)
    except WorkerDied as death:
        # Targets run a level further down, so this is a reference, a strategy or the machine.
        log = "\n".join(worker.take_log().splitlines()[-12:])
        raise SetupError(f"a job's own process, not the target's, was {death}\n{log}".strip()) from None
