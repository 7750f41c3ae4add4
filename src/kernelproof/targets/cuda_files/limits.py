"""The launches that no GPU takes, and those that would keep the host busy for minutes."""

import math
from collections.abc import Sequence

from ...core import watchdog
from ...devices import Device
from ...devices.errors import CannotRunOnHost
from ...devices.plan import KernelLaunch
from .. import sanitizers

_HOST_THREADS = 1 << 25
_SECONDS_PER_THREAD = 2e-6
"""Several times what a thread with twenty barriers takes."""
_SANITIZER_SLOWDOWN = 10


def beyond_limits(launch: KernelLaunch, device: Device) -> str:
    """The same words on both devices, where a GPU would say only that an argument is invalid."""
    grid, block, most = launch.grid, launch.block, device.max_shared_bytes
    if min(grid) < 1 or grid[0] >= 1 << 31 or max(grid[1:]) > 65535:
        return f"the grid {grid} is not within (1, 1, 1) to (2147483647, 65535, 65535)"
    if min(block) < 1 or block[2] > 64 or math.prod(block) > 1024:
        return f"the block {block} must have 1 to 1024 threads, and at most 64 along z"
    if not 0 <= launch.shared_bytes <= most:
        return f"{launch.shared_bytes:,} bytes of dynamic shared memory are not within 0 to {most:,}"
    return ""


def make_time_on_host(launches: Sequence[KernelLaunch], elements: int) -> None:
    """A time limit follows the tensors' `elements`, but a right kernel may take a block for each of them."""
    threads = [math.prod(launch.grid) * math.prod(launch.block) for launch in launches]
    if max(threads, default=0) > max(_HOST_THREADS, elements):
        raise CannotRunOnHost(
            f"a launch has over {_HOST_THREADS:,} threads, and more than the tensors have elements, which "
            "would take the host too long"
        )
    is_watched = sanitizers.is_active() or sanitizers.finds_races()
    seconds = sum(threads) * _SECONDS_PER_THREAD * (_SANITIZER_SLOWDOWN if is_watched else 1)
    if seconds > 1:
        watchdog.allow(seconds)
