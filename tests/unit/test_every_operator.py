"""Each operator's cases go through export, the stored formats, repro.py and the page, in this process."""

import json
import runpy
import sys
import tomllib
from dataclasses import replace
from itertools import islice

import numpy as np
import onnx
import pytest
import reference_runtime

from kernelproof.core.case_folder import read_tensor, read_trials, write_call, write_notes
from kernelproof.core.literal import trial_from, trial_literal
from kernelproof.core.onnx_form import to_model
from kernelproof.core.results import Fault
from kernelproof.core.text import case_text, output_labels
from kernelproof.generate.draws import generate
from kernelproof.generate.export import export_cases
from kernelproof.generate.plan import PROFILES, plan
from kernelproof.judge.evidence import completed
from kernelproof.judge.judge import Judge
from kernelproof.judge.known_literal import toml_value
from kernelproof.judge.solved import SolvedTrial
from kernelproof.operators.registry import OPERATORS
from kernelproof.operators.solving import any_call
from kernelproof.report.evidence import FaultToDraw, draw_all
from kernelproof.run.parts.encoding import decoded, encoded
from kernelproof.run.saved import save_failure
from kernelproof.run.settings import Settings
from kernelproof.targets.python import FunctionTarget
from kernelproof.targets.spec import TargetSpec

WRONG = "reference_runtime:wrong"
pytestmark = [
    pytest.mark.parametrize("op", [op for op in OPERATORS if OPERATORS[op].reference.signatures]),
    pytest.mark.parametrize("count", [1, pytest.param(24, marks=pytest.mark.assurance)], ids=["few", "many"]),
]


@pytest.fixture(autouse=True)
def own_search_path(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


def drawn(op, check):
    """Lazily, and without the plainest case, which would come first."""
    for draws in plan(op, check, replace(PROFILES["quick"], per_defect=3), 0):
        yield from reversed(list(generate(replace(draws, count=min(draws.count, 4)))))


def judged(function, trial):
    return Judge(FunctionTarget(function), ours=False)(SolvedTrial(trial))


def test_exported_cases_hold_their_answers(tmp_path, op, count):
    assert export_cases(tmp_path, op, 3, count) == len(list(tmp_path.iterdir())) > 0
    for folder in tmp_path.iterdir():
        (trial,) = read_trials(folder)
        assert folder.name.endswith(trial.id)
        assert judged("reference_runtime:right", trial).verdict == "passed"
        solved, data = SolvedTrial(trial), folder / "test_data_set_0"
        notes = json.loads((folder / "case.json").read_text())
        assert notes.get("several_answers", False) != solved.solution.is_unique
        for index, expectation in enumerate(solved.expectations(house=False)):
            assert not expectation.wrong(read_tensor(data / f"output_{index}.pb")).any()
            for name in ("low", "high", "graded"):
                if (array := getattr(expectation, name)) is not None:
                    stored = read_tensor(data / f"{name}_{index}.pb")
                    assert (stored.shape, stored.tobytes()) == (np.shape(array), array.tobytes())


def test_stored_trials_stay_the_same(tmp_path, op, count):
    for trial in (one for check in ("capture", "rejection") for one in islice(drawn(op, check), 3 * count)):
        write_call(tmp_path / trial.id, any_call(trial))
        write_notes(tmp_path / trial.id, trial)
        assert [(one.id, one.defect) for one in read_trials(tmp_path / trial.id)] == [
            (trial.id, trial.defect)
        ]
        read = trial_from(op, trial.check, tomllib.loads(f"w = {toml_value(trial_literal(trial))}")["w"])
        assert (read.id, read.parent and read.parent.id) == (trial.id, trial.parent and trial.parent.id)


def test_a_fault_is_saved_shown_and_reproduced(tmp_path, monkeypatch, op, count):
    findings = ((trial, judged(WRONG, trial)) for trial in drawn(op, "agreement"))
    failures = list(islice((pair for pair in findings if pair[1].verdict == "failed"), count))
    assert failures
    for trial, finding in failures:
        assert finding.symptom == "wrong values", finding.message
        if SolvedTrial(trial).solution.is_unique:
            assert finding.message.startswith(output_labels(trial.case)[-1])
        assert_sound_model(trial)
        evidence = completed(finding.evidence, SolvedTrial(trial), house=False)
        fault = Fault(trial.id, op, "agreement", "failed", finding.symptom, 1, {}, "", finding.message)
        fault = replace(fault, case=case_text(trial.case), witness=trial, evidence=evidence)
        folder = save_failure(tmp_path, fault, Settings(TargetSpec("python", WRONG)), "external")
        assert [one.id for one in read_trials(tmp_path / folder)] == [trial.id]

        from_shard = decoded(json.loads(json.dumps(encoded(fault))))
        page = draw_all({0: FaultToDraw(from_shard, "python")})[0]
        assert "undrawn" not in page
        assert f"Output {evidence[-1].name}".strip() in page

        assert fault.repro, fault.notes
        with pytest.raises(SystemExit, match=r"FAULT: .* elements are wrong"):
            runpy.run_path(tmp_path / fault.repro)
        with monkeypatch.context() as mended:
            mended.setattr(reference_runtime, "wrong", reference_runtime.right)
            runpy.run_path(tmp_path / fault.repro)


def assert_sound_model(trial):
    model = to_model(any_call(trial))
    constants = [model.graph.node[0].input[i] for i in trial.case.placement.constant_inputs]
    assert [tensor.name for tensor in model.graph.initializer] == constants
    # The checker refuses a deprecated version, and takes an empty list for a missing attribute.
    case = trial.case
    lists = [value for value in case.attributes.values() if isinstance(value, list)]
    if all(lists) and not onnx.defs.get_schema(case.op, case.opset).deprecated:
        onnx.checker.check_model(model)
