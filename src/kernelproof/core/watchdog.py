"""Lets code in a worker say that a long silence is work, and not a hang."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

SANITIZER_SLOWDOWN = 10
"""How many times longer a call may take under a sanitizer."""
listeners: list[Callable[[bool], None]] = []
extenders: list[Callable[[float], None]] = []


def allow(seconds: float) -> None:
    """Give the call in hand so much longer. Outside a worker this does nothing."""
    for extender in extenders:
        extender(seconds)


@contextmanager
def patience() -> Iterator[None]:
    """Stop the worker's clock inside the block. Outside a worker this does nothing."""
    for listener in listeners:
        listener(True)
    try:
        yield
    finally:
        for listener in listeners:
            listener(False)
