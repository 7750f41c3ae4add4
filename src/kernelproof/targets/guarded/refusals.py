"""What a refusal has to say and to leave alone, and how it must agree with the package's claim."""

from ...core.case import Case
from ...core.outcomes import Refusal
from .buffers import onnx_dtype
from .device import GuardedDevice
from .failure import CheckFailed, require
from .memory import Binding


def refusal_of(guarded: GuardedDevice, error: Exception, op: str) -> Refusal:
    require(op in str(error), "unclear refusal", f"the refusal does not name {op}: {error}")
    return Refusal(
        "invalid" if isinstance(error, guarded.package.InvalidInput) else "unsupported", str(error)
    )


def check_refused_cleanly(guarded: GuardedDevice, binding: Binding, error: Exception) -> None:
    if guarded.launched and not binding.call.shape_from_data:
        message = f"{guarded.launched[0]} was launched before the refusal: {error}"
        raise CheckFailed("launch before refusal", message)
    binding.check_untouched("write before refusal", f"before the refusal: {error}")


def claim_for(guarded: GuardedDevice, case: Case) -> str | None:
    shapes = [None if array is None else array.shape for array in case.inputs]
    dtypes = [None if array is None else onnx_dtype(array.dtype) for array in case.inputs]
    reason: str | None = guarded.package.unsupported_reason(case.node(), shapes, dtypes, case.opset)
    return reason


def check_claim(guarded: GuardedDevice, case: Case, refusal: Exception | None) -> None:
    """`refusal` is what construction or execution raised for a reason that needs no data."""
    reason = claim_for(guarded, case)
    if refusal is None:
        require(reason is None, "claim disagrees", f"the case ran, but the claim says: {reason}")
    else:
        require(reason is not None, "claim disagrees", f"claimed as supported, but refused: {refusal}")
