"""Running a valid case twice, and holding the claim to what happens."""

from ...cases.case import Call, Case
from ..base import Outcome, Output
from .bench import Bench
from .breach import Breach, require
from .buffers import FIRST, SECOND, onnx_dtype
from .outputs import check_spare_bits, check_written, decode


def claim_for(bench: Bench, case: Case) -> str | None:
    shapes = [None if array is None else array.shape for array in case.inputs]
    dtypes = [None if array is None else onnx_dtype(array.dtype) for array in case.inputs]
    reason: str | None = bench.package.unsupported_reason(case.node(), shapes, dtypes, case.opset)
    return reason


def check_claim(bench: Bench, case: Case, refusal: Exception | None) -> None:
    """`refusal` is what construction or execution raised for a reason that needs no data."""
    reason = claim_for(bench, case)
    if refusal is None:
        require(reason is None, "claim disagrees", f"the case ran, but the claim says: {reason}")
    else:
        require(reason is not None, "claim disagrees", f"claimed as supported, but refused: {refusal}")


def run_twice(bench: Bench, call: Call, house_rules: bool) -> Outcome:
    case, results, binding = call.case, [], None
    try:
        kernel = bench.create(case)
        for setting in (FIRST, SECOND):
            binding = bench.bind(call, setting, case.placement.host_inputs)
            bench.schedule(setting, call)
            bench.execute(kernel, binding.inputs, binding.out)
            results.append(binding.result())
    except bench.refusals as error:
        if results:
            raise Breach("runs differ", f"a second call with the same inputs was refused: {error}") from error
        if binding:
            bench.check_refused_cleanly(binding, error)
        if house_rules and (binding is None or isinstance(error, bench.package.Unsupported)):
            check_claim(bench, case, error)
        return bench.refusal(error, case.op)

    first, second = results
    if bench.launched and 0 in call.output.shape:
        raise Breach("launch for empty output", f"{bench.launched[0]} was launched for an empty output")
    check_written(first, second, call.output)
    if house_rules:
        check_claim(bench, case, None)
        check_spare_bits(first, call.output)
        check_spare_bits(second, call.output)
    return Output(decode(first, call.output), tuple(dict.fromkeys(bench.launched)))
