"""Running a valid case twice, or a costly one once if that shows all of it to be written."""

from ...core.case import Call
from ...core.outcomes import Outcome, Output
from .buffers import FIRST, SECOND
from .device import GuardedDevice
from .failure import CheckFailed
from .memory import Binding
from .outputs import RunComparison, check_spare_bits, decode, may_be_unwritten
from .refusals import check_claim, check_refused_cleanly, refusal_of


def run_twice(guarded: GuardedDevice, call: Call, house_rules: bool) -> Outcome:
    case, results = call.case, []
    binding: Binding | None = None
    try:
        kernel = guarded.create(case)
        for setting in (SECOND, FIRST) if call.is_costly else (FIRST, SECOND):
            earlier, binding = binding, guarded.memory.bind(call, setting, case.placement.host_inputs)
            guarded.lend_workspace(kernel, binding, earlier)
            guarded.schedule(setting, call)
            guarded.execute(kernel, binding)
            results.append(binding.results())
            if call.is_costly and not may_be_unwritten(call, results[0], SECOND):
                break
    except guarded.refusals as error:
        if results and house_rules:
            raise CheckFailed(
                "runs differ", f"a second call with the same inputs was refused: {error}"
            ) from error
        if binding and house_rules:
            check_refused_cleanly(guarded, binding, error)
        if house_rules and (binding is None or isinstance(error, guarded.package.Unsupported)):
            check_claim(guarded, case, error)
        return refusal_of(guarded, error, case.op)

    first, second = (results[-1], results[0]) if call.is_costly else results
    is_empty = not call.shape_from_data and all(0 in spec.shape for spec in call.outputs)
    if house_rules and is_empty and guarded.launched:
        raise CheckFailed(
            "launch for empty output", f"{guarded.launched[0]} was launched for an empty output"
        )
    runs = RunComparison()
    if first is not second:
        runs.over_both_poisons(call, first, second)
    if house_rules:
        check_claim(guarded, case, None)
        check_spare_bits(call, first)
        check_spare_bits(call, second)
    return Output(decode(call, first), tuple(dict.fromkeys(guarded.launched)), tuple(runs.reruns))
