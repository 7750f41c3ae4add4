import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from host_launching import launch, program_beside

from kernelproof.devices import open_device
from kernelproof.devices.errors import CannotRunOnHost
from kernelproof.devices.host import HostDevice, KernelFault, Schedule
from kernelproof.targets import sanitizers

PROGRAM = replace(program_beside(__file__, "races.cu"), has_host_code=True)
RIGHT, RACY = ([entry for entry in PROGRAM.entries if entry.startswith(kind)] for kind in ("right", "racy"))
SCHEDULES = [Schedule("forward"), Schedule("reversed"), *(Schedule("shuffled", seed) for seed in range(4))]


@pytest.fixture(scope="module")
def host():
    device = HostDevice()
    device.find_races = True
    return device


def run(device, entry):
    return launch(device, PROGRAM, entry, np.zeros(1024, np.int32), grid=3, block=64, shared=256)


def marked(entry):
    lines = enumerate(PROGRAM.text.splitlines(), 1)
    return {f"races.cu:{number}" for number, line in lines if entry in line.partition("//")[2].split()}


@pytest.mark.parametrize("entry", RIGHT)
def test_right_kernels_are_clean(host, entry):
    results = []
    for host.schedule in SCHEDULES:
        results.append(run(host, entry).tolist())
    assert results == results[:1] * len(SCHEDULES)


@pytest.mark.parametrize("entry", RACY)
def test_a_race_has_both_lines_and_both_threads_under_any_schedule(host, entry):
    for host.schedule in SCHEDULES:
        with pytest.raises(KernelFault) as raised:
            run(host, entry)
        space, message = "shared" if "shared" in entry else "global", str(raised.value)
        assert raised.value.symptom == f"sanitizer: {space} memory race"
        assert set(re.findall(r"races\.cu:\d+", message)) == marked(entry), message
        assert len(set(re.findall(r"block \(.*?\), thread \(.*?\)", message))) == 2, message
        assert "of the shared variable row" in message if space == "shared" else raised.value.address


def test_launches_are_ordered(host):
    total = host.upload(np.zeros(2, np.int32) + 3)
    for _ in range(2):
        result = launch(host, PROGRAM, "racy_add", total)
    assert result.tolist() == [9, 3]


@pytest.mark.parametrize("index", [-1, 3])
def test_shared_memory_has_exact_bounds(host, index):
    with pytest.raises(KernelFault, match=f"byte {4 * index} of the shared variable three") as raised:
        launch(host, PROGRAM, "past_shared", np.array([index], np.int32))
    assert {str(raised.value).partition(": ")[0]} == marked("past_shared")


def test_a_launch_beyond_the_limit_says_so_and_runs_to_its_end(host):
    out = host.upload(np.zeros(96 << 20, np.uint8))
    with pytest.raises(CannotRunOnHost, match="races were not checked"):
        launch(host, PROGRAM, "fill", out, grid=96)
    assert np.count_nonzero(host.download(out)) == (96 << 20) - 96
    with pytest.raises(KernelFault, match="races with"):
        run(host, "racy_add")


@pytest.mark.gpu
def test_right_kernels_give_the_same_on_a_gpu(host):
    for entry in RIGHT:
        assert np.array_equal(run(open_device("cuda"), entry), run(host, entry)), entry


@pytest.mark.gpu
def test_racecheck_agrees_on_shared_memory():
    _, racecheck = sanitizers.worker_launches("cuda")
    script = "import test_races as t\nfor e in t.RIGHT + t.RACY: t.run(t.open_device('cuda'), e)"
    here = Path(__file__).parent
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(here), str(here.parent), *sys.path])}
    log = subprocess.check_output([*racecheck.prefix, sys.executable, "-c", script], env=env, text=True)
    reported = set(re.findall(r"\b(?:right|racy)_\w+", log))
    missed = {"racy_shared_maximum"}  # It does not set a plain read against an atomic.
    assert reported | missed == {entry for entry in RACY if "shared" in entry}, log
