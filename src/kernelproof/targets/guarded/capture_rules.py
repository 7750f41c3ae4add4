"""When a kernels package has to capture a call and when to refuse, round the replay test."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from ...devices.errors import CaptureError
from .buffers import FIRST
from .failure import CheckFailed, require
from .memory import Binding
from .outputs import Run
from .replay import ReplayTest
from .unclaimed import of_unknown_layout


class CaptureRules(ReplayTest):
    def _after_warming(self, kernel: Any, earlier: Binding, on_host: set[int]) -> Run:
        """Where nothing has to be read back, even a kernel that has never run captures."""
        if self._script.final.shape_from_data:
            occasion = "when the outputs' shapes depend on the data"
            self._expect_support(kernel, False, occasion)
            self._expect_refusal(kernel, earlier, occasion)
            return self._eager(kernel, self._bind(self._script.final, on_host))
        self._expect_support(kernel, True, "after an eager call that reads nothing back")
        cold = self._guarded.create(self._case)
        self._expect_support(cold, not self._shape_inputs, "before any call")
        self._record(cold, earlier, "before any eager call")
        return self._replay(kernel, earlier, self._bind(self._script.other, on_host))

    def _with_shapes_on_device(self, result: Run) -> None:
        if not self._shape_inputs or self._script.final.shape_from_data:
            return
        # One shape input on the device is as bad as all, so keep a case's own mixture.
        chosen = set(self._case.placement.host_inputs)
        on_host = chosen - self._shape_inputs if self._shape_inputs <= chosen else chosen
        kernel, earlier = self._guarded.create(self._case), self._bind(self._script.earlier, on_host)
        if self._script.policy == "never":
            self._never_captures(kernel, earlier, on_host)
            return
        if self._script.policy == "warmed":
            replayed = self._captures_when_warm(kernel, earlier, self._bind(self._script.other, on_host))
        else:
            self._warm(kernel, earlier)
            replayed = self._after_warming(kernel, earlier, on_host)
        occasion = "between shape inputs on the device and on the host"
        self._runs.alike(self._script.final, replayed, result, "runs differ", occasion)

    def _never_captures(self, kernel: Any, earlier: Binding, on_host: set[int]) -> None:
        self._expect_refusal(kernel, earlier, "before any eager call")
        self._warm(kernel, earlier)
        occasion = "with a shape input on the device"
        self._expect_support(kernel, False, f"after a call {occasion}")
        self._expect_refusal(kernel, earlier, f"{occasion}, without out", with_out=False)
        from_host = self._bind(self._script.earlier, on_host | self._shape_inputs)
        refused = partial(self._refuse, kernel, earlier, occasion)
        self._record(kernel, from_host, "after a CaptureError", refused).replay()
        replayed, eager = from_host.results(), self._eager(kernel, earlier)
        self._runs.alike(earlier.call, replayed, eager, "replay differs", "after a CaptureError")

    def _captures_when_warm(self, kernel: Any, earlier: Binding, other: Binding) -> Run:
        self._expect_refusal(kernel, earlier, "before any eager call")
        self._fail_eagerly(kernel, earlier)
        self._expect_support(kernel, False, "after only a failed call")
        self._expect_refusal(kernel, earlier, "after only a failed call")
        self._warm(kernel, earlier)
        self._expect_support(kernel, True, "after an eager call")
        self._expect_refusal(kernel, earlier, "without out", with_out=False)
        if other.call.outputs == earlier.call.outputs:
            return self._replay(kernel, earlier, other)
        self._eager(kernel, other)
        self._expect_refusal(kernel, earlier, "for a signature that is no longer the latest")
        self._eager(kernel, earlier)
        self._fail_eagerly(kernel, other)
        refused = partial(self._refuse, kernel, other, "for a signature whose latest call failed")
        return self._replay(kernel, earlier, other, refused)

    def _expect_refusal(self, kernel: Any, binding: Binding, occasion: str, with_out: bool = True) -> None:
        binding.poison_outputs(FIRST)
        with self._guarded.device.capture():
            self._refuse(kernel, binding, occasion, with_out)
        binding.check_untouched("write before refusal", "by a call that raised CaptureError")

    def _refuse(self, kernel: Any, binding: Binding, occasion: str, with_out: bool = True) -> None:
        guarded, op = self._guarded, self._case.op
        try:
            guarded.execute(kernel, binding, with_out)
        except CaptureError as error:
            require(not guarded.launched, "launch before refusal", f"a launch was recorded before: {error}")
            require(op in str(error), "unclear refusal", f"the CaptureError does not name {op}: {error}")
            require(guarded.device.is_capturing(), "capture ended", f"the capture did not survive: {error}")
        else:
            raise CheckFailed("capture not refused", f"expected a CaptureError {occasion}")

    def _expect_support(self, kernel: Any, expected: bool, occasion: str) -> None:
        support = kernel.capture_support()
        symptom = "wrong capture support"
        require(
            support.supported == expected, symptom, f"capture_support() says {support.supported} {occasion}"
        )
        require(expected or support.reason, symptom, f"capture_support() gives no reason {occasion}")

    def _fail_eagerly(self, kernel: Any, binding: Binding) -> None:
        """The flaw is one that is noticed late, after the signature is known to be good."""
        strided = replace(binding, outs=list(map(of_unknown_layout, binding.outs)))
        with suppress(*self._guarded.refusals):
            self._guarded.execute(kernel, strided)
            raise CheckFailed("accepted strided out", "a call with a non-contiguous out was not refused")
