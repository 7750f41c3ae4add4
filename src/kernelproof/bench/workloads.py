"""What is timed, as the operators' records give it."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from onnx import NodeProto

from ..core.case import Case
from ..operators.registry import OPERATORS
from ..operators.workloads import OPSET, Benchmark, Generated, SweepChoices, Workload


def benchmark_of(workload: Workload) -> Benchmark:
    return _benchmarks([workload.op])[workload.op]


def workloads(ops: Iterable[str]) -> list[Workload]:
    return [workload for benchmark in _benchmarks(ops).values() for workload in benchmark.workloads]


def small_calls(ops: Iterable[str]) -> list[Workload]:
    return [benchmark.small_call for benchmark in _benchmarks(ops).values()]


def sweep_cases(ops: Iterable[str], seed: int, nbytes: int = 192 << 20) -> list[Workload]:
    """Other large cases, to show that the speed does not belong to the workloads' shapes.

    The seed picks lengths and alignments. `nbytes` should be several times the GPU's cache.
    """
    cases = []
    for op, benchmark in _benchmarks(ops).items():
        draw = SweepChoices(f"{seed} {op}", nbytes)
        cases += [replace(case, offset=draw.choice((0, 1, 3))) for case in benchmark.sweep(draw)]
        cases += benchmark.fixed_sweep
    return cases


def model_workloads(ops: Iterable[str], seed: int) -> list[Workload]:
    """Calls like those in real models. The seed picks most of their lengths."""
    return [
        workload
        for op, benchmark in _benchmarks(ops).items()
        for workload in benchmark.models(SweepChoices(f"{seed} {op} in models", 0))
    ]


def case_of(workload: Workload) -> Case:
    """A generated input has its shape and dtype, but no memory."""
    reference = OPERATORS[workload.op].reference
    inputs = tuple(
        np.broadcast_to(np.zeros((), given.dtype), given.shape) if isinstance(given, Generated) else given
        for given in workload.inputs
    )
    return Case(reference.op, OPSET, workload.attributes, inputs, domain=reference.domain)


def node_of(workload: Workload) -> NodeProto:
    return case_of(workload).node()


def _benchmarks(ops: Iterable[str]) -> dict[str, Benchmark]:
    return {op: benchmark for op in ops if (benchmark := OPERATORS[op].benchmark)}
