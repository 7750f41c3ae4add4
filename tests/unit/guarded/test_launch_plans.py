"""Kernels with several launches, scratch memory, atomics, several outputs, or shapes that depend on data."""

from collections import Counter
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from generated import drawn
from planned_kernels import RULES, kernels_with
from wrong_kernels import target_with

from kernelproof import kernels
from kernelproof.core.case import Case
from kernelproof.core.trial import Trial
from kernelproof.judge.judge import Judge
from kernelproof.judge.more_calls import capture_script
from kernelproof.judge.solved import SolvedTrial
from kernelproof.operators.solving import call_of
from kernelproof.targets.guarded import DeviceCodeTarget


@cache
def cases(op):
    """Those of the `ci` profile that the kernels are written for."""
    wanted = {"dtype": "float32", "mode": "add", "indices_dtype": "int64"}
    return [
        trial.case for trial, traits, _ in drawn(op) if all(traits.get(k, v) == v for k, v in wanted.items())
    ]


def findings(op, check, fault, device_name):
    judge = Judge(DeviceCodeTarget(kernels_with(fault, device_name)), ours=False)
    return (judge(SolvedTrial(Trial(check, case))) for case in cases(op))


@pytest.mark.parametrize("check", ["agreement", "capture"])
@pytest.mark.parametrize("op", RULES)
def test_the_right_kernels_pass(device, op, check):
    counts = Counter(
        (found.verdict, found.symptom or found.message) for found in findings(op, check, "none", device.name)
    )
    if device.name == "cuda":
        del counts["disputed", "subnormal results"]  # A GPU's atomicAdd flushes them.
    uncapturable = check == "capture" and call_of(cases(op)[0]).shape_from_data
    assert {verdict for verdict, _ in counts} == {"not run" if uncapturable else "passed"}, counts
    assert counts.total() > 25


@pytest.mark.parametrize(
    ("op", "fault", "check", "symptoms"),
    [
        ("ReduceSum", "drops_last_term", "agreement", {"wrong values"}),
        ("ReduceSum", "skips_empty_parts", "agreement", {"wrong values"}),
        ("ReduceSum", "adds_to_scratch", "agreement", {"wrong values"}),
        ("ReduceSum", "adds_to_scratch", "capture", {"wrong values"}),
        ("ReduceSum", "launches_swapped", "agreement", {"wrong values", "unwritten output"}),
        ("ReduceSum", "short_scratch", "agreement", {"write out of bounds"}),
        ("ReduceSum", "short_scratch", "capture", {"write out of bounds"}),
        ("ReduceSum", "always_keeps_axes", "agreement", {"wrong shape"}),
        ("ReduceSum", "data_baked_in", "capture", {"wrong values"}),
        ("ScatterND", "overwrites", "agreement", {"wrong values"}),
        ("ScatterND", "overwrites", "capture", {"wrong values"}),
        ("ScatterND", "no_copy", "agreement", {"wrong values", "unwritten output"}),
        ("ScatterND", "adds_to_input", "agreement", {"input modified"}),
        ("ScatterND", "indices_baked_in", "capture", {"wrong values"}),
        ("NonZero", "counts_negative_zero", "agreement", {"wrong shape"}),
        ("Split", "skips_last_row", "agreement", {"unwritten output"}),
    ],
)
def test_wrong_kernels_fail(device, op, fault, check, symptoms):
    failure = next(
        (found for found in findings(op, check, fault, device.name) if found.verdict == "failed"), None
    )
    assert failure is not None
    assert failure.symptom in symptoms


def test_an_index_that_is_not_counted_from_the_back_leaves_the_buffer():
    symptoms = {found.symptom for found in findings("ScatterND", "agreement", "keeps_negative_index", "host")}
    assert "memory fault" in symptoms


@pytest.mark.parametrize(("op", "fault"), [("ReduceSum", "data_baked_in"), ("ScatterND", "indices_baked_in")])
def test_only_the_capture_check_sees_what_is_baked_in(op, fault):
    assert {found.verdict for found in findings(op, "agreement", fault, "host")} == {"passed"}


def test_atomic_sums_differ_between_runs_and_are_right_each_time():
    updates = np.random.default_rng(0).uniform(-1, 1, 500).astype(np.float32)
    inputs = np.zeros(1, np.float32), np.zeros((500, 1), np.int64), updates
    solved = SolvedTrial(Trial("agreement", Case("ScatterND", 18, {"reduction": "add"}, inputs)))
    target = DeviceCodeTarget(kernels_with("none", "host"))
    assert len({rerun.arrays[0].tobytes() for rerun in target.run(solved.call).reruns}) == 2
    assert Judge(target, ours=False)(solved).verdict == "passed"


def test_a_fault_names_its_output_and_its_scratch_memory():
    halves = Case("Split", 13, {}, (np.ones(4, np.float32),), outputs=(True, True))
    unwritten = DeviceCodeTarget(kernels_with("skips_last_row", "host")).run(call_of(halves))
    assert (unwritten.output, unwritten.message.partition(":")[0]) == (1, "outputs[1]")
    total = Case("ReduceSum", 13, {}, halves.inputs)
    assert (
        "past the end of scratch 0"
        in DeviceCodeTarget(kernels_with("short_scratch", "host")).run(call_of(total)).message
    )


def test_scratch_is_allocated_where_none_is_lent_but_not_during_capture(device):
    node = Case("ReduceSum", 13, {}, (np.empty(0),)).node()
    kernel, data = kernels_with("none", device.name).create(node, 13), device.upload(np.float32([1, 2, 3]))
    with device.new_stream():
        out = kernel.execute([data])
        assert device.download(out).tolist() == [6]
        with device.capture(), pytest.raises(kernels.CaptureError, match="scratch memory"):
            kernel.execute([data], out)


@pytest.mark.parametrize(("refuses", "symptom"), [(True, None), (False, "capture not refused")])
def test_a_package_has_to_refuse_capture_where_shapes_depend_on_data(device, refuses, symptom):
    def create(node, opset, **_):
        inner = kernels_with("none", device.name).create(node, opset)

        def execute(inputs, out=None):
            if device.is_capturing() and refuses:
                raise kernels.CaptureError("NonZero has to read its count back")
            return out if device.is_capturing() else inner.execute(inputs, out)

        return SimpleNamespace(
            execute=execute, capture_support=lambda: kernels.CaptureSupport(False, "a count")
        )

    script = capture_script(Case("NonZero", 13, {}, (np.float32([0, 5, 7]),)))
    outcome = target_with(device.name, create=create).capture(script)
    assert getattr(outcome, "symptom", None) == symptom
    assert symptom or outcome.arrays[0].tolist() == [[1, 2]]
