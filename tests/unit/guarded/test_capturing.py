from contextlib import suppress
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from wrong_kernels import copy, identity_call, target_with

from kernelproof import kernels
from kernelproof.core.case import Call, Case, OutputSpec
from kernelproof.core.outcomes import CaptureScript


def one_hot(indices, depth):
    inputs = (np.array(indices), np.array(depth), np.array([0, 1], np.float32))
    return Call(Case("OneHot", 11, {}, inputs), (OutputSpec((len(indices), depth), np.dtype(np.float32)),))


def old_pad(size, first):
    call = identity_call(size, first)
    return replace(call, case=Case("Pad", 2, {"pads": [0, 0]}, call.case.inputs[:1]))


ALWAYS = CaptureScript(old_pad(10, 50), old_pad(10, 1), old_pad(7, 1), (), "always")
NEVER = CaptureScript(identity_call(10, 50), identity_call(10), identity_call(7), (1, 3), "never")
WARMED = CaptureScript(one_hot([2, 0], 3), one_hot([1, 1], 3), one_hot([0, 1], 5), (1,), "warmed")


@pytest.mark.parametrize(
    ("script", "expected"),
    [(ALWAYS, [*range(50, 60)]), (NEVER, [*range(50, 60)]), (WARMED, [[0, 0, 1], [1, 0, 0]])],
)
def test_our_kernels_replay_the_final_inputs(device, script, expected):
    assert target_with(device.name).capture(script).arrays[0].tolist() == expected


class Wrong:
    """One is made for each kernel object. Subclasses change one thing."""

    def __init__(self, node, opset, **options):
        self.make = lambda: kernels.create(node, opset, **options)
        self.kernel = self.make()
        self.device = options["device"]
        self.kept = {}

    def capture_support(self):
        return self.kernel.capture_support()

    def execute(self, inputs, out=None):
        return self.kernel.execute(inputs, out)


class BakesInData(Wrong):
    def execute(self, inputs, out=None):
        if not self.device.is_capturing():
            self.kept.setdefault(inputs[0].shape, self.device.upload(self.device.download(inputs[0])))
            return self.kernel.execute(inputs, out)
        return self.kernel.execute([self.kept.get(inputs[0].shape, inputs[0])], out)


class FreesScratch(Wrong):
    def execute(self, inputs, out=None):
        if not self.device.is_capturing() and inputs[0].shape not in self.kept:
            self.kept = {inputs[0].shape: self.device.empty(inputs[0].shape, inputs[0].dtype)}
        scratch = self.kept.get(inputs[0].shape)
        return self.kernel.execute([copy(self.device, inputs[0], scratch)] if scratch else inputs, out)


class AllocatesScratch(Wrong):
    def execute(self, inputs, out=None):
        self.device.allocate(64)
        return self.kernel.execute(inputs, out)


class SkipsRepeatedCalls(Wrong):
    def execute(self, inputs, out=None):
        if out is None or self.device.is_capturing():
            return self.kernel.execute(inputs, out)
        if inputs[0].pointer not in self.kept:
            self.kept[inputs[0].pointer] = self.kernel.execute(inputs)
        return copy(self.device, self.kept[inputs[0].pointer], out)


class RecordsNothing(Wrong):
    def execute(self, inputs, out=None):
        return out if self.device.is_capturing() else self.kernel.execute(inputs, out)


class ReadsBack(Wrong):
    def execute(self, inputs, out=None):
        self.device.download(inputs[0])
        return self.kernel.execute(inputs, out)


class AllocatesWrongly(Wrong):
    def execute(self, inputs, out=None):
        result = self.kernel.execute(inputs, out)
        return result if out else replace(result, shape=(1, *result.shape))


class TrustsOut(Wrong):
    def execute(self, inputs, out=None):
        if out and self.device.is_capturing():
            inputs[1] = np.array(out.shape[-1])
        return self.kernel.execute(inputs, out)


class RemembersEverySignature(Wrong):
    def execute(self, inputs, out=None):
        if out and self.device.is_capturing():
            return self.kept.get(out.shape, self.kernel).execute(inputs, out)
        result = self.kernel.execute(inputs, out)
        if not self.device.is_capturing():
            self.kept[result.shape] = self.make()
            self.kept[result.shape].execute(inputs)
        return result


class WarmsOnFailure(Wrong):
    def execute(self, inputs, out=None):
        if not self.device.is_capturing():
            self.kernel.execute(inputs)
        return self.kernel.execute(inputs, out)


class AlwaysClaimsSupport(Wrong):
    def capture_support(self):
        return SimpleNamespace(supported=True, reason="")


class SynchronisesThenRefuses(Wrong):
    def execute(self, inputs, out=None):
        try:
            return self.kernel.execute(inputs, out)
        except kernels.CaptureError:
            with suppress(RuntimeError):
                self.device.synchronize()
            raise


@pytest.mark.parametrize(
    ("wrong", "script", "symptom"),
    [
        (BakesInData, ALWAYS, "replay differs"),
        (FreesScratch, ALWAYS, "freed memory written"),
        (AllocatesScratch, ALWAYS, "allocation during capture"),
        (SkipsRepeatedCalls, ALWAYS, "replay differs"),
        (RecordsNothing, ALWAYS, "unwritten output"),
        (ReadsBack, ALWAYS, "capture refused"),
        (AllocatesWrongly, ALWAYS, "wrong allocated output"),
        (TrustsOut, WARMED, "capture not refused"),
        (RemembersEverySignature, WARMED, "capture not refused"),
        (WarmsOnFailure, WARMED, "wrong capture support"),
        (AlwaysClaimsSupport, NEVER, "wrong capture support"),
    ],
)
def test_wrong_kernels(device, wrong, script, symptom):
    assert target_with(device.name, create=wrong).capture(script).symptom == symptom


def test_a_refusal_must_leave_the_capture_usable():
    assert "invalidated" in target_with("host", create=SynchronisesThenRefuses).capture(NEVER).message
