"""The launches that would keep the host busy for minutes."""

import math
from collections.abc import Sequence

from ...core import watchdog
from ...devices.errors import CannotRunOnHost
from ...devices.plan import KernelLaunch
from .. import sanitizers

_HOST_THREADS = 1 << 25
_SECONDS_PER_THREAD = 2e-6
"""Several times what a thread with twenty barriers takes."""


def make_time_on_host(launches: Sequence[KernelLaunch], elements: int) -> None:
    """A time limit follows the tensors' `elements`, but a right kernel may take a block for each of them."""
    threads = [math.prod(launch.grid) * math.prod(launch.block) for launch in launches]
    if max(threads, default=0) > max(_HOST_THREADS, elements):
        raise CannotRunOnHost(
            f"a launch has over {_HOST_THREADS:,} threads, and more than the tensors have elements, which "
            "would take the host too long"
        )
    is_watched = sanitizers.is_active() or sanitizers.finds_races()
    seconds = sum(threads) * _SECONDS_PER_THREAD * (watchdog.SANITIZER_SLOWDOWN if is_watched else 1)
    if seconds > 1:
        watchdog.allow(seconds)
