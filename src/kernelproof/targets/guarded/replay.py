"""The replay test: a captured call must read its inputs as they are when the graph runs."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...core.case import Call
from ...core.outcomes import CaptureScript, NotRun, Outcome, Output
from ...devices.errors import CaptureError
from .buffers import FIRST, SECOND, stored_form
from .device import GuardedDevice
from .failure import CheckFailed, require
from .memory import Binding
from .outputs import Run, RunComparison, decode
from .refusals import refusal_of

_CHURN_SIZES = (256, 4096)
_CHURN_COPIES = 3
_CHURN_BYTE = 0xEE


class ReplayTest:
    def __init__(self, guarded: GuardedDevice, script: CaptureScript) -> None:
        self._guarded, self._script = guarded, script
        self._case = script.earlier.case
        self._shape_inputs = set(script.shape_inputs)
        self._runs = RunComparison()
        self._allocated_sizes: set[int] = set(_CHURN_SIZES)
        self._entries: tuple[str, ...] = ()

    def run(self) -> Outcome:
        on_host = {*self._case.placement.host_inputs, *self._shape_inputs}
        try:
            kernel, earlier = self._guarded.create(self._case), self._bind(self._script.earlier, on_host)
            self._warm(kernel, earlier)
            result = self._after_warming(kernel, earlier, on_host)
        except self._guarded.refusals as error:
            return refusal_of(self._guarded, error, self._case.op)
        if result is None:
            return NotRun("the outputs' shapes depend on the data, so no call can be captured")
        self._with_shapes_on_device(result)
        return Output(decode(self._script.final, result), self._entries, tuple(self._runs.reruns))

    def _after_warming(self, kernel: Any, earlier: Binding, on_host: set[int]) -> Run | None:
        """The outputs for the final inputs."""
        if self._script.final.shape_from_data:
            return None
        return self._replay(kernel, earlier, self._bind(self._script.other, on_host))

    def _with_shapes_on_device(self, result: Run) -> None:
        """What happens then is the host code's policy, and is checked only where that runs."""

    def _replay(
        self, kernel: Any, binding: Binding, other: Binding, first: Callable[[], None] | None = None
    ) -> Run:
        guarded, final = self._guarded, self._script.final
        graph = self._record(kernel, binding, "after an eager call", first)
        self._entries = tuple(dict.fromkeys(guarded.launched))
        self._run_other(kernel, other)
        churned = self._churn()
        binding.load(final.case)
        results = []
        for setting in (FIRST, SECOND):
            binding.poison_outputs(setting)
            guarded.schedule(setting, final)
            graph.replay()
            results.append(binding.results())
        for memory in churned:
            intact = (guarded.device.download(memory) == _CHURN_BYTE).all()
            require(
                intact, "freed memory written", "the replay wrote to memory that had been freed since capture"
            )
        self._runs.over_both_poisons(final, *results)
        occasion = "between the replay and an eager call on the new inputs"
        self._runs.alike(final, results[0], self._eager(kernel, binding), "replay differs", occasion)
        return results[0]

    def _run_other(self, kernel: Any, other: Binding) -> None:
        self._eager(kernel, other)

    def _record(
        self, kernel: Any, binding: Binding, occasion: str, first: Callable[[], None] | None = None
    ) -> Any:
        """`first` runs inside the capture, ahead of the call."""
        guarded = self._guarded
        binding.poison_outputs(FIRST)
        with guarded.device.capture() as graph:
            if first:
                first()
            with guarded.allocations() as sizes:
                try:
                    guarded.execute(kernel, binding)
                except CaptureError as error:
                    raise CheckFailed(
                        "capture refused", f"capture was refused {occasion}: {error}"
                    ) from error
        require(
            not sizes, "allocation during capture", f"a captured call with out allocated {sum(sizes):,} bytes"
        )
        binding.check_untouched("write during capture", "during capture, before any replay")
        return graph

    def _warm(self, kernel: Any, binding: Binding) -> None:
        """One call with `out` and one without, which must agree."""
        guarded, result = self._guarded, self._eager(kernel, binding)
        with guarded.allocations() as sizes:
            made = guarded.execute(kernel, binding, with_out=False)
        self._allocated_sizes.update(sizes)
        got, due = ([(tuple(one.shape), one.dtype) for one in outs] for outs in (made, binding.outs))
        require(got == due, "wrong allocated output", f"without out, shapes and dtypes are {got}, not {due}")
        without_out = [
            stored_form(guarded.device.download(one))
            if one.strides
            else guarded.device.read(one.pointer, one.nbytes)
            for one in made
        ]
        self._runs.alike(binding.call, without_out, result, "runs differ", "with and without out")

    def _eager(self, kernel: Any, binding: Binding) -> Run:
        binding.poison_outputs(FIRST)
        with self._guarded.allocations() as sizes:
            self._guarded.execute(kernel, binding)
        self._allocated_sizes.update(sizes)
        return binding.results()

    def _churn(self) -> list[Any]:
        """Take and overwrite what the kernel may have freed. Pools hand back blocks of the same size."""
        sizes = [size for size in sorted(self._allocated_sizes) if size] * _CHURN_COPIES
        return [self._guarded.device.upload(np.full(size, _CHURN_BYTE, np.uint8)) for size in sizes]

    def _bind(self, call: Call, on_host: set[int]) -> Binding:
        binding = self._guarded.memory.bind(call, FIRST, on_host)
        if call.case.placement.workspace:  # A kernel of its own is asked, so that a cold one stays cold.
            self._guarded.lend_workspace(self._guarded.create(self._case), binding)
        return binding
