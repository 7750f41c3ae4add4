"""The rules of graph capture, and the replay test."""

from contextlib import suppress
from typing import Any

import numpy as np

from ...core.case import Call
from ...core.outcomes import CaptureScript, Outcome, Output
from .buffers import FIRST, SECOND, Binding, same_bytes
from .device import GuardedDevice
from .failure import CheckFailed, require
from .outputs import check_written, count_and_place, decode, differing
from .regions import Bytes

_CHURN_SIZES = (256, 4096)
_CHURN_COPIES = 3
_CHURN_BYTE = 0xEE


class CaptureCheck:
    def __init__(self, guarded: GuardedDevice, script: CaptureScript) -> None:
        self._guarded = guarded
        self._script = script
        self._case = case = script.earlier.case
        self._shape_inputs = {
            position for position in script.shape_inputs if case.input(position) is not None
        }
        self._scratch_sizes: set[int] = set(_CHURN_SIZES)
        self._entries: tuple[str, ...] = ()

    def run(self) -> Outcome:
        chosen = set(self._case.placement.host_inputs)
        try:
            raw = self._with_shapes_on_host(chosen | self._shape_inputs)
        except self._guarded.refusals as error:
            return self._guarded.refusal(error, self._case.op)
        if self._shape_inputs:
            # One shape input on the device is as bad as all, so keep a case's own mixture.
            on_host = chosen - self._shape_inputs if self._shape_inputs <= chosen else chosen
            if self._script.policy == "never":
                self._never_captures(on_host)
            else:
                check = (
                    self._captures_when_warm if self._script.policy == "warmed" else self._with_shapes_on_host
                )
                self._compare(
                    check(on_host), raw, "runs differ", "between shape inputs on the device and on the host"
                )
        return Output(decode(raw, self._script.final.output), self._entries)

    def _with_shapes_on_host(self, on_host: set[int]) -> Bytes:
        """Nothing has to be read back, so even a kernel that has never run captures."""
        kernel, earlier = self._guarded.create(self._case), self._bind(self._script.earlier, on_host)
        self._warm(kernel, earlier)
        self._expect_support(kernel, True, "after an eager call that reads nothing back")
        cold = self._guarded.create(self._case)
        self._expect_support(cold, not self._shape_inputs, "before any call")
        self._record(cold, earlier, "before any eager call")
        return self._replay_test(kernel, earlier, self._bind(self._script.other, on_host))

    def _never_captures(self, on_host: set[int]) -> None:
        kernel, earlier = self._guarded.create(self._case), self._bind(self._script.earlier, on_host)
        self._expect_refusal(kernel, earlier, earlier.out, "before any eager call")
        self._warm(kernel, earlier)
        occasion = "with a shape input on the device"
        self._expect_support(kernel, False, f"after a call {occasion}")
        self._expect_refusal(kernel, earlier, None, f"{occasion}, without out")
        from_host = self._bind(self._script.earlier, on_host | self._shape_inputs)
        graph = self._record(kernel, from_host, "after a CaptureError", refused_first=(earlier, occasion))
        graph.replay()
        self._compare(
            from_host.result(), self._eager(kernel, earlier), "replay differs", "after a CaptureError"
        )

    def _captures_when_warm(self, on_host: set[int]) -> Bytes:
        kernel = self._guarded.create(self._case)
        earlier, other = self._bind(self._script.earlier, on_host), self._bind(self._script.other, on_host)
        self._expect_refusal(kernel, earlier, earlier.out, "before any eager call")
        self._fail_eagerly(kernel, earlier)
        self._expect_support(kernel, False, "after only a failed call")
        self._expect_refusal(kernel, earlier, earlier.out, "after only a failed call")
        self._warm(kernel, earlier)
        self._expect_support(kernel, True, "after an eager call")
        self._expect_refusal(kernel, earlier, None, "without out")
        if other.out.shape == earlier.out.shape:
            return self._replay_test(kernel, earlier, other)
        self._eager(kernel, other)
        self._expect_refusal(kernel, earlier, earlier.out, "for a signature that is no longer the latest")
        self._eager(kernel, earlier)
        self._fail_eagerly(kernel, other)
        return self._replay_test(kernel, earlier, other, (other, "for a signature whose latest call failed"))

    def _replay_test(
        self, kernel: Any, binding: Binding, other: Binding, refused_first: tuple[Binding, str] | None = None
    ) -> Bytes:
        guarded, final = self._guarded, self._script.final
        graph = self._record(kernel, binding, "after an eager call", refused_first)
        self._entries = tuple(dict.fromkeys(guarded.launched))
        self._eager(kernel, other)
        churned = self._churn()
        binding.load(final.case)
        results = []
        for setting in (FIRST, SECOND):
            binding.poison_output(setting)
            guarded.schedule(setting, final)
            graph.replay()
            results.append(binding.result())
        for memory in churned:
            intact = (guarded.device.download(memory) == _CHURN_BYTE).all()
            require(
                intact, "freed memory written", "the replay wrote to memory that had been freed since capture"
            )
        check_written(results[0], results[1], final.output)
        eager = self._eager(kernel, binding)
        self._compare(
            results[0], eager, "replay differs", "between the replay and an eager call on the new inputs"
        )
        return results[0]

    def _record(
        self, kernel: Any, binding: Binding, occasion: str, refused_first: tuple[Binding, str] | None = None
    ) -> Any:
        guarded = self._guarded
        binding.poison_output(FIRST)
        with guarded.device.capture() as graph:
            if refused_first:
                self._refuse(kernel, refused_first[0], refused_first[0].out, refused_first[1])
            with guarded.allocations() as sizes:
                try:
                    guarded.execute(kernel, binding.inputs, binding.out)
                except guarded.package.CaptureError as error:
                    raise CheckFailed(
                        "capture refused", f"capture was refused {occasion}: {error}"
                    ) from error
        require(
            not sizes, "allocation during capture", f"a captured call with out allocated {sum(sizes):,} bytes"
        )
        binding.check_untouched("write during capture", "during capture, before any replay")
        return graph

    def _expect_refusal(self, kernel: Any, binding: Binding, out: Any, occasion: str) -> None:
        binding.poison_output(FIRST)
        with self._guarded.device.capture():
            self._refuse(kernel, binding, out, occasion)
        binding.check_untouched("write before refusal", "by a call that raised CaptureError")

    def _refuse(self, kernel: Any, binding: Binding, out: Any, occasion: str) -> None:
        guarded, op = self._guarded, self._case.op
        try:
            guarded.execute(kernel, binding.inputs, out)
        except guarded.package.CaptureError as error:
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

    def _warm(self, kernel: Any, binding: Binding) -> None:
        """One call with `out` and one without, which must agree."""
        raw = self._eager(kernel, binding)
        with self._guarded.allocations() as sizes:
            made = self._guarded.execute(kernel, binding.inputs, None)
        self._scratch_sizes.update(sizes)
        got, expected = (tuple(made.shape), made.dtype), (binding.out.shape, binding.out.dtype)
        require(
            got == expected,
            "wrong allocated output",
            f"without out, shape and dtype are {got}, not {expected}",
        )
        self._compare(
            self._guarded.device.read(made.pointer, made.nbytes), raw, "runs differ", "with and without out"
        )

    def _eager(self, kernel: Any, binding: Binding) -> Bytes:
        binding.poison_output(FIRST)
        with self._guarded.allocations() as sizes:
            self._guarded.execute(kernel, binding.inputs, binding.out)
        self._scratch_sizes.update(sizes)
        return binding.result()

    def _fail_eagerly(self, kernel: Any, binding: Binding) -> None:
        """The flaw is one that is noticed late, after the signature is known to be good."""
        strided = self._guarded.tensor(binding.out.pointer, binding.out.shape, binding.out.dtype)
        strided.contiguous = False
        with suppress(*self._guarded.refusals):
            self._guarded.execute(kernel, binding.inputs, strided)
            raise CheckFailed("accepted strided out", "a call with a non-contiguous out was not refused")

    def _churn(self) -> list[Any]:
        """Take and overwrite what the kernel may have freed. Pools hand back blocks of the same size."""
        sizes = [size for size in sorted(self._scratch_sizes) if size] * _CHURN_COPIES
        return [self._guarded.device.upload(np.full(size, _CHURN_BYTE, np.uint8)) for size in sizes]

    def _bind(self, call: Call, on_host: set[int]) -> Binding:
        return self._guarded.bind(call, FIRST, on_host)

    def _compare(self, raw: Bytes, expected: Bytes, symptom: str, occasion: str) -> None:
        spec = self._script.final.output
        if not same_bytes(raw, expected) and (changed := differing(raw, expected, spec)).any():
            raise CheckFailed(
                symptom, f"{count_and_place(changed)} differ {occasion}", array=decode(raw, spec)
            )
