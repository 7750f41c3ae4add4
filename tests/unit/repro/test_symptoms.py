"""Each script runs without kernelproof: 1 on the faulty target, 0 on the mended one, 2 without one."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from command_line import QUICK, kernelproof
from repro.scripts import INVALID_PAD, PAD, REJECTION, TARGETS, fault_of

from kernelproof.core.trial import Trial
from kernelproof.run import limits

AGAIN = PAD.with_placement(run_again=True, symbolic=True)
WITH_CONSTANT = AGAIN.with_placement(constant_inputs=(1,))
SEGFAULT = "os.kill(os.getpid(), signal.SIGSEGV)"
AFTER_REFUSAL = 'if "invalid" in history and not invalid: '
ACCEPTED = "accepted invalid input (pads too long)"
CUDA_700 = "CUDA failure 700: an illegal memory access was encountered"
THEN = replace(REJECTION, then=(PAD, INVALID_PAD) * 5)

# The kind of target, the fault, the code that causes it, and what the script says.
SYMPTOMS = [
    *((kind, fault_of(PAD), "y[-1] = -0.0", "got -0.0 (0x80000000)") for kind in TARGETS),
    *((kind, fault_of(REJECTION, ACCEPTED), "invalid = False", "a refusal") for kind in ("ort", "exec")),
    ("python", fault_of(PAD, "wrong kind of answer"), "return y[None]", "expected a list of 1"),
    ("python", fault_of(REJECTION, "stray KeyError (pads too long)"), "{}[7]", "KeyError: 7"),
    ("exec", fault_of(PAD, "reported an error"), "raise OSError('no luck')", "error no luck"),
    ("backend", fault_of(PAD, "declined"), "raise NotImplementedError('gone')", "a refusal: gone"),
    (
        "ort",
        fault_of(WITH_CONSTANT, "wrong values on a later run", "run 3 of one prepared model"),
        "y[-1] = run == 3",
        "run 3 of one",
    ),
    ("backend", fault_of(AGAIN, "refusal on a later run"), "invalid = run == 2", "got a refusal"),
    ("backend", fault_of(AGAIN, "crash"), "if run == 3: os._exit(0)", "exit status 0"),
    (
        "python",
        fault_of(REJECTION, "wrong values after a refusal (pads too long)"),
        AFTER_REFUSAL + "y += 1",
        "3 of 3",
    ),
    ("python", fault_of(REJECTION, "wrong shape in the valid parent"), "y = y[1:]", "wrong shape"),
    ("python", fault_of(REJECTION, "broken after a refusal"), AFTER_REFUSAL + "invalid = True", "ran before"),
    ("ort", fault_of(REJECTION, "crash (pads too long)"), SEGFAULT, "Segmentation fault"),
    ("exec", fault_of(PAD, "crash"), SEGFAULT, "Segmentation fault"),
    ("python", fault_of(PAD, "device fault", CUDA_700), f"raise Refusal({CUDA_700!r})", "the device failed"),
    # It takes more cases than the recorded ones.
    ("python", fault_of(THEN, "crash later"), f"if len(history) == 25: {SEGFAULT}", "Segmentation fault"),
    ("exec", fault_of(THEN, "crash later"), "if len(history) == 11: os._exit(3)", "exit status 3"),
]  # fmt: skip


@pytest.mark.parametrize(
    ("kind", "fault", "cause", "words"), SYMPTOMS, ids=[f"{row[0]} {row[1].symptom}" for row in SYMPTOMS]
)
def test_a_script_tells_the_fault_from_its_mending(project, kind, fault, cause, words):
    project.shows(project.script(fault, kind), kind, cause, words)


def test_a_hang_ends(project):
    project.plant("time.sleep(1000)")
    status, printed = project.run(project.script(fault_of(PAD, "hang"), "exec", timeout=0.5))
    assert (status, "Timeout" in printed) == (1, True), printed


def test_memory_is_limited(project, monkeypatch):
    monkeypatch.setattr(limits, "MEMORY_LIMIT", 300 << 20)
    script = project.script(fault_of(PAD, "exhausted memory"), "python", timeout=100)
    project.shows(script, "python", "kept = np.ones(400 << 20, np.uint8); time.sleep(1000)", "300 MiB")


def test_repeats_are_written_once(project):
    other = replace(PAD, op="Concat", attributes={"axis": 0})
    trial = Trial("agreement", AGAIN, then=(AGAIN,) * 30 + (other, INVALID_PAD) * 10)
    script = project.script(fault_of(trial, "crash later"), "ort", timeout=100)
    assert "sequence = [(model, inputs, *later_inputs)] * 31\nsequence += " in script.read_text()
    assert script.read_text().count("parse_model") == 3
    assert project.run(script)[0] == 0


def test_only_a_tensor_that_no_literal_holds_is_loaded(project):
    noise = np.random.default_rng(0).random(300_000, np.float32)
    case = PAD.with_input(0, noise).with_placement(sampled=True)
    script = project.script(
        fault_of(case, message="1 of 9 sampled elements are wrong\n  at [65535]: got"), "python"
    )
    assert len(script.read_text()) < 5000
    project.shows(script, "python", "y[65535] = 7", "flat index 65535: got 7.0")
    status, printed = project.run(shutil.copy(script, project.folder))
    assert (status, "input_0.pb is missing" in printed) == (2, True)


@pytest.mark.parametrize("kind", ["python", "exec"])
def test_the_target_is_found_from_elsewhere(project, tmp_path, kind):
    project.plant("y[0] = 5")
    moved = shutil.copy(project.script(fault_of(PAD), kind), tmp_path)
    assert project.run(moved, cwd=tmp_path)[0] == 1

    mended = shutil.copytree(project.folder, tmp_path / "mended")
    (mended / "kernel.py").write_text((mended / "kernel.py").read_text().replace("y[0] = 5", ""))
    assert project.run(moved, cwd=mended)[0] == 0

    (project.folder / "adapters.py").unlink()
    status, printed = project.run(moved, cwd=tmp_path)
    assert (status, "cannot run" in printed, "adapters" in printed) == (2, True, True)


@pytest.mark.parametrize(
    "target", ["ort:Absent", "exec:no-such-program", "exec:false", "python:adapters:absent"]
)
def test_a_missing_target_is_no_verdict(project, target):
    status, printed = project.run(project.script(fault_of(PAD, "crash", "killed by SIGSEGV"), target))
    assert (status, "cannot run" in printed) == (2, True), printed


def test_a_backend_gets_the_device_of_the_run(project):
    script = project.script(fault_of(PAD), "backend", device="cuda")
    assert "prepared on CUDA" in project.run(script)[1]
    (project.folder / "no CUDA").touch()
    assert project.run(script)[0] == 2


def test_a_check_writes_scripts_that_work(project):
    (project.folder / "mine.py").write_text("def run(_, inputs): return [inputs['input_0'][None]]")
    words = ["--target", "python:mine:run", "--op", "Identity", "--check", "agreement", "--jobs", "1", *QUICK]
    run = kernelproof(project.folder, "check", *words).expect(1)
    fault = next(fault for fault in run.faults if fault["symptom"] == "wrong shape")
    assert fault["repro"] == f"{fault['folder']}/repro.py", json.dumps(fault)
    status, printed = project.run(run.out / fault["repro"])
    assert (status, "FAULT: wrong shape" in printed) == (1, True), printed
