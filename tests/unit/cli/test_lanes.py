"""A run of many operators, in which each job takes whole ones."""

import json
import signal
import subprocess
import time

import psutil
from command_line import COMMAND, QUICK, kernelproof, python_target

from kernelproof.operators.registry import named

OPERATORS = [word for op in named("unary")[:17] for word in ("--op", op)]
ARGUMENTS = "check", "--check", "agreement", *OPERATORS, *QUICK, "--target"


def test_it_finds_what_one_job_does(tmp_path):
    target = python_target(tmp_path, 'if node.op == "Floor": output = np.trunc(inputs[0])')
    found = []
    for jobs in (1, 2):
        run = kernelproof(tmp_path, *ARGUMENTS, target, "--jobs", jobs, "--out", jobs).expect(1)
        run.out = tmp_path / str(jobs)
        sections = run.read()["sections"]
        found.append(
            [(s["op"], s["counts"], s["cases_digest"], [f["id"] for f in s["faults"]]) for s in sections]
        )
    assert found[0] == found[1]
    assert [op for op, *_, faults in found[1] if faults] == ["Floor"]


def test_an_interruption_keeps_what_each_job_was_doing(tmp_path):
    target = python_target(tmp_path, 'if node.op in ("Sign", "Ceil"): open(node.op, "w"); time.sleep(1000)')
    command = [*COMMAND, *ARGUMENTS, target, "--jobs", "2", "--timeout", "500"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        while not all((tmp_path / op).exists() for op in ("Sign", "Ceil")) and process.poll() is None:
            time.sleep(0.05)
        family = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    alive = psutil.wait_procs(family, timeout=120)[1]
    assert not [child for child in alive if child.status() != psutil.STATUS_ZOMBIE]
    sections = json.loads((tmp_path / "reports/latest/results.json").read_text())["sections"]
    assert {s["op"]: s["complete"] for s in sections} == {
        "Abs": True,
        "Neg": True,
        "Sign": False,
        "Ceil": False,
    }
