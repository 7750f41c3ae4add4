"""What a target's process gets under `--device host`."""

from functools import cache
from typing import NamedTuple

from ...devices.errors import CompileError, DeviceUnavailable
from ...devices.host.driver import stand_in_environment
from ...targets.spec import TargetSpec


class StandIn(NamedTuple):
    variables: dict[str, str]
    obstacle: str = ""
    """Why the stand-in for the driver cannot be built. The process then has no GPU at all."""


def gets_stand_in(spec: TargetSpec, device: str) -> bool:
    return spec.has_own_host_code and device == "host"


@cache
def built_stand_in() -> StandIn:
    """A target that does not use CUDA needs none, so this does not raise."""
    try:
        return StandIn(stand_in_environment())
    except (DeviceUnavailable, CompileError, OSError) as error:
        return StandIn(
            {"CUDA_VISIBLE_DEVICES": ""}, f"the stand-in for the CUDA driver cannot be built: {error}"
        )
