"""A tiled or sampled case is judged beside the target, at its full size."""

from dataclasses import replace

import numpy as np
import pytest
from command_line import kernelproof

from kernelproof import references
from kernelproof.core.case import Case
from kernelproof.core.outcomes import Output, Refusal
from kernelproof.core.trial import Trial
from kernelproof.generate.plan import Draws
from kernelproof.generate.sweeps import Sweep
from kernelproof.judge.judge import Judge
from kernelproof.judge.solved import SolvedTrial
from kernelproof.operators.solving import call_of
from kernelproof.run import limits
from kernelproof.run.record import Record
from kernelproof.run.sweeping import sweep_records
from kernelproof.targets.base import Target, TargetInfo

DATA = np.arange(1, 7 * 7 * 3 + 1, dtype="f4").reshape(7, 3, 7)
TILED = Case("Pad", 19, {}, (DATA, np.array([0, 1, 0, 0, 0, 0]))).with_placement(tiles=((300, 1, 50), (1,)))
SAMPLED = Case("HannWindow", 17, {}, (np.array(600_000),)).with_placement(sampled=True)


class Edited(Target):
    """Right, but for what `edit` does to its output."""

    def __init__(self, edit=lambda output: None):
        self.edit = edit

    def info(self):
        return TargetInfo("external")

    def run(self, call):
        case = call.case
        output = references.expect(case.op, case.opset, case.attributes, case.inputs).value
        edited = self.edit(output)
        return edited if isinstance(edited, Refusal) else Output((output if edited is None else edited,))


class Worker(Target):
    def __init__(self, inner):
        self.info, self.run = inner.info, inner.run_large

    info = run = None


def judged(case, edit=lambda output: None):
    return Judge(Worker(Edited(edit)), ours=False)(SolvedTrial(Trial("agreement", case)))


@pytest.mark.parametrize("case", [TILED, SAMPLED])
def test_a_right_output_passes_and_its_form_is_checked(case):
    assert (judged(case).verdict, judged(case).graded > 100) == ("passed", True)
    assert judged(case, lambda output: output[:-1]).symptom == "wrong shape"
    assert judged(case, lambda output: output.astype("f8")).symptom == "wrong dtype"


@pytest.mark.parametrize("place", [(0, 0, 0), (1234, 2, 77), (2099, 3, 349)])
def test_one_wrong_element_in_any_tile_fails(place):
    finding = judged(TILED, lambda output: output.__setitem__(place, -1))
    assert finding.symptom == "wrong values"
    assert f"at {[place[0] % 7, place[1], place[2] % 7]}" in finding.message
    assert not any(place) or f"starts at {[place[0] // 7 * 7, 0, place[2] // 7 * 7]}" in finding.message


@pytest.mark.parametrize("wrap", [64, 255, 256, 1023, 1024])
def test_an_index_that_wraps_reads_other_data(wrap):
    assert judged(TILED, lambda output: output[np.arange(2100) % wrap]).symptom == "wrong values"


def test_a_sample_names_the_place_in_the_whole_output():
    finding = judged(SAMPLED, lambda output: output.__setitem__(-1, 5))
    assert "sampled elements are wrong\n  at [599999]: got 5.0" in finding.message


class Examiner:
    def __init__(self, takes):
        self.takes = takes

    def record(self, trial, origin, vote=False):
        call = call_of(trial.case)
        edit = (lambda output: None) if self.takes(call) else (lambda output: Refusal("unsupported", "no"))
        return Record(trial.id, {}, call.elements, judged(trial.case, edit), origin=origin)


def test_a_target_that_lacks_the_dtype_or_the_version_gets_a_stand_in():
    def takes(call):
        return call.outputs[0].dtype == np.int32 and call.case.opset < 22

    sweep = Sweep(1 << 18, "output", ("float32",))
    draws = Draws("ConstantOfShape", sweep, 0, 0)
    planned, stand_in = sweep_records(Examiner(takes), draws, sweep, vote=False)
    assert (planned.verdict, planned.origin) == ("declined", draws)
    assert (stand_in.verdict, stand_in.size > 1 << 18) == ("passed", True)
    alone = sweep_records(Examiner(takes), replace(draws, seeks_stand_ins=False), sweep, vote=False)
    assert [record.id for record in alone] == [planned.id]


def test_a_size_that_cannot_be_reached_is_not_run():
    sweep = Sweep(1 << 31, "output", ("float16",))
    (record,) = sweep_records(Examiner(bool), Draws("NonZero", sweep, 0, 0), sweep, vote=False)
    assert (record.verdict, "2,147,483,648" in record.finding.message) == ("not run", True)


def test_a_case_that_this_machine_cannot_hold_is_named():
    call = call_of(TILED.with_tiles((300, 10**11)))
    assert "GiB of free host memory" in limits.lack_of_memory(call)
    assert not limits.lack_of_memory(replace(call, case=TILED, tiles=call_of(TILED).tiles))


def test_ci_catches_a_fill_without_a_grid_stride_loop(tmp_path):
    (tmp_path / "capped.py").write_text(
        "import numpy as np\n"
        "from onnx import numpy_helper\n"
        "def run(model, inputs):\n"
        "    (node,) = model.graph.node\n"
        "    given = [numpy_helper.to_array(a.t) for a in node.attribute] or [np.float32([0])]\n"
        "    output = np.full(inputs['input_0'], given[0].reshape(()))\n"
        "    output.reshape(-1).view('u1')[65535 * 256 * output.itemsize :] ^= 1\n"
        "    return [output]\n"
    )
    arguments = "--target", "python:capped:run", "--op", "ConstantOfShape"
    run = kernelproof(tmp_path, "check", *arguments, "--check", "agreement").expect(1)
    (fault,) = run.faults
    assert (fault["symptom"], fault["where"]["huge"]) == ("wrong values", [True])
    kernelproof(tmp_path, "replay", run.out / fault["folder"], *arguments).expect(1)
