"""Running a valid case twice, and holding the claim to what happens."""

from ...core.case import Call, Case
from ...core.outcomes import Outcome, Output
from .buffers import FIRST, SECOND, onnx_dtype
from .device import GuardedDevice
from .failure import CheckFailed, require
from .outputs import check_spare_bits, check_written, decode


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


def run_twice(guarded: GuardedDevice, call: Call, house_rules: bool) -> Outcome:
    case, results, binding = call.case, [], None
    try:
        kernel = guarded.create(case)
        for setting in (FIRST, SECOND):
            binding = guarded.bind(call, setting, case.placement.host_inputs)
            guarded.schedule(setting, call)
            guarded.execute(kernel, binding.inputs, binding.out)
            results.append(binding.result())
    except guarded.refusals as error:
        if results:
            raise CheckFailed(
                "runs differ", f"a second call with the same inputs was refused: {error}"
            ) from error
        if binding:
            guarded.check_refused_cleanly(binding, error)
        if house_rules and (binding is None or isinstance(error, guarded.package.Unsupported)):
            check_claim(guarded, case, error)
        return guarded.refusal(error, case.op)

    first, second = results
    if guarded.launched and 0 in call.output.shape:
        raise CheckFailed(
            "launch for empty output", f"{guarded.launched[0]} was launched for an empty output"
        )
    check_written(first, second, call.output)
    if house_rules:
        check_claim(guarded, case, None)
        check_spare_bits(first, call.output)
        check_spare_bits(second, call.output)
    return Output(decode(first, call.output), tuple(dict.fromkeys(guarded.launched)))
