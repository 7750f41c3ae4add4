import math
import shlex
import sys
from contextlib import closing
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
from command_line import python_target

from kernelproof.core.case import Case
from kernelproof.core.dtypes import BY_NAME
from kernelproof.core.outcomes import Misbehaviour, Output, Refusal
from kernelproof.operators.solving import call_of
from kernelproof.run import limits, remote
from kernelproof.targets.ort import OrtTarget
from kernelproof.targets.spec import TargetSpec


def hann(size):
    return call_of(Case("HannWindow", 17, {}, (np.array(size),)))


def started(text, device="auto"):
    return closing(remote.RemoteTarget(TargetSpec.parse(text), device, 30))


def test_a_function_that_misbehaves_is_replaced(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(limits, "MEMORY_LIMIT", 1 << 29)
    body = """\
size = int(inputs[0])
if size == 1: hoard = np.ones(1 << 30, np.uint8); time.sleep(1000)
if size == 2: raise SystemExit(3)
if size == 3: return output
if size == 4: raise ValueError("too even")"""
    with started(python_target(tmp_path, body)) as target:
        symptoms = [target.run(hann(size)).symptom for size in (1, 2, 3)]
        assert symptoms == ["exhausted memory", "crash", "wrong kind of answer"]
        assert target.run(hann(4)) == Refusal("unspecified", "too even", "ValueError at mine.py:13")
        assert isinstance(target.run(hann(5)), Output)


def test_a_hang_costs_one_case(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Only the case that sleeps has a limit, so a slow machine changes nothing.
    monkeypatch.setattr(remote, "time_limit", lambda call, *_: 0.2 if call.case.inputs[0] == 4 else math.inf)
    with started(python_target(tmp_path, "if inputs[0] == 4: time.sleep(1000)")) as target:
        assert target.run(hann(4)).symptom == "hang"
        assert isinstance(target.run(hann(5)), Output)


@pytest.mark.parametrize(
    ("script", "outcome"),
    [
        ("print('unsupported not yet', end='\\r\\n')", Refusal("unsupported", "not yet")),
        ("print('invalid')", Refusal("invalid", "invalid")),
        ("print('error out of luck')", "reported an error"),
        ("print('ok')", "unreadable output"),
        ("print('loading...')", "broke the protocol"),
        ("raise SystemExit(7)", "crash"),
    ],
)
def test_the_answers_of_a_process(script, outcome):
    with started("exec:" + shlex.join([sys.executable, "-uc", f"while input(): {script}"])) as target:
        for size in (4, 5):
            answer = target.run(hann(size))
            assert (answer.symptom if isinstance(answer, Misbehaviour) else answer) == outcome


@pytest.mark.parametrize("module", ["kernelproof.backend", "onnxruntime.backend"])
def test_backends(module):
    with started(f"backend:{module}", "host") as target:
        assert target.info().device == "cpu"
        np.testing.assert_allclose(target.run(hann(4)).arrays[0], [0, 0.5, 1, 0.5], atol=1e-6)


def test_a_provider_gets_no_credit_for_what_the_cpu_would_run():
    if "AzureExecutionProvider" not in onnxruntime.get_available_providers():
        pytest.skip("needs a provider that implements none of the operators")
    assert isinstance(OrtTarget().run(hann(4)), Output)
    assert isinstance(OrtTarget("Azure").run(hann(4)), Refusal)


def test_only_a_missing_kernel_is_known_to_have_done_no_harm():
    target = OrtTarget()
    missing = target.run(call_of(Case("Tan", 22, {}, (np.ones(2, BY_NAME["bfloat16"]),))))
    valid = call_of(Case("Gather", 13, {}, (np.ones(2, "f4"), np.array([1]))))
    at_work = target.run(replace(valid, case=valid.case.with_input(1, np.array([2]))))
    assert (missing.ran_nothing, at_work.ran_nothing) == (True, False)
