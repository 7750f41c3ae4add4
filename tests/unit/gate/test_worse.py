"""What is worse than the base, and what accepts it."""

from types import SimpleNamespace

import pytest

from kernelproof.bench.interleaved import PairedTimes
from kernelproof.core.gate_results import GateResults
from kernelproof.core.results import Fault
from kernelproof.gate import speed
from kernelproof.gate.harm import got_worse, is_beyond
from kernelproof.gate.keys import key_of
from kernelproof.judge.finding import Finding
from kernelproof.run.record import Record
from kernelproof.run.settings import Settings
from kernelproof.run.workers.worker import WorkerDied


def record(base, target, name="", **traits):
    """Each side is a verdict, or the symptom of a failure."""
    base, target = (
        Finding(side) if side in ("passed", "declined", "not run") else Finding("failed", side)
        for side in (base, target)
    )
    return Record(name, {"dtype": "float32", **traits}, 1, target, base)


@pytest.mark.parametrize(
    ("less", "more"),
    [
        ("wrong values", "write out of bounds"),
        ("wrong values", "hang"),
        ("unwritten output", "memory fault"),
        ("crash", "sanitizer: out-of-bounds write"),
        ("stray KeyError (negative size)", "accepted invalid input (negative size)"),
        ("refused a valid case", "wrong values"),
        ("not run", "wrong values"),
    ],
)
def test_more_harm_is_worse(less, more):
    assert got_worse(record(less, more))
    assert not got_worse(record(more, less))
    assert not got_worse(record(more, more))


def test_an_old_fault_accepts_no_case_that_ran_better_on_the_base():
    old, new = record("crash", "crash"), record("passed", "crash")
    cases = [record(base, "crash") for base in ("passed", "wrong values", "declined", "crash")]
    assert [is_beyond(old, case) for case in cases] == [True, True, False, False]
    assert not any(is_beyond(new, case) for case in cases)


def key(failing, where, accepted=()):
    """Of ten cases, the first four are `large`."""
    found = [
        record("passed", "wrong values" if n in failing else "passed", str(n), large=n < 4) for n in range(10)
    ]
    fault = Fault("", "Pad", "agreement", "failed", "wrong values", len(failing), where, "", "")
    return key_of(fault, [found[n] for n in failing], found, accepted)


def test_a_key_names_its_cases_unless_its_predicate_does():
    large = {"large": [True]}
    assert key(range(4), large) == ("Pad agreement: wrong values where large", "")
    assert key(range(10), {})[0] != "Pad agreement: wrong values"
    first, _ = key([1, 2], large)
    assert key([1, 2], {}, [first]) == (first, "")
    assert all(key(others, large, [first])[0] != first for others in ([1, 3], [1, 2, 3]))


def test_a_key_holds_when_the_fault_is_described_by_other_traits():
    older = "Pad agreement: wrong values where large, dtype is float16 or float32"
    assert key(range(4), {"large": [True]}, [older]) == (older, "")
    assert key(range(5), {}, [older])[0] != older
    assert key(range(4), {"large": [True]}, [older.replace("wrong values", "crash")])[0].endswith(
        "where large"
    )


def test_a_loose_key_still_accepts_and_its_warning_gives_the_exact_one():
    named, warning = key([1, 2], {}, ["Pad agreement: wrong values"])
    assert named == "Pad agreement: wrong values"
    assert key([1, 2], {})[0] in warning


def timed(monkeypatch, call):
    monkeypatch.setattr(speed, "Worker", lambda *_: SimpleNamespace(call=call, close=lambda: None))
    found = GateResults(None, None, [])
    speed.compare_speed(None, Settings(), ["Pad"], found)
    return found


def test_timing_that_breaks_off_fails(monkeypatch):
    def crash(*_, seconds):
        raise WorkerDied("crash", "killed by SIGSEGV")

    found = timed(monkeypatch, crash)
    assert found.verdict == "failed"
    assert "SIGSEGV" in found.problems[0]


@pytest.mark.parametrize(("side", "verdict"), [("the base", "passed"), ("the change", "failed")])
def test_a_workload_that_only_the_base_gets_right_is_a_regression(monkeypatch, side, verdict):
    found = timed(
        monkeypatch, lambda *_, seconds: [PairedTimes("halo", "Pad", reason=f"{side} failed: wrong")]
    )
    assert (found.verdict, list(found.not_run)) == (verdict, ["speed"])
