"""One fault is one entry, with a predicate that the target's maintainer can read."""

import planted_faults
import pytest
from command_line import QUICK, kernelproof, python_target

from kernelproof.judge.finding import Finding
from kernelproof.operators.families import FIRST_SEVEN
from kernelproof.run.record import Record
from kernelproof.run.triage.predicates import without_implied

CARELESS = """
if node.op == 'Pad' and output.size and output.ndim == 5: os.abort()
if output.dtype == np.float64: output = output.astype(np.float32).astype(np.float64)
if node.op == 'OneHot' and output.dtype.kind == 'f': output[output == 0] = 0
if node.op.endswith('Window') and node.attributes.get('periodic') == 0: output = output[1:]
if node.op == 'ConstantOfShape' and output.dtype == np.float32 and output.size % 4:
    output.reshape(-1)[-(output.size % 4):] = 77
"""
PLACEMENT = "unaligned forced_path small_grid host_inputs wide_indices symbolic path= _offset="


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("careless")
    target = python_target(folder, CARELESS)
    source = folder / "mine.py"
    lenient = "    node.attributes.pop('stride', 0)\n    inputs = node.inputs"
    source.write_text(source.read_text().replace("    inputs = node.inputs", lenient))
    ops = [word for op in FIRST_SEVEN if op != "GridSample" for word in ("--op", op)]
    return kernelproof(folder, "check", "--target", target, *ops, *QUICK).expect(1)


def entry(run, words):
    (found,) = (fault for fault in run.faults if words in f"{fault['symptom']} {fault['diagnosis']}")
    return found


def operators(fault):
    return {place["op"] for place in (fault, *fault["also"])}


def test_each_fault_is_listed_once(run):
    assert len(run.faults) == 6
    assert operators(entry(run, "crash")) == {"Pad"}
    assert operators(entry(run, "computed in float32")) == {"ConstantOfShape", "Pad", "OneHot"}
    assert operators(entry(run, "The sign of zero is lost")) == {"OneHot"}
    assert operators(entry(run, "one too short")) == {"HannWindow", "HammingWindow", "BlackmanWindow"}
    assert operators(entry(run, "Only the last")) == {"ConstantOfShape"}
    assert len(operators(entry(run, "unknown attribute"))) == 6


def test_every_failed_case_belongs_to_an_entry(run):
    places = run.places
    for section in run.read()["sections"]:
        own = [
            place for place in places if (place["op"], place["check"]) == (section["op"], section["check"])
        ]
        assert sum(place["count"] for place in own) == section["counts"].get("failed", 0)
        assert bool(own) == bool(section["faults"] or section["merged_into"])
        assert set(section["merged_into"]) <= {fault["id"] for fault in run.faults}


def test_the_gravest_comes_first(run):
    order = [
        run.stdout.index(words) for words in (": crash", "wrong shape", "wrong values", "unknown attribute")
    ]
    assert order == sorted(order)


def test_nothing_names_what_the_target_cannot_see(run):
    assert not [word for word in PLACEMENT.split() if word in (run.out / "results.json").read_text()]


def test_a_term_that_another_implies_is_dropped():
    cases = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0), (1, 1, 1)]
    names = "pads", "crops", "crops_and_pads_one_axis"
    records = [Record("", dict(zip(names, map(bool, c), strict=True)), 1, Finding("passed")) for c in cases]
    assert list(without_implied({name: [True] for name in names}, records)) == ["crops_and_pads_one_axis"]
    assert list(without_implied({name: [True] for name in names[:2]}, records)) == ["pads", "crops"]


def test_faults_of_two_operators_stay_apart(tmp_path):
    body = "if output.dtype == np.float32: output += 1 if node.op == 'HannWindow' else 2"
    ops = "--op", "HannWindow", "--op", "BlackmanWindow", "--op", "ConstantOfShape"
    arguments = "--target", python_target(tmp_path, body), *ops, "--check", "agreement", *QUICK
    assert len(kernelproof(tmp_path, "check", *arguments).expect(1).faults) == 3


def test_two_faults_that_overlap_get_a_witness_each(tmp_path):
    body = "if output.size == 1: output[0] = 5\nif output.dtype == np.float16: output += np.float16(0.01)"
    arguments = "--target", python_target(tmp_path, body), "--op", "HannWindow", "--check", "agreement"
    half, single = sorted(
        kernelproof(tmp_path, "check", *arguments).expect(1).faults, key=lambda f: [*f["where"]]
    )
    assert (half["where"], single["where"]) == ({"dtype": ["float16"]}, {"one_element": [True]})
    assert "size: int64[] = [2]" in half["case"]
    assert "output_datatype=10" not in single["case"]


def test_a_fault_that_capture_shows_too_is_one_entry_and_one_regression(tmp_path):
    target = "--target", planted_faults.package(tmp_path, "AlwaysPeriodic"), "--op", "HannWindow", *QUICK
    (fault,) = kernelproof(tmp_path, "check", *target).expect(1).faults
    assert (fault["check"], [place["check"] for place in fault["also"]]) == ("agreement", ["capture"])
    gate = kernelproof(tmp_path, "gate", *target, "--base", "builtin", "--out", "reports/latest").expect(1)
    (change,) = (one for one in gate.read("gate.json")["changes"] if one["fault"])
    assert change["fault"]["also"]
