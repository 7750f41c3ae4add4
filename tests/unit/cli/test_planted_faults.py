"""Faults outside the CUDA text. CI tries each once; `assurance` tries the `ci` profile on many seeds."""

import os
from pathlib import Path

import planted_faults
import pytest
from command_line import kernelproof

ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(planted_faults.__file__).parent)}
# The wrapper, its operator, the check that catches it, and what the fault's report has to say.
FAULTS = [
    ("BakedValue", "Pad", "capture", ""),
    ("FreedScratch", "OneHot", "capture", ""),
    ("SkippedSignatureCheck", "ConstantOfShape", "capture", ""),
    ("RefusalAfterWrite", "HannWindow", "rejection", "write before refusal"),
    ("Int64ThroughFloat", "Pad", "agreement", "int64"),
    ("FirstGridForAll", "GridSample", "agreement", "batched"),
    ("TiesAwayFromZero", "GridSample", "agreement", "nearest"),
]
RUNS = [("quick", 0), *(pytest.param("ci", seed, marks=pytest.mark.assurance) for seed in range(5))]
each_run = pytest.mark.parametrize(("profile", "seed"), RUNS)


@each_run
@pytest.mark.parametrize(("wrapper", "op", "check", "clue"), FAULTS, ids=[fault[0] for fault in FAULTS])
def test_the_suite_catches(tmp_path, wrapper, op, check, clue, profile, seed):
    target = planted_faults.package(tmp_path, wrapper)
    arguments = "--target", target, "--op", op, "--profile", profile, "--seed", seed
    if wrapper == "Int64ThroughFloat":
        # Few quick cases have an int64 fill that a float cannot hold.
        arguments += "--profile", "ci", "--check", check
    run = kernelproof(tmp_path, "check", *arguments).expect(1)
    assert any(clue in f"{f['symptom']} {f['where']} {f['case']}" for f in run.section(op, check)["faults"])
    assert not any(fault["symptom"].startswith("stray") for fault in run.faults)
    if wrapper == "RefusalAfterWrite":
        (fault,) = run.faults
        assert len(fault["also"]) >= 3
    if check != "agreement":
        assert not run.section(op)["faults"]
        saved = run.out / run.section(op, check)["faults"][0]["folder"]
        replay = kernelproof(tmp_path, "replay", saved, "--target", target).expect(1)
        assert f"({op} {check})" in replay.stdout


@each_run
def test_half_precision_coordinates_fail_under_strict(tmp_path, profile, seed):
    target = "--target", "python:planted_faults:half_precision_coordinates"
    arguments = *target, "--op", "GridSample", "--profile", profile, "--seed", seed
    run = kernelproof(tmp_path, "check", *arguments, "--strict", env=ENVIRONMENT).expect(1)
    fault = next(fault for fault in run.faults if "half-precision arithmetic" in fault["symptom"])
    lenient = kernelproof(tmp_path, "replay", run.out / fault["folder"], *target, env=ENVIRONMENT).expect(0)
    assert "1 disputed" in lenient.stdout


@pytest.mark.assurance
@pytest.mark.parametrize("seed", range(1, 21))
def test_the_right_kernels_pass(tmp_path, seed):
    assert kernelproof(tmp_path, "check", "--seed", seed).expect(0).read()["counts"]["passed"] >= 10_000
