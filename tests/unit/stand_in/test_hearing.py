"""What each kind of record makes of a case. The targets here write the records themselves."""

import shlex
import sys
import textwrap
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from command_line import python_target

from kernelproof.core.case import Case
from kernelproof.core.errors import SetupError
from kernelproof.core.outcomes import Misbehaviour, NotRun, Output, Refusal
from kernelproof.operators.solving import call_of
from kernelproof.run import limits, remote
from kernelproof.run.stand_in.complaints import missing_library
from kernelproof.run.stand_in.environment import StandIn
from kernelproof.targets.spec import TargetSpec

SAY = """
import os, sys, time
def say(kind, message="", symptom=""):
    with open(os.environ["KERNELPROOF_REPORTS"].splitlines()[-1], "a") as file:
        file.write(f"{kind}\\t{symptom}\\t{message}\\n")
"""


def hann(size):
    return call_of(Case("HannWindow", 17, {}, (np.array(size),)))


@pytest.fixture
def started(tmp_path, monkeypatch):
    """A function that does `at_import`, and then `body` for each case. `calls` counts those of a process."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(remote, "built_stand_in", lambda: StandIn({}))

    def start(body, at_import=""):
        text = python_target(tmp_path, f"size = int(inputs[0]); calls.append(size)\n{textwrap.dedent(body)}")
        module = tmp_path / "mine.py"
        module.write_text(f"{SAY}calls = []\n{at_import}\n{module.read_text()}")
        return closing(remote.RemoteTarget(TargetSpec.parse(text), "host", 30))

    return start


def test_records_outweigh_the_answer_and_end_the_process(started):
    body = """
    if size > 1 and len(calls) > 2: raise KeyError("this process was denied something")
    say("kernel", "fill")
    if size == 2: say("fault", "past the end", "out-of-bounds write")
    if size == 3: say("not run", "inline PTX"); os.abort()
    if size == 4: say("unsupported", "cublasSgemm"); raise ValueError("no")
    if size == 5: say("fault", "first", "trap"); say("not run", "second")
    if size == 6: say("not run", "first"); say("fault", "second", "trap")
    if size == 7: raise RuntimeError("cuDNN (libcudnn.so.9) was not found at runtime")
    """
    with started(body) as target:
        outcomes = []
        for size in range(2, 8):
            assert target.run(hann(1)).launched == ("fill",)
            outcomes.append(target.run(hann(size)))
    assert outcomes[:5] == [
        Misbehaviour("out-of-bounds write", "past the end", fatal=True),
        NotRun("inline PTX"),
        NotRun("the host device does not support cublasSgemm"),
        Misbehaviour("trap", "first", fatal=True),
        NotRun("first"),
    ]
    assert "RuntimeError: cuDNN (libcudnn.so.9) was not found" in outcomes[5].reason


def test_an_unchecked_output_can_only_fail(started):
    with started('say("unchecked", "too much memory")') as target:
        outcome = target.run(hann(4))
    assert (outcome.reason, type(outcome.output)) == ("too much memory", Output)


def test_a_late_start_makes_it_the_host(started):
    with started(
        'if size == 2: say("start"); say("unseen", "overruns within a pool are not seen")'
    ) as target:
        target.run(hann(1))
        assert (target.info().device, target.info().scope) == ("external", "")
        target.run(hann(2))
        assert target.info().device == "host"
        assert target.info().scope.endswith("Overruns within a pool are not seen.")


def test_what_a_start_lacks_is_no_matter_of_a_case(started):
    with started("", 'say("start"); say("unsupported", "cuMemAdvise"); say("not run", "cuDNN")') as target:
        assert isinstance(target.run(hann(4)), Output)
        assert all(word in target.info().scope for word in ("cuMemAdvise", "cuDNN"))


def test_a_case_that_misses_what_the_start_lost_is_not_run(started):
    body = 'raise RuntimeError("CUDA_ERROR_INVALID_HANDLE" if size == 1 else "a bug")'
    with started(body, 'say("not run", "an image from elsewhere")') as target:
        assert target.run(hann(1)) == NotRun("an image from elsewhere")
        assert target.run(hann(2)).symptom == "stray RuntimeError"


def test_what_a_late_start_looks_for_hides_neither_a_pass_nor_a_fault(started):
    body = """
    if len(calls) == 1: say("start"); say("unsupported", "cuMemAdvise")
    say("kernel", "fill")
    if size == 2: say("fault", "", "trap")
    if size == 3: say("unsupported", "cublasSgemm")
    """
    with started(body) as target:
        kinds = [type(target.run(hann(size))) for size in (3, 1, 2, 2, 3, 3, 1)]
        assert "cuMemAdvise" in target.info().scope
        assert "cublasSgemm" not in target.info().scope
    assert kinds == [NotRun, Output, Misbehaviour, Misbehaviour, NotRun, NotRun, Output]


def test_a_fault_before_any_case_ends_the_run(started):
    failing = started("", 'say("fault", "in warm_up", "trap")')
    with failing as target, pytest.raises(SetupError, match="before any case: trap: in warm_up"):
        target.info()


def test_the_start_of_a_command_is_kept_apart_each_time(tmp_path):
    script = f"""{SAY}
say("start"); say("building"); time.sleep(0.2); say("not run", "a warm-up"); say("built")
while input(): print("error no")
"""
    spec = TargetSpec("exec", shlex.join([sys.executable, "-uc", script]))
    with closing(remote.RemoteTarget(spec, "auto", 30)) as target:
        assert [target.run(hann(4)).symptom for _ in range(2)] == ["reported an error"] * 2
        assert "a warm-up" in target.info().scope


def test_a_compile_counts_toward_no_limit(started, monkeypatch):
    monkeypatch.setattr(limits, "MEMORY_LIMIT", 1)
    monkeypatch.setattr(remote, "time_limit", lambda *_: 0.01)
    body = """
    time.sleep(0.5)
    if size == 2: say("built"); time.sleep(1000)
    """
    with started(body, 'say("building")') as target:
        assert isinstance(target.run(hann(1)), Output)
        assert target.run(hann(2)).symptom == "exhausted memory"


def test_without_a_stand_in_only_a_target_that_uses_cuda_stops(started, monkeypatch):
    monkeypatch.setattr(remote, "built_stand_in", lambda: StandIn({}, "there is no compiler"))
    with started('if size == 2: raise OSError("libcuda.so.1: cannot open shared object file")') as target:
        assert isinstance(target.run(hann(1)), Output)
        with pytest.raises(SetupError, match="uses CUDA, and there is no compiler"):
            target.run(hann(2))


@pytest.mark.parametrize(
    ("message", "is_lack"),
    [
        ("cuda_ep: cuDNN (libcudnn.so.9 / cudnn64_9.dll) was not found at runtime. Install it", True),
        ("libcudnn.so.9: cannot open shared object file: No such file or directory", True),
        ('panicked at lib.rs:3:\nUnable to dynamically load the "curand" shared library', True),
        ("cuDNN is not available", True),
        ("Conv requires cuDNN", True),
        ("this needs cuDNN for float16", True),
        ('  File "a.py", line 3\n    check(x, "needs cuDNN, or else")\nKeyError: 3', False),
        (
            "Traceback (...):\nOSError: no cuDNN\n\nDuring handling of the above exception:\nKeyError: 3",
            False,
        ),
        ("missing cuDNN convolution plan", False),
        ("cuDNN pooling requires symmetric padding", False),
        ("the cuBLAS workspace is missing", False),
        ("cuDNN not found, falling back on our own kernels\nindex 7 is out of range", False),
    ],
)
def test_the_words_for_a_missing_library(message, is_lack):
    assert bool(missing_library(Refusal("unspecified", message))) == is_lack


@pytest.mark.parametrize(
    ("symptom", "how", "is_lack"),
    [
        ("crash", "killed by SIGABRT", True),
        ("crash", "killed by SIGSEGV", False),
        ("hang", "no answer", False),
    ],
)
def test_such_words_do_not_excuse_a_bad_access_or_a_hang(symptom, how, is_lack):
    assert bool(missing_library(Misbehaviour(symptom, f"{how}\ncuDNN was not found"))) == is_lack


def test_a_fault_in_a_later_run_names_that_runs_case(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(remote, "built_stand_in", lambda: StandIn({}))
    body = """
    if int(inputs[0]) == 3: say("fault", "past the end", "trap"); raise KeyError("cuda")
    return [np.zeros(2, np.float32)]
    """
    text = python_target(tmp_path, textwrap.dedent(body))
    (tmp_path / "mine.py").write_text(SAY + (tmp_path / "mine.py").read_text())
    with closing(remote.RemoteTarget(TargetSpec.parse(text), "host", 30)) as target:
        found = target.run(replace(hann(2), later=(hann(3).case,)))
    assert found.message.startswith("past the end\non run 2 of one prepared model, on HannWindow")
    assert found.message.endswith("[3]")
