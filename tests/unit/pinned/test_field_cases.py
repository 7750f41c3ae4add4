"""Cases modelled on public bug reports against ONNX runtimes. The expected values are model-labelled."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from generated import drawn
from onnx import defs

from kernelproof import references
from kernelproof.core.literal import case_from, tensor_from
from kernelproof.core.predicates import matches
from kernelproof.core.trial import Trial
from kernelproof.judge.solved import SolvedTrial
from kernelproof.references.families.sample.grid_sample import pixel_coordinates

FIELD = {entry["id"]: entry for entry in json.loads(Path(__file__).with_name("field_cases.json").read_text())}


def has_ties(case):
    pixels = pixel_coordinates(case.attributes, case.inputs[0].shape, case.inputs[1])
    return bool((pixels[np.isfinite(pixels)] % 1 == 0.5).any())


# The kind of fault that each case stands for: traits, and whatever traits cannot say.
KINDS = {
    "cos-value-absent": ({"value_absent": True, "empty": False},),
    "cos-value-rank0": ({}, lambda case: np.ndim(case.attributes.get("value", [0])) == 0),
    "cos-zero-dim": ({"empty": True},),
    "cos-negative-dim": ({"defect": "negative dimension"}, lambda case: (case.inputs[0] < 0).sum() == 2),
    "cos-bfloat16": ({"dtype": "bfloat16"},),
    "pad-reflect-outer-axis": ({"mode": "reflect", "pads_outer_axis": True, "wide": False},),
    "pad-wrap-wider-than-axis": ({"mode": "wrap", "wide": True},),
    "pad-negative-crops": ({"mode": "constant", "crops": True, "pads": True, "fill_given": True},),
    "pad-int64-constant-exact": (
        {"dtype": "int64", "mode": "constant", "pads": True, "fill_given": True},
        lambda case: int(float(case.inputs[2])) != int(case.inputs[2]),
    ),
    "pad-bool": ({"dtype": "bool", "fill_given": True, "mode": "constant"},),
    "onehot-negative-index": ({"negative_index": True, "version": 11},),
    "onehot-out-of-range": (
        {"indices_dtype": "int64", "huge_index": True},
        lambda case: (
            (case.inputs[0] >= 2**32) & (case.inputs[0] % 2**32 < int(case.inputs[1].item()))
        ).any(),
    ),
    "onehot-int32-all": ({"indices_dtype": "int32"}, lambda case: case.inputs[1].dtype != np.int64),
    "hamming-true-pi": ({"version": 17, "dtype": "float32"}, lambda case: case.inputs[0] > 4),
    "hamming-opset29-coefficients": ({"version": 29, "coefficients": "default", "dtype": "float32"},),
    "hann-symmetric-length": ({"mode": "symmetric", "size_dtype": "int32"},),
    "hann-periodic-odd": ({"mode": "periodic"}, lambda case: case.inputs[0] % 2 and case.inputs[0] > 1),
    "gridsample-linear-opset20-name": ({}, lambda case: case.attributes.get("mode") == "linear"),
    "gridsample-old-name-opset20": ({"defect": "mode name of another opset"}, lambda case: case.opset >= 20),
    "gridsample-nearest-ties": ({"mode": "nearest", "version": 20}, has_ties),
    "gridsample-reflection-size-one": (
        {"padding_mode": "reflection", "align_corners": 1},
        lambda case: 1 in case.inputs[0].shape[2:],
    ),
    "gridsample-far-coordinate-zeros": ({"padding_mode": "zeros", "far_coordinate": True, "mode": "linear"},),
    "gridsample-border-beyond-2p24": ({"padding_mode": "border", "far_coordinate": True, "mode": "linear"},),
    "gridsample-float16-coordinates": (
        {"dtype": "float16", "grid_dtype": "float16", "mode": "linear"},
        lambda case: max(case.inputs[0].shape[2:]) >= 16,
    ),
    "gridsample-mixed-types": ({"dtype": "float16", "grid_dtype": "float32"},),
    "gridsample-volumetric": ({"spatial_rank": 3},),
}


@cache
def pinned(name):
    entry = FIELD[name]
    if entry["opset"] > defs.onnx_opset_version():
        pytest.skip(f"the installed onnx lacks opset {entry['opset']}")
    case = case_from(entry["op"], {key: entry[key] for key in ("opset", "attributes", "inputs")})
    return Trial("rejection" if entry["expect"] == "reject" else "agreement", case)


@pytest.mark.parametrize("name", FIELD)
def test_the_reference_gives_the_pinned_answer(name):
    solved = SolvedTrial(pinned(name))
    if solved.trial.check == "rejection":
        assert isinstance(solved.objection, references.Invalid)
    else:
        assert not solved.expectations(house=True)[0].wrong(tensor_from(FIELD[name]["expect"])).any()


@pytest.mark.parametrize("name", FIELD)
def test_our_kernels_pass(judge, name):
    finding = judge(SolvedTrial(pinned(name)))
    assert finding.verdict == "passed", finding.message


@pytest.mark.parametrize("name", FIELD)
def test_the_strategies_generate_its_kind(name):
    trial = pinned(name)
    traits, *conditions = KINDS[name]
    where = {trait: [value] for trait, value in traits.items()}
    assert any(
        matches(where, found) and all(holds(other.case) for holds in conditions)
        for other, found, _ in drawn(trial.case.op, trial.check)
    )
