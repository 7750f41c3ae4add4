"""What the strategies of single operators have to reach, beyond what all do."""

import math

import ml_dtypes
import numpy as np
import pytest
from generated import drawn, trials
from onnx import TensorProto

from kernelproof.core.dtypes import bits_of
from kernelproof.generate.cells import cells, cells_of
from kernelproof.generate.draws import generate
from kernelproof.generate.plan import PROFILES, plan
from kernelproof.operators.families.layout.pad_amounts import amounts_of
from kernelproof.operators.solving import call_of
from kernelproof.references.families.sample.grid_sample import pixel_coordinates


def output_shapes(op):
    return [call_of(trial.case).outputs[0].shape for trial in trials(op)]


@pytest.mark.parametrize(("op", "ranks"), [("ConstantOfShape", range(7)), ("Pad", [*range(7), 32])])
def test_shapes_reach_every_rank_and_edge(op, ranks):
    shapes = output_shapes(op)
    assert {len(shape) for shape in shapes} >= set(ranks)
    assert {length for shape in shapes for length in shape} >= {0, 1, 15, 16, 17, 31, 33, 255, 257}


def test_every_cell_of_pad_has_a_case_that_pads():
    padding = {key for _, traits, _ in drawn("Pad") if traits["pads"] for key in cells_of("Pad", traits)}
    assert padding == set(cells("Pad"))


def test_grids_outgrow_16_bit_indices_and_three_axes():
    grids = [trial.case.inputs[1] for trial in trials("GridSample")]
    assert sum(math.prod(grid.shape[1:-1]) > 2**15 for grid in grids) >= 3
    assert {grid.shape[-1] for grid in grids} == {1, 2, 3, 4}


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


@pytest.mark.assurance
def test_deep_reaches_the_axis_whose_last_index_float32_rounds_up():
    heavy = [draws for draws in plan("GridSample", "agreement", PROFILES["deep"], 0) if draws.heavy]
    lengths = (max(trial.case.inputs[0].shape) for draws in heavy for trial in generate(draws))
    assert 16_777_220 in lengths


@pytest.mark.parametrize("op", ["HannWindow", "HammingWindow", "BlackmanWindow"])
def test_deep_reaches_a_16_bit_window_whose_size_float32_rounds_up(op):
    heavy = [draws for draws in plan(op, "agreement", PROFILES["deep"], 0) if draws.heavy and draws.count]
    cases = [trial.case for draws in heavy for trial in generate(draws)]
    dtypes = {case.attributes.get("output_datatype") for case in cases if case.inputs[0] == 16_777_219}
    assert dtypes & {TensorProto.FLOAT16, TensorProto.BFLOAT16}
