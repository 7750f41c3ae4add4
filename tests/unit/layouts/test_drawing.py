"""Which layouts are drawn, how they shrink, and their stored forms."""

import json
import tomllib
from collections import Counter
from dataclasses import replace
from itertools import islice, product

import numpy as np
import pytest

from kernelproof.core.case import Case
from kernelproof.core.layout import Layout, LayoutClaim
from kernelproof.core.literal import placement_from, trial_from, trial_literal
from kernelproof.core.text import case_text
from kernelproof.core.trial import Trial
from kernelproof.generate.draws import generate
from kernelproof.generate.plan import PROFILES, plan
from kernelproof.generate.sweeps import Sweep, planned_trials, sweep_cases
from kernelproof.generate.trim import trim
from kernelproof.judge.known_literal import toml_value
from kernelproof.judge.more_calls import capture_script
from kernelproof.operators.claimed import layouts_in, within
from kernelproof.operators.families.layout.pad_amounts import amounts_of
from kernelproof.operators.traits import traits_of
from kernelproof.run.parts.encoding import decoded, encoded
from kernelproof.targets.catalogue import catalogue_of
from kernelproof.targets.spec import TargetSpec
from kernelproof.targets.views import strided_copy

CLAIMS = catalogue_of(TargetSpec("builtin"), ["Pad", "GridSample"]).claims
MIXED = Layout(0, (0, 2, 1), (0, -2, 1), (0, 1, 3))
DATA = np.tile(np.arange(12, dtype=np.float32).reshape(3, 4), (2, 1, 1))
CASE = Case("Pad", 18, {}, (DATA, np.zeros(6, np.int64))).with_placement(
    layouts=(MIXED,), channels_last_out=True, workspace=True
)


def test_strides_are_those_of_numpys_own_view():
    larger = np.empty((1, 4 + 3, 2 * 3 + 1), np.int8).transpose(0, 2, 1)
    view = np.broadcast_to(larger[:, 5::-2, :4], DATA.shape)
    assert CASE.strides == {0: view.strides}
    assert np.array_equal(strided_copy(DATA, view.strides), DATA)
    assert f"strides of data={list(view.strides)}" in case_text(CASE)


def test_values_that_differ_are_never_broadcast():
    other = DATA.copy()
    other[1, 0, 0] = -0.0
    assert 0 not in CASE.with_input(0, other).strides[0]
    script = capture_script(CASE)
    assert script.earlier.case.strides == script.final.case.strides == CASE.strides
    assert not np.array_equal(script.earlier.case.given(0), DATA)


def test_stored_forms_keep_the_id():
    trial = Trial("agreement", CASE)
    literal = tomllib.loads(f"witness = {toml_value(trial_literal(trial))}")["witness"]
    assert literal["placement"]["layouts"] == [
        {"input": 0, "order": [0, 2, 1], "steps": [0, -2, 1], "gaps": [0, 1, 3]}
    ]
    assert trial_from("Pad", "agreement", literal).id == trial.id != CASE.with_placement(layouts=()).id
    assert decoded(json.loads(json.dumps(encoded(trial)))).id == trial.id


@pytest.mark.parametrize(
    "change", [{"order": [0, 0]}, {"steps": [1]}, {"gaps": [0, -1]}, {"steps": [1, 2**40]}, {"axes": []}]
)
def test_a_damaged_layout_is_named(change):
    layout = {"input": 0, "order": [1, 0], "steps": [1, 1], "gaps": [0, 0]}
    with pytest.raises(ValueError, match=r"'layouts' cannot be|unknown key 'axes'"):
        placement_from({"layouts": [layout | change]})


def test_a_target_gets_only_what_it_claims():
    trial = Trial("agreement", CASE)
    assert within(trial, CLAIMS["Pad"]) is trial
    assert layouts_in(within(trial, (LayoutClaim(18, frozenset(["data"])),)).case) == ("strided data",)
    halves = LayoutClaim(18, frozenset(["data"]), True, True, {"T": frozenset([np.dtype(np.float16)])})
    assert within(trial, (halves,)).id == replace(CASE, placement=placement_from({})).id


@pytest.mark.parametrize(
    ("trait", "strides"), [("negative_stride", (-1,)), ("zero_stride", (0,)), ("last_stride_not_1", (1, 2))]
)
def test_a_fault_shrinks_to_the_layout_that_it_needs(trait, strides):
    smallest = trim(Trial("agreement", CASE), lambda trial: traits_of(trial).get(trait)).case
    assert smallest.strides == {0: strides}
    assert (smallest.placement.channels_last_out, smallest.placement.workspace) == (False, False)


def arranged_cases(op, count=None, seed=0):
    runs = (replace(one, claims=CLAIMS[op]) for one in plan(op, "agreement", PROFILES["ci"], seed))
    return list(islice((trial.case for one in runs if one.is_random for trial in generate(one)), count))


def test_half_of_the_cases_stay_row_major_and_most_have_a_workspace():
    cases = arranged_cases("GridSample", 160)
    assert 0.35 < np.mean([bool(layouts_in(case)) for case in cases]) < 0.6
    assert 0.6 < np.mean([case.placement.workspace for case in cases]) < 0.85
    assert {case.placement.path % 8 for case in cases if case.placement.path} == set(range(8))
    assert sum(map(has_vectors_of_channels, cases)) >= 10


def has_vectors_of_channels(case):
    x = case.given(0)
    return case.strides.get(0, (0, 0))[1] == 1 and x.shape[1] * x.itemsize % 16 == 0


@pytest.mark.assurance
@pytest.mark.parametrize("seed", range(3))
def test_small_cases_have_the_forms_of_fast_paths(seed):
    vectors = filter(has_vectors_of_channels, arranged_cases("GridSample", seed=seed))
    counts = Counter((case.given(0).dtype.name, bool(case.placement.input_offset)) for case in vectors)
    assert all(counts[kind] >= 5 for kind in product(("float16", "float32", "float64"), (False, True))), (
        counts
    )
    padded = [case for case in arranged_cases("Pad", seed=seed) if case.given(0).ndim > 1]
    repeating = [case for case in padded if len(case.given(0)) >= 5 and not any(amounts_of(case)[0])]
    assert len(repeating) >= 50


def test_a_large_case_stays_row_major_and_has_a_twin():
    sweep = Sweep(1 << 20, "output", ("float32",), mode="edge")
    ((_, alone),) = sweep_cases("Pad", sweep, 0)
    (goals, first), (none, twin) = planned_trials("Pad", sweep, 0, CLAIMS["Pad"])
    assert (bool(goals), bool(none), layouts_in(first.case)) == (True, False, ())
    assert layouts_in(twin.case)
    assert first.drawn_id == twin.drawn_id == alone.id
    assert [trial.id for _, trial in planned_trials("Pad", sweep, 0, ())] == [alone.id]
