import math
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest
from generated import drawn, trials
from onnx import defs

from kernelproof import references
from kernelproof.core.dtypes import bits_of
from kernelproof.core.trial import Trial
from kernelproof.generate.cells import cells, cells_of
from kernelproof.generate.draws import generate, shrink
from kernelproof.generate.plan import PROFILES, plan
from kernelproof.generate.trim import trim
from kernelproof.judge.capture_script import capture_script
from kernelproof.judge.solved import SolvedTrial
from kernelproof.operators.families.layout.pad_amounts import amounts_of
from kernelproof.operators.registry import OPERATORS
from kernelproof.operators.solving import call_of
from kernelproof.operators.traits import traits_of
from kernelproof.references.families.sample.grid_sample import pixel_coordinates

every_operator = pytest.mark.parametrize("op", OPERATORS)


def test_ci_has_ten_thousand_distinct_cases_and_deep_plans_two_hundred_thousand():
    checks = ("agreement", "capture", "rejection")
    assert len({trial.id for op in OPERATORS for check in checks for trial in trials(op, check)}) >= 10_000
    assert sum(d.count for op in OPERATORS for d in plan(op, "agreement", PROFILES["deep"], 0)) >= 200_000


@every_operator
def test_valid_cases_are_valid(op):
    assert not [trial.case for trial in trials(op) + trials(op, "capture") if SolvedTrial(trial).objection]


@every_operator
def test_every_cell_has_a_case_with_several_elements(op):
    covered = {
        key
        for trial, traits, _ in drawn(op)
        if math.prod(call_of(trial.case).output.shape) >= 4 and traits.get("pads", True)
        for key in cells_of(op, traits)
    }
    assert covered == set(cells(op))
    assert sum(draws.cell is not None for _, _, draws in drawn(op)) < len(drawn(op)) / 3


@every_operator
def test_cells_follow_the_schemas(op):
    schemas = [schema for schema in defs.get_all_schemas_with_history() if schema.name == op]
    for schema in schemas:
        dtypes = {c.dtype for c in cells(op) if (c.version, c.role) == (schema.since_version, "dtype")}
        assert len(dtypes) == len(schema.outputs[0].types)
    assert {cell.version for cell in cells(op)} == {schema.since_version for schema in schemas}


@every_operator
def test_every_flag_is_drawn_both_ways(op):
    flags = {name for name, value in drawn(op)[0][1].items() if isinstance(value, bool)}
    # Long axes are left to `deep`, and only Pad has ranks above 6 and GridSample no shape inputs.
    flags -= {"long_axis"} | ({"high_rank"} if op != "Pad" else set())
    flags -= {"host_inputs"} if op == "GridSample" else set()
    assert {(name, traits[name]) for _, traits, _ in drawn(op) for name in flags} == {
        (name, value) for name in flags for value in (False, True)
    }


@every_operator
def test_every_defect_is_drawn_and_has_to_be_refused(op):
    rejections = trials(op, "rejection")
    assert {trial.defect for trial in rejections} == set(OPERATORS[op].defects)
    for trial in rejections:
        solved = SolvedTrial(trial)
        invalid = isinstance(solved.objection, references.Invalid)
        assert invalid or trial.case.placement.flaw or solved.beyond_our_kernels, trial.defect
        assert not SolvedTrial(Trial("agreement", trial.parent)).objection


@every_operator
def test_a_capture_changes_the_data_and_then_the_shape(op):
    for trial in trials(op, "capture"):
        script = capture_script(trial.case)
        assert script.earlier.output == script.final.output
        assert script.other.output != script.final.output or not script.final.output.shape or op == "Pad"
        fixed = {*script.shape_inputs, *trial.case.placement.host_inputs}
        for index, (before, after) in enumerate(
            zip(script.earlier.case.inputs, trial.case.inputs, strict=True)
        ):
            if after is not None and after.size:
                assert (before.tobytes() == after.tobytes()) == (index in fixed)


@pytest.mark.parametrize("op", ["ConstantOfShape", "Pad"])
def test_shapes_reach_every_rank_and_edge(op):
    shapes = [call_of(trial.case).output.shape for trial in trials(op)]
    assert {len(shape) for shape in shapes} >= set(range(7)) | ({32} if op == "Pad" else set())
    assert {length for shape in shapes for length in shape} >= {0, 1, 15, 16, 17, 31, 33, 255, 257}
    assert max(map(math.prod, shapes)) > 2**14


@every_operator
def test_outputs_and_inputs_outgrow_16_bit_indices(op):
    cases = [trial.case for trial in trials(op)]
    assert sum(math.prod(call_of(case).output.shape) > 2**15 for case in cases) >= 3
    if op in ("Pad", "OneHot", "GridSample"):
        assert sum(case.inputs[0].size > 2**15 for case in cases) >= 3
    if op == "GridSample":
        assert sum(math.prod(case.inputs[1].shape[1:-1]) > 2**15 for case in cases) >= 3


def test_a_large_case_has_its_own_path_or_small_blocks():
    large = [trial.case.placement for trial in trials("OneHot") if trial.case.inputs[0].size > 2**13]
    assert {(bool(one.path), bool(one.max_blocks)) for one in large} - {(False, True)} == {
        (False, False),
        (True, True),
    }


def test_pads_fill_whole_tiles_in_every_mode():
    cases = [trial.case for trial in trials("Pad") if trial.case.inputs[0].ndim]
    long = [case for case in cases if max(amounts_of(case)[-1]) > 4096 and not case.placement.max_blocks]
    modes = {case.attributes.get("mode", "constant") for case in long}
    assert modes == {"constant", "reflect", "edge", "wrap"}


def test_data_holds_the_values_that_conversions_lose():
    data = [trial.case.inputs[0] for trial in trials("Pad")]
    floats = set(
        np.concatenate([bits_of(array).ravel() for array in data if array.dtype == np.float32]).tolist()
    )
    assert floats >= {0x80000000, 0x7F800000, 0xFF800000, 0x7F800001, 0x7FC00005, 1}
    integers = set(np.concatenate([array.ravel() for array in data if array.dtype == np.int64]).tolist())
    assert integers >= {-(2**63), 2**63 - 1, 2**53 + 1}


def test_grids_hold_ties_and_coordinates_that_overflow_float32():
    ties = overflows = subnormal = 0
    for trial, traits, _ in drawn("GridSample"):
        x, grid = trial.case.inputs
        pixels = pixel_coordinates(trial.case.attributes, x.shape, grid)
        finite = pixels[np.isfinite(pixels)]
        ties += traits["mode"] == "nearest" and bool((finite % 1 == 0.5).any())
        everyday = (traits["mode"], traits["padding_mode"], x.ndim, x.dtype) == (
            "linear",
            "zeros",
            4,
            grid.dtype,
        )
        overflows += everyday and bool((abs(finite) > 3.5e38).any()) and not traits["empty"]
        if x.dtype == np.float32:
            subnormal += bool(((x != 0) & (abs(x) < ml_dtypes.finfo(x.dtype).smallest_normal)).any())
    assert min(ties, subnormal) > 50
    assert overflows >= 10


def test_deep_reaches_the_axis_whose_last_index_float32_rounds_up():
    heavy = [draws for draws in plan("GridSample", "agreement", PROFILES["deep"], 0) if draws.heavy]
    lengths = (max(trial.case.inputs[0].shape) for draws in heavy for trial in generate(draws))
    assert 16_777_220 in lengths


def test_shrinking_finds_the_smallest_case():
    def fails(trial):
        traits = traits_of(trial)
        return traits["mode"] == "wrap" and traits["crops_and_pads_one_axis"]

    start, _, draws = max(
        (found for found in drawn("Pad") if fails(found[0])), key=lambda f: f[0].case.inputs[0].size
    )
    data, pads = trim(shrink(draws, start.id, fails, seconds=60), fails, math.inf).case.inputs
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
