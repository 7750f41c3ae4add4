"""Workloads for an operator whose record lists none that the kernels take. They are grown from its cases."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ..core.case import Case
from ..core.outcomes import Output
from ..core.trial import Trial
from ..devices import Device
from ..devices.tensor import ONNX_DTYPES
from ..generate.model_sized import ELEMENTS, Takes, model_sized
from ..judge.compare import compare
from ..judge.solved import SolvedTrial
from ..operators.registry import operator_of
from ..operators.solving import call_of
from ..operators.workloads import described
from ..targets.large_calls import run_at_full_size
from .buffers import TimedCall

_MOST_SHOWN = 8
"""Elements of a shape input, in a description."""


class DerivedCall(TimedCall):
    """Its tensors are made on the host, and its outputs are judged as those of any large case."""

    def __init__(self, name: str, case: Case, device: Device) -> None:
        self.name, self.device, self._case = name, device, case
        self.op = self.family = operator_of(case).name
        self.node, self.opset, self.description = case.node(), case.opset, _description(case)
        # What decides a shape stays on the host, so that the call can be captured.
        on_host, arrays = operator_of(case).shape_inputs, enumerate(case.written_out().inputs)
        self.inputs = [one if one is None or n in on_host else device.upload(one) for n, one in arrays]
        self.outs = [device.empty(spec.shape, ONNX_DTYPES[spec.dtype]) for spec in call_of(case).full_outputs]

    def mistakes(self, *, house: bool = True) -> str:
        whole = Output(tuple(map(self.device.download, self.outs)))
        judged = run_at_full_size(lambda _: whole, self._solved.call)
        assert isinstance(judged, Output)
        for arrays in (judged.arrays, *(part.arrays for part in judged.reruns)):
            if (finding := compare(self._solved, arrays, house, house)).verdict == "failed":
                return finding.message.partition("\n")[0]
        return ""

    @cached_property
    def _solved(self) -> SolvedTrial:
        return SolvedTrial(Trial("agreement", self._case))


def derived_calls(op: str, seed: int, takes: Takes, device: Device) -> Iterator[DerivedCall]:
    return (DerivedCall(name, case, device) for name, case in model_sized(op, seed, takes, ELEMENTS))


def _description(case: Case) -> str:
    on_host = operator_of(case).shape_inputs
    inputs = [
        str(array.tolist()) if n in on_host and array.size <= _MOST_SHOWN else described(shape, array.dtype)
        for n, (array, shape) in enumerate(zip(case.inputs, case.input_shapes, strict=True))
        if array is not None
    ]
    attributes = [
        f"{name}={described(value.shape, value.dtype) if isinstance(value, np.ndarray) else value}"
        for name, value in sorted(case.attributes.items())
    ]
    return ", ".join([*inputs, *attributes, f"opset {case.opset}"])
