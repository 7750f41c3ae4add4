import itertools
import math
import random
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from generated import drawn, every_operator, every_operator_in_full, trials
from onnx import defs

from kernelproof import backend, references
from kernelproof.core.case import Case
from kernelproof.core.dtypes import dtype_name
from kernelproof.core.trial import CHECKS, Trial
from kernelproof.generate.cells import cells, cells_of
from kernelproof.generate.draws import generate, shrink
from kernelproof.generate.kinds import draw_kind
from kernelproof.generate.plan import PROFILES, plan
from kernelproof.generate.trim import trim
from kernelproof.judge.more_calls import _other_data, capture_script
from kernelproof.judge.solved import SolvedTrial
from kernelproof.operators.choices import Choices
from kernelproof.operators.defects import defects_of
from kernelproof.operators.registry import OPERATORS
from kernelproof.operators.solving import call_of, objection_to
from kernelproof.operators.traits import traits_of


def largest(case):
    """The outputs' elements, which our kernels spread over threads. Other operators may reduce an input."""
    outputs = sum(math.prod(output.shape) for output in call_of(case).outputs)
    return (
        outputs
        if case.op in backend.OPERATORS
        else max([outputs, *(first.size for first in case.inputs[:1])])
    )


def test_ci_has_ten_thousand_distinct_cases_for_our_kernels_and_deep_plans_two_hundred_thousand():
    ops = backend.OPERATORS
    assert len({trial.id for op in ops for check in CHECKS for trial in trials(op, check)}) >= 10_000
    assert sum(d.count for op in ops for d in plan(op, "agreement", PROFILES["deep"], 0)) >= 200_000


@every_operator_in_full
def test_valid_cases_are_valid(op):
    assert not [trial.case for trial in trials(op) + trials(op, "capture") if SolvedTrial(trial).objection]


@every_operator_in_full
def test_every_cell_has_a_case_with_several_elements(op):
    covered = {
        key for trial, traits, _ in drawn(op) if largest(trial.case) >= 4 for key in cells_of(op, traits)
    }
    assert covered == set(cells(op))
    assert sum(draws.cell is not None for _, _, draws in drawn(op)) < len(drawn(op)) / 2


@every_operator
def test_cells_hold_every_dtype_of_every_type_variable(op):
    for schema in defs.get_all_schemas_with_history():
        if (schema.name, schema.domain) == (op, "") and schema.since_version in OPERATORS[
            op
        ].reference.versions:
            found = {(c.role, c.dtype) for c in cells(op) if c.version == schema.since_version}
            counts = [
                sum(t.startswith("tensor(") for t in c.allowed_type_strs) for c in schema.type_constraints
            ]
            assert len(found) == max(1, sum(count for count in counts if count > 1))


@every_operator_in_full
def test_every_dtype_is_drawn_freely_and_not_only_for_its_cell(op):
    """What our own kernels decline is drawn like anything else."""
    operator, rng = OPERATORS[op], random.Random(0)
    kinds = [draw_kind(Choices(rng.randrange), operator, None) for _ in range(5000)]
    assert {dtype_name(kind.dtype) for kind in kinds} == {c.dtype for c in cells(op) if c.role == "dtype"}


@every_operator_in_full
def test_every_flag_is_drawn_both_ways(op):
    operator = OPERATORS[op]
    own = operator.traits(trials(op)[0].case)
    flags = {name for name, value in own.items() if isinstance(value, bool)}
    flags |= {"empty", "large", "unaligned", "small_grid", "wide_indices", "forced_path"}
    flags |= {"host_inputs"} if operator.shape_inputs else set()
    # An output that describes a tensor stays small.
    flags -= {"Shape": {"large"}, "Size": {"large", "empty"}}.get(op, set())
    unseen = {(name, value) for name in flags for value in (False, True)}
    long = (
        trial
        for draws in plan(op, "agreement", PROFILES["deep"], 0)
        if draws.heavy
        for trial in generate(draws)
    )
    for traits in itertools.chain((traits for _, traits, _ in drawn(op)), map(traits_of, long)):
        if not (unseen := unseen - traits.items()):
            break
    assert not unseen


@every_operator_in_full
def test_every_defect_is_drawn_and_has_to_be_refused(op):
    rejections = trials(op, "rejection")
    assert {trial.defect for trial in rejections} == set(defects_of(OPERATORS[op]))
    for trial in rejections:
        solved = SolvedTrial(trial)
        invalid = isinstance(solved.objection, references.Invalid)
        assert invalid or trial.case.placement.flaw or solved.beyond_our_kernels, trial.defect
        assert not objection_to(trial.parent)


@every_operator_in_full
def test_a_capture_changes_the_data_and_then_the_shape(op):
    movable, moved, resized = Counter(), Counter(), 0
    for trial in trials(op, "capture"):
        script = capture_script(trial.case)
        assert script.earlier.outputs == script.final.outputs
        assert not objection_to(script.earlier.case)
        assert not objection_to(script.other.case)
        assert script.other.elements <= 4 * script.final.elements + 2**14
        resized += script.other is not script.final
        if op in backend.OPERATORS:  # Their rules of capture turn on the output's shape.
            assert script.other.outputs != script.final.outputs or not script.final.outputs[0].shape
        fixed = {*script.shape_inputs, *trial.case.placement.host_inputs}
        for index, (before, after) in enumerate(
            zip(script.earlier.case.inputs, trial.case.inputs, strict=True)
        ):
            if index in fixed:
                assert before is after
            elif after is not None and after.size and after.dtype != object:
                movable[index] += 1
                moved[index] += before.tobytes() != after.tobytes()
                # An input stays only where the reference takes no other contents.
                others = (script.earlier.case.with_input(index, other) for other in _other_data(after))
                assert before is not after or all(
                    objection_to(other) or call_of(other).outputs != script.final.outputs for other in others
                )
    assert resized > 0.75 * len(trials(op, "capture")) or op == "Constant"
    assert all(2 * moved[index] > count for index, count in movable.items())


@pytest.mark.parametrize(
    ("shape", "other"), [([34017], (34018,)), ([3], (3, 3)), ([0, 2**20, 2**20], (0, 2**20, 2**20, 0))]
)
def test_a_capture_resizes_to_a_call_of_about_the_same_size(shape, other):
    script = capture_script(Case("ConstantOfShape", 25, {}, (np.int64(shape),)))
    assert script.other.outputs[0].shape == other


def test_trimming_tries_no_case_that_is_far_larger():
    sizes = []

    def fails(trial):
        sizes.append(call_of(trial.case).elements)
        return False

    # Without its crop, this one would have 100 times the output.
    case = Case("Pad", 25, {}, (np.ones((100, 1), np.float32), np.int64([-99, 0, 0, 10_000])))
    trim(Trial("agreement", case), fails)
    assert sizes
    assert max(sizes) < 60_000


@every_operator_in_full
def test_tensors_outgrow_16_bit_indices(op):
    cases = [trial.case for trial in trials(op)]
    assert sum(largest(case) > 2**15 for case in cases) >= 3
    if cases[0].inputs and 0 not in OPERATORS[op].shape_inputs:
        assert (
            sum(sum(array.size for array in case.inputs if array is not None) > 2**15 for case in cases) >= 3
        )


def test_shrinking_finds_the_smallest_case():
    def fails(trial):
        traits = traits_of(trial)
        return traits["mode"] == "wrap" and traits["crops_and_pads_one_axis"]

    start, _, draws = max(
        (found for found in drawn("Pad") if fails(found[0])), key=lambda f: f[0].case.inputs[0].size
    )
    data, pads = trim(shrink(draws, start.id, fails), fails).case.inputs
    assert (data.tolist(), sorted(pads.tolist())) == ([1.0, 2.0], [-1, 1])


IDS = """
from kernelproof.generate.draws import generate
from kernelproof.generate.plan import PROFILES, plan
print(*(trial.id for draws in plan("Pad", "agreement", PROFILES["quick"], 0) for trial in generate(draws)))
"""


def test_imported_modules_do_not_change_the_cases(tmp_path):
    """An edited launcher is such a module, with other constants in it."""
    (tmp_path / "launcher.py").write_text(f"SIZES = {list(range(-300, 5000, 7))}\n")
    done = subprocess.run(
        [sys.executable, "-B", "-c", "import launcher" + IDS], cwd=tmp_path, capture_output=True, text=True
    )
    here = [trial.id for draws in plan("Pad", "agreement", PROFILES["quick"], 0) for trial in generate(draws)]
    assert done.stdout.split() == here
    assert [path.name for path in tmp_path.iterdir()] == ["launcher.py"]


def test_seeds_differ():
    first, second = (
        {t.id for d in plan("OneHot", "agreement", PROFILES["quick"], seed) for t in generate(d)}
        for seed in (1, 2)
    )
    assert len(first & second) <= 1  # The minimal case.
