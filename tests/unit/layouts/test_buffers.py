"""Guards round a view and a workspace, and the layouts that a package has to refuse."""

from functools import partial

import numpy as np
import pytest
from stride_mistakes import package_with
from wrong_kernels import copy, identity_call, target_with

from kernelproof import kernels
from kernelproof.core.case import Call, Case, OutputSpec
from kernelproof.core.layout import Layout
from kernelproof.core.outcomes import CaptureScript, Output
from kernelproof.devices.tensor import dense_strides
from kernelproof.targets.guarded.buffers import FIRST, SECOND
from kernelproof.targets.guarded.memory import GuardedMemory


def stepping(step):
    return identity_call(layouts=(Layout(0, (0,), (step,), (0,)),))


@pytest.mark.parametrize("setting", [FIRST, SECOND])
@pytest.mark.parametrize("alignment", [1, 64])
def test_a_view_is_guarded_at_its_span_and_poisoned_between(device, setting, alignment):
    memory = GuardedMemory(device, sanitized=False)
    memory.alignment = alignment
    binding = memory.bind(stepping(-3), setting, ())
    view, buffer = binding.inputs[0], binding.buffers[0]
    assert (buffer.nbytes, view.pointer - buffer.pointer, view.pointer % alignment) == (4 * 28, 4 * 27, 0)
    words = buffer.read().view(np.float32)
    assert words[::-3].tolist() == list(range(1, 11))
    assert set(np.delete(words, np.s_[::3]).view(np.uint8)) == {setting.input_poison}
    memory.release()


def test_a_write_into_a_gap_fails(device):
    def execute(kernel, inputs, out):
        kernel.device.write(inputs[0].pointer + 4, np.zeros(1, np.uint8))
        return kernel.execute(inputs, out)

    outcome = target_with(device.name, execute).run(stepping(2))
    assert (outcome.symptom, "gaps" in outcome.message) == ("input modified", True)


class ThroughWorkspace:
    """A copy in two launches."""

    def __init__(self, fault, sizes, node, opset, **options):
        self.inner, self.fault, self.sizes = kernels.create(node, opset, **options), fault, sizes
        self.capture_support = self.inner.capture_support

    def workspace_bytes(self, inputs, out=None):
        return inputs[0].nbytes

    def execute(self, inputs, out=None, workspace=None):
        device, result = self.inner.device, self.inner.execute(inputs, out)
        self.sizes.add(workspace and workspace.nbytes)
        if self.fault == "allocates":
            device.scratch(16)
        elif workspace:
            copy(device, inputs[0], workspace, self.fault, result.size)
            copy(device, workspace, result)
        return result


def old_pad(size, first=1, workspace=True):
    data = np.arange(first, first + size, dtype=np.float32)
    case = Case("Pad", 2, {"pads": [0, 0]}, (data,)).with_placement(workspace=workspace)
    return Call(case, (OutputSpec(data.shape, data.dtype),))


SCRIPT = CaptureScript(old_pad(10, 50), old_pad(10), old_pad(7), (), "always")


def test_a_workspace_has_exactly_the_size_asked_for(device):
    sizes = set()
    target = package_with(device.name, partial(ThroughWorkspace, "none", sizes))
    assert target.capture(SCRIPT).arrays[0].tolist() == list(range(50, 60))
    assert sizes == {40, 28, None}
    for workspace, size in ((True, 12), (False, None)):
        sizes.clear()
        assert target.run(old_pad(3, workspace=workspace)).arrays[0].tolist() == [1, 2, 3]
        assert sizes == {size}


@pytest.mark.parametrize(
    ("fault", "symptoms"),
    [
        ("skips_last", {"unwritten output", "runs differ"}),
        ("writes_past", {"write out of bounds"}),
        ("allocates", {"allocation with out"}),
    ],
)
def test_a_misused_workspace_fails(device, fault, symptoms):
    target = package_with(device.name, partial(ThroughWorkspace, fault, set()))
    assert {target.run(old_pad(10)).symptom, target.capture(SCRIPT).symptom} <= symptoms


def cube(flaw):
    data = np.arange(12, dtype=np.float32).reshape(2, 3, 2)
    case = Case("Pad", 25, {}, (data, np.zeros(6, np.int64))).with_placement(flaw=flaw)
    return Call(case, (OutputSpec(data.shape, data.dtype),))


def refusing_unless(accepts):
    return lambda kernel, inputs, out: out if out and accepts(inputs, out) else kernel.execute(inputs, out)


def is_apart_by_size(inputs, out):
    return inputs[0].strides and not -out.nbytes < out.pointer - inputs[0].pointer < inputs[0].nbytes


@pytest.mark.parametrize(
    ("flaw", "accepts"),
    [
        ("strided_input", lambda inputs, out: inputs[1].strides),
        ("strided_input", lambda inputs, out: not (inputs[0].contiguous or inputs[0].strides)),
        ("strided_out", lambda inputs, out: out.strides and 0 in out.strides),
        ("strided_out", lambda inputs, out: out.strides and out.strides[-1] == 1),
        ("strided_out", lambda inputs, out: out.strides and out.strides[1] == min(out.strides) > 0),
        ("out_overlap", is_apart_by_size),
    ],
)
def test_a_real_layout_that_is_not_refused_counts_as_accepted(device, flaw, accepts):
    assert isinstance(target_with(device.name, refusing_unless(accepts)).reject(cube(flaw)), Output)
    assert target_with(device.name).reject(cube(flaw)).kind in ("invalid", "unsupported")


def test_a_package_that_says_nothing_has_to_refuse_a_channels_last_out():
    call = cube("strided_out")
    channels_last = dense_strides(call.outputs[0].shape, channels_last=True)

    def execute(kernel, inputs, out):
        return out if out.strides == channels_last else kernel.execute(inputs, out)

    assert target_with("host", execute).reject(call).kind == "unsupported"
    assert isinstance(target_with("host", execute, strided_inputs=None).reject(call), Output)
