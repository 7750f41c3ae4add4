import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from host_launching import line_of
from wrong_kernels import COPY

from kernelproof.core.errors import SetupError
from kernelproof.targets import sanitizers

SCRIPT = """
import json, sys
from wrong_kernels import copying, identity_call
for fault in sys.argv[2:]:
    outcome = copying(sys.argv[1], fault).run(identity_call())
    result = [getattr(outcome, "symptom", "clean"), getattr(outcome, "message", "")]
    print("RESULT", json.dumps(result), flush=True)
"""
MEMCHECK = """========= COMPUTE-SANITIZER
========= Invalid __global__ read of size 4 bytes
=========     at load(const void *, int)+0x70 in /tmp/grid_sample.rs:14
=========     by thread (0,0,0) in block (0,0,0)
=========     Address 0x7f2 is {}
=========
========= Invalid __global__ write of size 4 bytes
"""
RACECHECK = """========= Error: Race reported between Write access at copy+0x90 in copy.cu:9
=========     and Read access at copy+0x1a0 in copy.cu:12 [128 hazards]
"""
ASAN = """==12==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x60 at pc 0x7f
READ of size 8 at 0x60 thread T0
    #0 0x7f in __interceptor_memcpy sanitizer_common_interceptors.inc:827
    #1 0x7e in pad ./pad.cu:31
"""


def run_sanitized(launch, device_name, *faults):
    env = os.environ | launch.env | {"PYTHONPATH": str(Path(__file__).parents[1])}
    command = [*launch.prefix, sys.executable, "-c", SCRIPT, device_name, *faults]
    log = subprocess.run(command, env=env, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout
    return [json.loads(line[7:]) for line in log.splitlines() if line.startswith("RESULT ")], log


def test_host_findings_have_a_line_and_come_every_time():
    expected = [
        ("casts_too_large", "sanitizer: float-cast-overflow", "// Cast."),
        ("overflows", "sanitizer: signed-integer-overflow", "// Overflow."),
        ("reads_past", "sanitizer: out-of-bounds read", "// Overread."),
        ("writes_past", "sanitizer: out-of-bounds write", "// Overrun."),
        ("reads_before", "memory fault", "in[i - 1]"),
        ("none", "clean", None),
    ] * 2
    launch, _ = sanitizers.worker_launches("host")
    results, log = run_sanitized(launch, "host", *(fault for fault, _, _ in expected))
    assert [symptom for symptom, _ in results] == [symptom for _, symptom, _ in expected], log
    for (_, message), (_, _, marker) in zip(results, expected, strict=True):
        assert marker is None or message.startswith(f"{line_of(COPY, marker)}:")
    assert len(log.splitlines()) == len(expected), log


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("tool", "fault", "symptom"),
    [("memcheck", "reads_past", "out-of-bounds read"), ("racecheck", "lacks_barrier", "shared memory race")],
)
def test_gpu_findings(tool, fault, symptom):
    try:
        launch = {launch.name: launch for launch in sanitizers.worker_launches("cuda")}[tool]
    except SetupError as error:
        pytest.skip(str(error))
    results, log = run_sanitized(launch, "cuda", "none")
    assert (results, sanitizers.finding(log)) == ([["clean", ""]], None), log
    log = run_sanitized(launch, "cuda", fault)[1]
    assert sanitizers.finding(log).symptom == f"sanitizer: {symptom}", log
    assert sanitizers.finding(log).message.startswith("copy.cu:"), log


@pytest.mark.parametrize(
    ("log", "symptom", "place"),
    [
        (MEMCHECK.format("out of bounds"), "out-of-bounds read", "grid_sample.rs:14"),
        (MEMCHECK.format("misaligned"), "misaligned access", "grid_sample.rs:14"),
        (RACECHECK, "shared memory race", "copy.cu:9"),
        (ASAN, "heap-buffer-overflow", "pad.cu:31"),
    ],
)
def test_reports_in_a_log(log, symptom, place):
    found = sanitizers.finding(f"other output\n{log}")
    assert found.symptom == f"sanitizer: {symptom}"
    assert found.message.startswith(f"{place}: ")


def test_a_clean_log():
    assert sanitizers.finding("========= COMPUTE-SANITIZER\n========= ERROR SUMMARY: 0 errors\n") is None


def test_missing_sanitizers(monkeypatch, tmp_path):
    compiler = tmp_path / "cxx"
    compiler.write_text('#!/bin/sh\necho "${1#*=}"\n')
    compiler.chmod(0o755)
    monkeypatch.setenv("CXX", str(compiler))
    with pytest.raises(SetupError, match="libasan"):
        sanitizers.worker_launches("host")
    monkeypatch.setattr(sanitizers.shutil, "which", lambda *args, **options: None)
    with pytest.raises(SetupError, match="compute-sanitizer"):
        sanitizers.worker_launches("cuda")
