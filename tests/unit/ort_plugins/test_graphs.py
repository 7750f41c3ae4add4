"""The capture check through onnxruntime's own capture and replay."""

import numpy as np
import onnxruntime
import pytest
from ort_plugins.judging import NEG, X, finding_of

from kernelproof.core.case import Case
from kernelproof.run.remote import RemoteTarget
from kernelproof.targets import ort_graphs
from kernelproof.targets.ort import OrtTarget
from kernelproof.targets.ort_plugin import PluginTarget
from kernelproof.targets.spec import TargetSpec


@pytest.fixture
def captured(small_plugin, behaving):
    def finding(way, case=NEG):
        behaving(way)
        return finding_of(PluginTarget(str(small_plugin), "host"), case, "capture")

    return finding


@pytest.mark.parametrize("case", [NEG, NEG.with_placement(symbolic=True, constant_inputs=(0,))])
def test_a_right_replay_passes_and_a_stale_one_fails(captured, case):
    assert captured("right", case).verdict == "passed"
    assert captured("stale", case).symptom == "wrong values"


@pytest.mark.parametrize(
    ("way", "symptom", "is_echo"),
    [
        ("skips zeros", "wrong values", False),
        ("wrong", "wrong values", True),
        ("fails on replay", "reported an error on replay", False),
        ("faults in capture", "device fault", False),
    ],
)
def test_failures(captured, way, symptom, is_echo):
    finding = captured(way)
    assert (finding.verdict, finding.symptom, finding.is_echo) == ("failed", symptom, is_echo)


@pytest.mark.parametrize(
    ("way", "case", "words"),
    [
        ("ignores the option", NEG, "offers no CUDA graphs"),
        ("refuses the option", NEG, "offers no CUDA graphs"),
        ("changes its mind", NEG, "captured no graph"),
        ("for a GPU", NEG, "writes an output on the CPU"),
        ("right", NEG.with_input(0, X[:0]), "outputs are empty"),
        ("right", Case("NonZero", 13, {}, (X,)), "shapes depend on the data"),
        ("right", Case("Identity", 13, {}, (np.array(["a"], object),)), "strings"),
    ],
)
def test_what_is_not_captured_neither_passes_nor_fails(captured, way, case, words):
    finding = captured(way, case)
    assert (finding.verdict, words in finding.message) == ("not run", True), finding


def test_an_unclaimed_node_is_declined(captured):
    assert captured("right", Case("Abs", 13, {}, (X,))).verdict == "declined"


def test_a_capture_that_breaks_off_does_not_harm_the_next_case(small_plugin, behaving):
    behaving("synchronises")
    target = RemoteTarget(TargetSpec.parse(f"ort-plugin:{small_plugin}"), "host", 60)
    try:
        finding = finding_of(target, NEG, "capture")
        assert (finding.verdict, "stream is capturing" in finding.message) == ("not run", True), finding
        assert finding_of(target).verdict == "passed"
    finally:
        target.close()


@pytest.fixture
def ort_cuda():
    if "CUDAExecutionProvider" not in onnxruntime.get_available_providers():
        pytest.skip("needs onnxruntime-gpu")
    return OrtTarget("cuda")


@pytest.mark.gpu
@pytest.mark.parametrize(
    "case",
    [
        NEG,
        Case("Pad", 18, {}, (X, np.array([1, 2]), np.array(7, np.float32))),
        Case("CumSum", 14, {}, (X.reshape(1, 3), np.array(1))),
        Case("Not", 1, {}, (X > 0,)),
    ],
    ids=["plain", "a shape input", "an input that is read on the CPU", "bool"],
)
def test_onnxruntimes_cuda_provider_replays(ort_cuda, case):
    assert finding_of(ort_cuda, case, "capture").verdict == "passed"


@pytest.mark.gpu
def test_a_replay_of_the_inputs_at_capture_fails_on_a_gpu(ort_cuda, monkeypatch):
    replayed = ort_graphs.GraphRun.replayed

    def without_new_inputs(graph):
        graph._inputs = {}
        return replayed(graph)

    monkeypatch.setattr(ort_graphs.GraphRun, "replayed", without_new_inputs)
    assert finding_of(ort_cuda, NEG, "capture").symptom == "wrong values"
