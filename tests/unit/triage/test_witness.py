"""The case that is blamed is the one that did it."""

import contextlib
import subprocess
import sys
import time
from dataclasses import replace
from itertools import count

import pytest
from command_line import QUICK, kernelproof, python_target

from kernelproof.generate.plan import PROFILES
from kernelproof.judge.known import load_known
from kernelproof.run.runner import Runner
from kernelproof.run.scope import Scope
from kernelproof.run.settings import Settings
from kernelproof.run.triage.shrinking import CUT_SHORT, NOT_CONFIRMED
from kernelproof.run.workers.log import last_words
from kernelproof.targets.spec import TargetSpec

OP = "--op", "ConstantOfShape", "--check", "agreement", *QUICK
# Each of its outputs is right. A NaN lights a fuse, which burns for five more calls.
DAMAGING = """
state = vars(run)
if 'fuse' in state: state['fuse'] -= 1
if state.get('fuse') == 0: os.write(2, b'corrupted size vs. prev_size\\n'); os.abort()
if output.dtype.kind == 'f' and np.isnan(output).any(): state.setdefault('fuse', 5)
"""


@pytest.fixture(scope="module")
def damaged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("damaged")
    target = "--target", python_target(folder, DAMAGING)
    return folder, target, kernelproof(folder, "check", *target, *OP, "--jobs", 1).expect(1)


def test_a_later_crash_is_blamed_on_the_case_that_did_the_damage(damaged):
    (fault,) = damaged[2].faults
    assert (fault["symptom"], fault["where"]) == ("crash later", {"nan_data": [True]})
    assert "[nan]" in fault["case"]
    assert "call 5 after this one" in fault["message"]
    assert "corrupted size" in fault["message"]


def test_its_saved_case_and_its_script_show_it_until_it_is_mended(damaged):
    folder, target, run = damaged
    (fault,) = run.faults
    assert "crash later" in kernelproof(folder, "replay", run.out / fault["folder"], *target).expect(1).stdout
    assert subprocess.run([sys.executable, run.out / fault["repro"]], cwd=folder).returncode == 1
    kernelproof(
        folder, "replay", run.out / fault["folder"], "--target", python_target(folder, "", "b")
    ).expect(0)


def test_once_it_is_known_other_seeds_pass_and_other_damage_does_not(damaged):
    folder, target, _ = damaged
    kernelproof(folder, "check", *target, *OP, "--write-known", "known.toml", "--out", "more").expect(0)
    (entry,) = load_known(folder / "known.toml").faults
    assert entry.witness.then
    known = *OP, "--known", "known.toml", "--seed", 5, "--out", "more"
    kernelproof(folder, "check", *target, *known).expect(0)
    elsewhere = (folder / "known.toml").read_text().replace("\nop = ", '\ndevice = "cuda"\nop = ')
    (folder / "elsewhere.toml").write_text(elsewhere)
    kernelproof(folder, "check", *target, *OP, "--known", "elsewhere.toml", "--out", "other").expect(1)
    worse = python_target(
        folder, DAMAGING + "if output.dtype == np.uint8: state.setdefault('fuse', 2)", "worse"
    )
    assert "uint8" in kernelproof(folder, "check", "--target", worse, *known).expect(1).stdout


def test_the_gate_sees_a_later_crash(damaged):
    folder, target, _ = damaged
    arguments = *target, "--base", python_target(folder, "", "base"), "--op", "ConstantOfShape", *QUICK
    assert "crash later" in kernelproof(folder, "gate", *arguments, "--out", "gate").expect(1).stdout


def section(tmp_path, monkeypatch, body, **profile):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(PROFILES, "quick", replace(PROFILES["quick"], **profile))
    target = TargetSpec.parse(python_target(tmp_path, body))
    with contextlib.closing(Runner(Scope.of(Settings(target, profile="quick", jobs=1)))) as runner:
        return runner.section("ConstantOfShape", "agreement")


@pytest.mark.parametrize(
    ("deed", "symptom"),
    [("os.abort()", "crash that does not repeat"), ("output = output[..., None]", "wrong shape")],
)
def test_what_happens_once_fails_the_run_and_is_not_blamed_on_its_case(tmp_path, monkeypatch, deed, symptom):
    body = f"""vars(run)['calls'] = vars(run).get('calls', 0) + 1
if run.calls == 20 and not os.path.exists('done'): open('done', 'w').close(); {deed}"""
    (fault,) = section(tmp_path, monkeypatch, body).faults
    assert (fault.symptom, fault.notes, fault.erratic) == (symptom, [NOT_CONFIRMED], True)


def test_shrinking_says_when_it_was_cut_short_and_does_not_look_at_the_clock(tmp_path, monkeypatch):
    body = "if output.size > 70: output = output[..., None]"
    (whole,), (cut,) = (section(tmp_path, monkeypatch, body, attempts=n).faults for n in (400, 5))
    assert (whole.notes, cut.notes) == ([], [CUT_SHORT])
    assert "[71]" in whole.case
    # Each look at Hypothesis's clock finds it an hour later.
    hours = count(step=3600)
    monkeypatch.setattr(time, "perf_counter", lambda: float(next(hours)))
    assert section(tmp_path, monkeypatch, body, attempts=400).faults[0].id == whole.id


def test_a_panic_keeps_its_text_before_a_long_backtrace(tmp_path, monkeypatch):
    panic = (
        "b'thread main panicked at pad.rs:7:\\nindex 9 is out of range\\n' + b'  frame\\n' * 7000 + b'end'"
    )
    (fault,) = section(tmp_path, monkeypatch, f"if output.ndim == 3: os.write(2, {panic}); os.abort()").faults
    assert "panicked at pad.rs:7:\nindex 9 is out of range" in fault.message
    assert fault.message.endswith("frame\nend")
    assert len(fault.message) < 1000


def test_a_panic_is_found_among_a_log():
    assert "panicked at\nthe reason" in last_words(
        "info\n" * 50 + "panicked at\nthe reason\n" + "frame\n" * 50
    )


FLAKE = """[[fault]]
reason = "Seen once."
op = "ConstantOfShape"
symptom = "{}"
erratic = {}
where = {{ dtype = ["float32", "uint8"] }}
witness = {{ opset = 9, inputs = [{{ dtype = "int64", shape = [1], values = [1] }}] }}
"""


@pytest.mark.parametrize(
    "command", [("check", "--check", "agreement"), ("gate", "--base", "python:base:run")]
)
def test_a_known_flake_excuses_no_crash_that_repeats(tmp_path, command):
    (tmp_path / "known.toml").write_text(FLAKE.format("crash that does not repeat", "true"))
    python_target(tmp_path, "", "base")
    target = "--target", python_target(tmp_path, "if output.dtype == np.uint8: os.abort()")
    arguments = *command, *target, "--op", "ConstantOfShape", *QUICK, "--known", "known.toml"
    assert "SIGABRT" in kernelproof(tmp_path, *arguments).expect(1).stdout


def test_a_death_is_not_lost_behind_its_victims_known_fault(tmp_path):
    (tmp_path / "known.toml").write_text(FLAKE.format("wrong shape", "false"))
    body = """vars(run)['calls'] = vars(run).get('calls', 0) + 1
if output.dtype == np.float32:
    output = output[..., None]
    if run.calls > 9 and not os.path.exists('done'): open('done', 'w').close(); os.abort()"""
    arguments = "--target", python_target(tmp_path, body), *OP, "--known", "known.toml", "--jobs", 1
    faults = kernelproof(tmp_path, "check", *arguments).expect(1).faults
    assert [fault["symptom"] for fault in faults if fault["verdict"] == "failed"] == [
        "crash that does not repeat"
    ]


def test_a_death_on_a_known_witness_is_not_lost(tmp_path):
    (tmp_path / "known.toml").write_text(FLAKE.format("wrong shape", "false").replace("[1] }", "[1234] }"))
    body = """if output.dtype == np.float32: output = output[..., None]
if output.size == 1234 and not os.path.exists('done'): open('done', 'w').close(); os.abort()"""
    arguments = "--target", python_target(tmp_path, body), *OP, "--known", "known.toml", "--jobs", 1
    assert (
        "died on a case of the known-faults file"
        in kernelproof(tmp_path, "check", *arguments).expect(1).stdout
    )
