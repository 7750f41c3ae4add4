from dataclasses import replace

import ml_dtypes
import numpy as np
import pytest
from wrong_kernels import copy, copying, identity_call, target_with

from kernelproof import kernels
from kernelproof.core.errors import SetupError
from kernelproof.core.outcomes import NotRun, Output, Refusal


@pytest.mark.parametrize("placement", [{}, {"input_offset": 1, "out_offset": 3}, {"host_inputs": (1,)}])
@pytest.mark.parametrize("size", [1, 100])
def test_a_right_kernel_passes(device, placement, size):
    call = identity_call(size, **placement)
    outcome = copying(device.name, "none").run(call)
    assert np.array_equal(outcome.arrays[0], call.case.inputs[0])
    assert outcome.launched == ("copy",)


@pytest.mark.parametrize("size", [0, 5, 1_100_001])
@pytest.mark.parametrize("dtype", [np.uint8, ml_dtypes.uint4])
def test_empty_packed_and_large_tensors(device, size, dtype):
    call = identity_call(size, dtype=dtype)
    assert np.array_equal(target_with(device.name).run(call).arrays[0], call.case.inputs[0])


def test_outputs_that_equal_a_poison_are_not_unwritten(device):
    for byte in (0xFF, 0x5A):
        call = identity_call(1, byte, np.uint8)
        assert target_with(device.name).run(call).arrays[0].tolist() == [byte]


def test_placement_is_honoured(device):
    seen, tunings = [], []

    def execute(kernel, inputs, out):
        seen.append((inputs[0].pointer % 16, out.pointer % 16, type(inputs[1])))
        return kernel.execute(inputs, out)

    def tuning(*args):
        tunings.append(kernels.Tuning(*args))
        return tunings[-1]

    call = identity_call(
        input_offset=1, out_offset=3, host_inputs=(1,), max_blocks=2, wide_indices=True, path=1
    )
    assert isinstance(target_with(device.name, execute, Tuning=tuning).run(call), Output)
    assert seen[0] == (4, 12, np.ndarray)
    assert seen[1][1] == 12
    assert tunings == [kernels.Tuning(max_blocks=2, wide_indices=True, path=1)]


def test_unwritten_elements_are_marked(device):
    outcome = copying(device.name, "skips_last").run(identity_call())
    assert outcome.symptom == "unwritten output"
    assert outcome.unwritten.tolist() == [False] * 9 + [True]


@pytest.mark.parametrize(
    ("fault", "symptom", "words"),
    [
        ("writes_past", "write out of bounds", "past the end of out (byte 40 of 40)"),
        ("copies_past", "write out of bounds", "past the end of out"),
        ("writes_before", "write out of bounds", "before the start of out (byte -4 of 40)"),
        ("writes_input", "input modified", "input 0"),
    ],
)
def test_stray_writes(device, fault, symptom, words):
    outcome = copying(device.name, fault).run(identity_call(out_offset=1))
    assert outcome.symptom == symptom
    assert words in outcome.message


def test_a_read_of_a_guard_band_shows_even_under_a_zero_weight(device):
    assert copying(device.name, "reads_before").run(identity_call(input_offset=1)).symptom == "runs differ"


@pytest.mark.parametrize(
    ("fault", "symptom", "words"),
    [
        ("reads_past", "memory fault", "past the end of input 0 (byte 40 of 40)"),
        ("reads_before", "memory fault", "before the start of input 0 (byte -4 of 40)"),
        ("reads_far", "memory fault", "past the end of input 0"),
        ("races", "runs differ", "the first at [0]"),
        ("lacks_barrier", "runs differ", "9 of 10"),
        ("misaligned", "misaligned access", "inside out"),
        ("leaves_array", "index out of bounds", "copy.cu:25"),
    ],
)
def test_what_only_the_host_is_sure_to_show(fault, symptom, words):
    outcome = copying("host", fault).run(identity_call(out_offset=1))
    assert (outcome.symptom, outcome.fatal) == (symptom, False)
    assert words in outcome.message


def test_a_wild_pointer_condemns_the_process():
    assert copying("host", "wild").run(identity_call()).fatal


def on_another_stream(kernel, inputs, out):
    with kernel.device.new_stream():
        copy(kernel.device, inputs[0], out)
        kernel.device.synchronize()
    return out


def refusing_late(kernel, inputs, out):
    kernel.execute(inputs, out)
    raise kernels.InvalidInput("Pad: too late")


def raising(error):
    def execute(kernel, inputs, out):
        raise error

    return execute


def changing_a_host_input(kernel, inputs, out):
    kernel.execute(inputs, out)
    inputs[1][0] = 9
    return out


def setting_spare_bits(kernel, inputs, out):
    kernel.device.write(out.pointer, np.array([0x11], np.uint8))
    return out


@pytest.mark.parametrize(
    ("execute", "call", "symptom"),
    [
        (on_another_stream, identity_call(), "wrong stream"),
        (refusing_late, identity_call(), "launch before refusal"),
        (
            lambda kernel, inputs, out: replace(kernel.execute(inputs, out)),
            identity_call(),
            "out not returned",
        ),
        (
            lambda kernel, inputs, out: copy(kernel.device, inputs[0], out),
            identity_call(0),
            "launch for empty output",
        ),
        (changing_a_host_input, identity_call(host_inputs=(1,)), "input modified"),
        (setting_spare_bits, identity_call(1, dtype=ml_dtypes.uint4), "spare bits set"),
        (raising(IndexError("oops")), identity_call(), "stray IndexError"),
        (raising(kernels.InvalidInput("no")), identity_call(), "unclear refusal"),
        (raising(kernels.Unsupported("Pad: no")), identity_call(), "claim disagrees"),
    ],
)
def test_wrong_launchers(device, execute, call, symptom):
    assert target_with(device.name, execute).run(call).symptom == symptom


def test_a_kernel_that_keeps_its_first_buffers(device):
    first = []

    def execute(kernel, inputs, out):
        first.append(out)
        kernel.execute(inputs, first[0])
        return out

    assert target_with(device.name, execute).run(identity_call()).symptom == "runs differ"


def test_the_claim_must_agree():
    declines = {"unsupported_reason": lambda *_: "Pad: no"}
    assert target_with("host", **declines).run(identity_call()).symptom == "claim disagrees"
    target = target_with("host", raising(kernels.Unsupported("Pad: no")), **declines)
    assert target.run(identity_call()) == Refusal("unsupported", "Pad: no")


def test_errors_of_the_device():
    def run(error):
        return target_with("host", raising(error)).run(identity_call())

    assert run(kernels.CannotRunOnHost("inline PTX")) == NotRun("inline PTX")
    with pytest.raises(SetupError, match=r"pad\.cu"):
        run(kernels.CompileError("pad.cu:3: error"))
    for name, text in [
        ("CUDARuntimeError", "cudaErrorIllegalAddress: an illegal memory access was encountered"),
        ("CUDADriverError", "CUDA_ERROR_ILLEGAL_ADDRESS: an illegal memory access was encountered"),
    ]:
        outcome = run(type(name, (RuntimeError,), {})(text))
        assert (outcome.symptom, outcome.fatal) == ("memory fault", True)
