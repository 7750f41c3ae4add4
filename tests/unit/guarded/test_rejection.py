from dataclasses import replace

import numpy as np
import pytest
from wrong_kernels import identity_call, target_with

from kernelproof import kernels
from kernelproof.core.outcomes import NotRun, Output

KINDS = {
    "strided_input": "unsupported",
    "strided_out": "unsupported",
    "out_shape": "invalid",
    "out_dtype": "invalid",
    "out_overlap": "invalid",
}


def with_input(position, array):
    call = identity_call()
    return replace(call, case=call.case.with_input(position, array))


TOO_MANY_PADS = with_input(1, np.zeros(4, np.int64))


@pytest.mark.parametrize(("flaw", "kind"), KINDS.items())
def test_our_kernels_refuse_each_flaw(device, flaw, kind):
    assert target_with(device.name).reject(identity_call(flaw=flaw)).kind == kind


def test_invalid_and_unsupported_inputs(device):
    target = target_with(device.name)
    assert target.reject(TOO_MANY_PADS).kind == "invalid"
    assert target.reject(with_input(0, np.array(["a"] * 10, object))).kind == "unsupported"
    call = identity_call()
    assert target.reject(replace(call, case=call.case.with_attributes(mode=3))).kind == "invalid"
    assert isinstance(target.run(call), Output)


def test_an_empty_tensor_cannot_overlap():
    assert isinstance(target_with("host").reject(identity_call(0, flaw="out_overlap")), NotRun)


def checks_size_only(kernel, inputs, out):
    if out.size != inputs[0].size:
        return kernel.execute(inputs, out)
    kernel.execute(inputs, replace(out, shape=inputs[0].shape))
    return out


def checks_equal_pointers_only(kernel, inputs, out):
    return kernel.execute(inputs, out) if out.pointer == inputs[0].pointer else out


def checks_width_only(kernel, inputs, out):
    return kernel.execute(inputs, out) if out.nbytes != inputs[0].nbytes else out


def checks_with_out_only(kernel, inputs, out):
    return kernel.execute(inputs, out) if out else inputs[0]


@pytest.mark.parametrize(
    ("execute", "call"),
    [
        (checks_size_only, identity_call(flaw="out_shape")),
        (checks_equal_pointers_only, identity_call(flaw="out_overlap")),
        (checks_width_only, identity_call(flaw="out_dtype")),
        (checks_with_out_only, TOO_MANY_PADS),
    ],
)
def test_half_a_check_counts_as_accepting(device, execute, call):
    assert isinstance(target_with(device.name, execute).reject(call), Output)


def writes_first(kernel, inputs, out):
    kernel.device.write(out.pointer, np.zeros(1, np.uint8))
    return kernel.execute(inputs, out)


def refuses_two_ways(kernel, inputs, out):
    if out is None:
        raise kernels.InvalidInput("Pad: no")
    raise kernels.Unsupported("Pad: no")


@pytest.mark.parametrize(
    ("execute", "symptom"), [(writes_first, "write before refusal"), (refuses_two_ways, "refusals disagree")]
)
def test_unclean_refusals(device, execute, symptom):
    assert target_with(device.name, execute).reject(TOO_MANY_PADS).symptom == symptom


def test_the_claim_must_foresee_a_refusal_at_construction():
    call = identity_call()
    call = replace(call, case=call.case.with_attributes(mode="mirror"))
    assert target_with("host", unsupported_reason=lambda *_: None).reject(call).symptom == "claim disagrees"
