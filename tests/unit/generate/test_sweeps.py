"""The large cases of `ci` and `deep`, and the means by which they are cheap."""

import math
import string
from dataclasses import replace
from functools import cache
from itertools import islice

import numpy as np
import pytest
from generated import every_operator_in_full

from kernelproof.core.case import Case
from kernelproof.core.literal import case_from, case_literal
from kernelproof.core.sampling import judged_positions
from kernelproof.generate.draws import generate
from kernelproof.generate.plan import PROFILES, batches, plan
from kernelproof.generate.shortening import shortened
from kernelproof.generate.small_cases import ranks_of
from kernelproof.generate.sweeps import Sweep, sweep_cases
from kernelproof.operators.dimensions import dimensions_of
from kernelproof.operators.families import FIRST_SEVEN
from kernelproof.operators.registry import OPERATORS
from kernelproof.operators.solving import call_of, objection_to
from kernelproof.operators.traits import traits_of
from kernelproof.references import Undefined


@cache
def large(op):
    runs = [draws for draws in plan(op, "agreement", PROFILES["ci"], 0) if isinstance(draws.recipe, Sweep)]
    return [(traits_of(trial), call_of(trial.case).tensors) for draws in runs for trial in generate(draws)]


@pytest.mark.parametrize("mode", ["linear", "nearest", "cubic"])
def test_each_axis_and_each_pair_passes_the_largest_limit_in_each_mode(mode):
    cases = [tensors for traits, tensors in large("GridSample") if traits["mode"] == mode]
    for tensor in (0, 2):
        shapes = [tensors[tensor].shape for tensors in cases if len(tensors[0].shape) == 4]
        for axis in range(4):
            assert any(shape[axis] > 65_535 for shape in shapes)
        for axis in range(3):
            assert any(max(shape) < 65_535 < shape[axis] * shape[axis + 1] for shape in shapes)
    assert any(math.prod(tensors[2].shape) > 65_535 * 256 for tensors in cases)


@pytest.mark.parametrize("limit", [64, 1024, 1 << 20])
def test_each_axis_is_also_just_past_the_other_limits(limit):
    for tensor in (0, 2):
        shapes = [tensors[tensor].shape for _, tensors in large("GridSample") if len(tensors[0].shape) == 4]
        assert all(any(limit < shape[axis] < 3 * limit for shape in shapes) for axis in range(4))


def test_attributes_vary():
    seen = {(traits["padding_mode"], traits["align_corners"]) for traits, _ in large("GridSample")}
    assert len(seen) == 6


@every_operator_in_full
def test_every_operator_grows(op):
    if op == "Constant":
        pytest.skip("it has no input to stretch")
    _, along_an_axis = next(sweep_cases(op, Sweep(65_535, "axes", ("float32",)), 0))
    assert max(math.prod(tensor.shape) for tensor in call_of(along_an_axis).tensors) > 65_535
    if op in ("Shape", "Size"):
        return  # Their outputs stay small.
    ((_, whole),) = sweep_cases(op, Sweep(1 << 20, "output", ("float32",)), 0)
    assert max(math.prod(output.shape) for output in call_of(whole).full_outputs) > 1 << 20


@pytest.mark.parametrize("op", FIRST_SEVEN)
def test_giants_pass_32_bits_one_at_a_time(op):
    giants = batches(plan(op, "agreement", PROFILES["deep"], 0, giants=True))
    (batch,) = [b for b in giants if any(getattr(draws.recipe, "past", 0) >= 2**31 for draws in b)]
    (trial,) = generate(batch[0])
    (output,) = call_of(trial.case).full_outputs
    assert math.prod(output.shape) > 2**31
    assert math.prod(output.shape) * output.dtype.itemsize > 2**32


def padded(shape, pads, tiles=None):
    case = Case(
        "Pad", 19, {}, (np.arange(1, math.prod(shape) + 1, dtype="f4").reshape(shape), np.array(pads))
    )
    return case.with_placement(tiles=(tiles, (1,))) if tiles else case


def test_dimensions_that_belong_together_are_found():
    case = Case("GridSample", 20, {}, (np.ones((2, 3, 2, 2), "f4"), np.ones((2, 2, 3, 2), "f4")))
    found = {dimension.axes for dimension in dimensions_of(case)}
    assert found == {((0, 0), (1, 0)), ((0, 1),), ((0, 2),), ((0, 3),), ((1, 1),), ((1, 2),)}


def test_only_an_axis_along_which_the_output_repeats_can_be_tiled():
    assert call_of(padded((7, 7), [0, 1, 0, 1], (100, 1))).full_outputs[0].shape == (700, 9)
    # The second keeps the axis's length, so only the values tell.
    for pads in ([1, 0, 1, 0], [1, 0, -1, 0]):
        assert isinstance(objection_to(padded((7, 7), pads, (100, 1))), Undefined)
    assert "each axis" in str(objection_to(padded((7, 7), [0] * 4, (100,))))


def test_a_tiled_case_is_stored_as_one_tile():
    case = padded((7, 7), [0, 1, 0, 1], (10**8, 1))
    assert case_from("Pad", case_literal(case)).id == case.id
    with pytest.raises(ValueError, match="'tiles' cannot be"):
        case_from("Pad", case_literal(case) | {"placement": {"tiles": [[0, 1], [1]]}})


def test_a_sample_has_the_ends_and_the_limits():
    shape, case = (3, 6_000_000), padded((1,), [0, 0])
    assert judged_positions(case, shape) is None
    at = judged_positions(case.with_placement(sampled=True), shape)
    assert {0, 18_000_000 - 1, 65_535 * 256, 2**24, 5_999_999, 6_000_000} <= set(at.tolist())
    assert (np.diff(at) > 0).all()


def test_a_large_failure_is_cut_to_its_limit_and_written_out():
    def fails(case):
        return case.input_shapes[0][0] > 65_535

    small = shortened(padded((7, 7), [0, 1, 0, 1], (15_000, 1)), fails)
    assert (small.given(0).shape, small.placement.tiles) == ((65_536, 1), ())


@pytest.mark.parametrize("op", ["ConstantOfShape", "Add", "Split"])
def test_each_axis_of_each_rank_passes_the_limit(op):
    shapes = [tensors[-1].shape for _, tensors in large(op)]
    long = {(len(shape), axis) for shape in shapes for axis, length in enumerate(shape) if length > 65_535}
    assert long == {(rank, axis) for rank in range(1, 5) for axis in range(rank)}


@pytest.mark.parametrize("seed", range(3))
def test_the_largest_sum_has_something_to_add(seed):
    ((_, case),) = sweep_cases("ReduceSum", Sweep(1 << 24, "output", ("float32",)), seed)
    assert math.prod(case.input_shapes[0]) >= 2 * math.prod(call_of(case).full_outputs[0].shape) > 2**25


@pytest.mark.parametrize("seed", range(3))
def test_the_axis_that_is_searched_is_long_under_each_switch(seed):
    cases = [case for _, case in sweep_cases("TopK", Sweep(1024, "axes", ("float32",), True), seed)]
    searched = [case for case in cases if case.input_shapes[0][case.attributes.get("axis", -1)] > 1024]
    assert {case.attributes.get("largest", 1) for case in searched} == {0, 1}


def test_a_failure_stays_tiled_if_the_reference_stops_short_of_its_size():
    inputs = (np.ones((7, 1, 40, 1), "f4"),) * 3
    case = Case("Attention", 23, {}, inputs).with_placement(tiles=((200, 1, 1, 1),) * 3)
    small = shortened(case, lambda case: case.input_shapes[0][0] > 1000)
    assert small.input_shapes[0] == (1001, 1, 40, 1)


def test_a_sweep_ends_though_an_attribute_is_free_text(monkeypatch):
    def with_any_labels(choices, kind):
        a, b, c = choices.shuffled(string.ascii_letters)[:3]
        inputs = np.ones((2, 3), "f4"), np.ones((3, 2), "f4")
        return Case("Einsum", 12, {"equation": f"{a}{b},{b}{c}->{a}{c}"}, inputs)

    ranks_of("Einsum")  # Cached, so it must not see the stand-in strategy.
    monkeypatch.setitem(OPERATORS, "Einsum", replace(OPERATORS["Einsum"], valid=with_any_labels))
    assert 20 < len(list(islice(sweep_cases("Einsum", Sweep(64, "axes", ("float32",)), 0), 200))) < 200
