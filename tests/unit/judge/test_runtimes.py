"""Runtimes that prepare a model: later runs, constant inputs, and faults that look like refusals."""

import sys
from types import SimpleNamespace

import numpy as np
import onnxruntime
import pytest
from command_line import QUICK, kernelproof
from onnx import numpy_helper
from onnxruntime.capi.onnxruntime_pybind11_state import Fail

from kernelproof import references
from kernelproof.core.case import Case
from kernelproof.core.errors import SetupError
from kernelproof.core.onnx_form import from_node
from kernelproof.core.outcomes import Misbehaviour, Refusal
from kernelproof.core.trial import Trial
from kernelproof.judge.judge import Judge, differs
from kernelproof.judge.solved import SolvedTrial
from kernelproof.targets.ort import OrtTarget
from kernelproof.targets.python import BackendTarget, FunctionTarget

PAD = Case("Pad", 19, {}, (np.float32([[1, 2, 3], [4, 5, 6]]), np.array([0, 1, 0, 2])))
AGAIN = PAD.with_placement(run_again=True, symbolic=True)
INVALID = Trial("rejection", PAD.with_input(1, np.array([0, -9, 0, 0])), PAD, "negative output length")


class Right:
    def __init__(self, model, device="CPU"):
        self.model, self.kept = model, None

    def run(self, inputs):
        graph = self.model.graph
        values = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
        values |= dict(zip((value.name for value in graph.input), inputs, strict=True))
        return [self.pad(*from_node(graph.node[0], 19, values).inputs)]

    def pad(self, data, pads):
        return references.expect("Pad", 19, {}, (data, pads)).value


class KeepsData(Right):
    def pad(self, data, pads):
        self.kept = data if self.kept is None or self.kept.shape != data.shape else self.kept
        return super().pad(self.kept, pads)


class KeepsPads(Right):
    def pad(self, data, pads):
        self.kept = pads if self.kept is None else self.kept
        return super().pad(data, self.kept)


class KeepsShape(Right):
    def pad(self, data, pads):
        self.kept = self.kept or data.shape
        return super().pad(np.resize(data, self.kept), pads)


class RunsOnce(Right):
    def pad(self, data, pads):
        if self.kept:
            raise ValueError("spent")
        self.kept = True
        return super().pad(data, pads)


class ReusesItsOutput(Right):
    def pad(self, data, pads):
        output = super().pad(data, pads)
        if self.kept is None or self.kept.shape != output.shape:
            self.kept = output
        self.kept[...] = output
        return self.kept


class OnlyConstants(Right):
    def run(self, inputs):
        if len(inputs) > 1:
            raise NotImplementedError("pads must be constant")
        return super().run(inputs)


@pytest.fixture
def judge_of(monkeypatch):
    def make(prepare, **options):
        monkeypatch.setitem(sys.modules, "runtime", SimpleNamespace(prepare=prepare))
        judge = Judge(BackendTarget("runtime", "host"), ours=False, **options)
        return lambda given: judge(
            SolvedTrial(given if isinstance(given, Trial) else Trial("agreement", given))
        )

    return make


@pytest.mark.parametrize(
    ("runtime", "symptom"),
    [
        (Right, ""),
        (ReusesItsOutput, ""),
        (KeepsData, "wrong values on a later run"),
        (KeepsPads, "wrong shape on a later run"),
        (KeepsShape, "wrong shape on a later run"),
        (RunsOnce, "refusal on a later run"),
    ],
)
def test_stale_state(judge_of, runtime, symptom):
    assert judge_of(runtime)(PAD).verdict == "passed"
    finding = judge_of(runtime)(AGAIN)
    assert (finding.verdict, finding.symptom) == ("failed" if symptom else "passed", symptom)


def test_a_model_with_fixed_lengths_is_given_no_others(judge_of):
    assert judge_of(KeepsShape)(PAD.with_placement(run_again=True)).verdict == "passed"


def test_onnxruntime_takes_every_way_of_being_called():
    case = AGAIN.with_placement(constant_inputs=(1,))
    assert Judge(OrtTarget(), ours=False)(SolvedTrial(Trial("agreement", case))).verdict == "passed"


def test_constants(judge_of):
    assert judge_of(OnlyConstants)(PAD).verdict == "declined"
    assert judge_of(OnlyConstants)(AGAIN.with_placement(constant_inputs=(1,))).verdict == "passed"
    assert judge_of(OnlyConstants, constants=True)(PAD).verdict == "passed"


@pytest.mark.parametrize(("constants", "fed"), [(False, 2), (True, 1)])
def test_a_function_gets_constants_only_on_request(monkeypatch, constants, fed):
    seen = []

    def run(model, inputs):
        seen.append(len(inputs))
        return Right(model).run(inputs.values())

    monkeypatch.setitem(sys.modules, "runtime", SimpleNamespace(run=run))
    trial = Trial("agreement", AGAIN.with_placement(constant_inputs=(1,)))
    assert Judge(FunctionTarget("runtime:run"), False, constants=constants)(SolvedTrial(trial)).graded
    assert seen == [fed]


@pytest.mark.parametrize(
    ("message", "symptom"),
    [
        ("CUDA failure 700: an illegal memory access was encountered ; GPU=0", "device fault"),
        ("CUDA error cudaErrorInvalidConfiguration:invalid configuration argument", "device fault"),
        ("CUDNN failure 5000: CUDNN_STATUS_EXECUTION_FAILED", "device fault"),
        ("CUDA kernel launch failed: invalid configuration argument", "device fault"),
        ("cudaStreamSynchronize: an illegal instruction was encountered", "device fault"),
        ("too many resources requested for launch", "device fault"),
        ("CUDA driver API error 700", "device fault"),
        ("CUDNN_STATUS_NOT_SUPPORTED, then CUDA failure 716: misaligned address", "device fault"),
        ("CUDA error: float16 is not supported by this kernel", ""),
        ("CUDA out of memory. Tried to allocate 2 GiB", "exhausted memory"),
        ("CUDA failure 2: out of memory", "exhausted memory"),
        ("CUDNN failure 3000: CUDNN_STATUS_NOT_SUPPORTED", ""),
        ("Could not find an implementation for Pad(19) on CUDAExecutionProvider", ""),
    ],
)
def test_a_device_fault_is_no_refusal(judge_of, message, symptom):
    def prepare(model, device):
        raise Fail(message)

    outcome = OrtTarget().meaning_of(Fail(message))
    assert outcome.fatal if symptom else isinstance(outcome, Refusal)
    assert isinstance(outcome, Misbehaviour) == bool(symptom)
    assert judge_of(prepare)(PAD).symptom == symptom
    assert judge_of(prepare)(INVALID).verdict == ("failed" if symptom else "not run")


def test_a_refusal_in_any_words_must_leave_the_target_working(judge_of):
    state = []

    def prepare(model, device):
        if state or model.opset_import[0].version == 18:
            state.append("wrecked")
            raise ValueError("status 13")
        return Right(model)

    judge = judge_of(prepare)
    assert judge(PAD).verdict == "passed"
    assert judge(Case("Pad", 18, {}, PAD.inputs)).symptom == "broken after a refusal"


def test_the_valid_parent_of_a_rejection_is_judged(judge_of):
    class Wrong(Right):
        def pad(self, data, pads):
            return super().pad(data + 1, pads)

    class WrongOnceAfterARefusal(Right):
        shift = 0

        def pad(self, data, pads):
            shift, type(self).shift = self.shift, pads.min() < 0
            return super().pad(data + shift, pads)

    assert judge_of(Right)(INVALID).graded == 12
    assert judge_of(Wrong)(INVALID).symptom == "wrong values in the valid parent"
    assert judge_of(WrongOnceAfterARefusal)(INVALID).symptom.startswith("wrong values after a refusal")


def test_a_placement_does_not_make_a_parents_fault_erratic(judge_of):
    class Wrong(Right):
        def pad(self, data, pads):
            return super().pad(data + 1, pads)

    placed = Trial("rejection", INVALID.case, PAD.with_placement(input_offset=1), INVALID.defect)
    first, second = judge_of(Wrong)(placed), judge_of(Wrong)(INVALID)
    assert first.verdict == "failed"
    assert not differs(SolvedTrial(INVALID), first, second)


@pytest.mark.parametrize("trouble", [Fail("CUDA failure 35"), RuntimeError("no libcudnn.so.9"), None])
def test_a_provider_that_does_not_load(monkeypatch, trouble):
    def session(*arguments, **options):
        if trouble:
            raise trouble
        return SimpleNamespace(get_providers=lambda: ["CPUExecutionProvider"])

    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr(onnxruntime, "InferenceSession", session)
    with pytest.raises(SetupError, match=r"CUDAExecutionProvider does not load.*LD_LIBRARY_PATH"):
        OrtTarget("cuda")


STICKY = """
import numpy as np
from onnxruntime.capi.onnxruntime_pybind11_state import Fail
from kernelproof.backend import prepare as right
wrecked = []
def prepare(model, device):
    if wrecked or model.graph.output[0].type.tensor_type.elem_type == 10:
        wrecked.append(True)
        raise Fail("CUDA failure 700: an illegal memory access was encountered")
    return right(model)
"""


def test_a_sticky_fault_fails_its_case_and_no_other(tmp_path):
    (tmp_path / "sticky.py").write_text(STICKY)
    arguments = "--target", "backend:sticky", "--op", "HannWindow", "--check", "agreement", "--jobs", 1
    run = kernelproof(tmp_path, "check", *arguments, *QUICK).expect(1)
    assert [(fault["symptom"], fault["where"]) for fault in run.faults] == [
        ("device fault", {"dtype": ["float16"]})
    ]
    assert run.section("HannWindow")["counts"].keys() == {"passed", "failed"}


WRECKED_IN_ITS_OWN_WORDS = STICKY.replace("CUDA failure 700: an illegal memory access was encountered", "13")
WRONG_WITH_CONSTANTS = """
from kernelproof.backend import prepare
def run(model, inputs):
    return [y + bool(model.graph.initializer) for y in prepare(model, "CPU").run(inputs)]
"""


@pytest.mark.parametrize(
    ("source", "target", "options", "symptom"),
    [
        (WRECKED_IN_ITS_OWN_WORDS, "backend:mine", [], "broken after a refusal"),
        (WRONG_WITH_CONSTANTS, "python:mine:run", ["--constants"], "wrong values"),
    ],
    ids=["wrecked", "constants"],
)
def test_a_stored_failure_fails_again_by_itself(tmp_path, source, target, options, symptom):
    (tmp_path / "mine.py").write_text(source)
    check = "check", "--target", target, "--op", "HannWindow", "--check", "agreement", "--jobs", 1, *QUICK
    # The file lies in the output folder, which the run has locked.
    kernelproof(tmp_path, *check, *options, "--out", ".", "--write-known", "known.toml").expect(0)
    assert symptom in kernelproof(tmp_path, "replay", "failures", "--target", target).expect(1).stdout
    kernelproof(tmp_path, *check, "--known", "known.toml").expect(0)
