"""onnxruntime as a peer. Its CPU provider stands to the host device as its CUDA provider does to a GPU."""

from contextlib import ExitStack
from types import SimpleNamespace

import numpy as np
import onnxruntime
import pytest

from kernelproof.bench.buffers import Buffers
from kernelproof.bench.contenders import load_peers
from kernelproof.bench.ways import time_side_by_side
from kernelproof.core.errors import SetupError
from kernelproof.operators.families.index.one_hot_workloads import one_hot
from kernelproof.operators.families.layout.constant_of_shape_workloads import fill
from kernelproof.operators.families.layout.pad_workloads import pad
from kernelproof.operators.families.sample.grid_sample_workloads import grid
from kernelproof.targets.ort import OrtTarget, status
from kernelproof.targets.spec import TargetSpec

EDGE = pad("", (2, 3, 4, 5), np.float32, "edge", {2: (1, 2)})
WRAP = pad("", (2, 3, 4, 5), np.float32, "wrap", {2: (1, 2)})


def peers(name, device):
    return load_peers([name], TargetSpec("builtin"), device, ExitStack())


def timed(workload, host):
    return time_side_by_side(peers("ort:CPU", host), Buffers(workload, host))[0]


@pytest.mark.parametrize(
    "workload",
    [
        fill("", (3, 7), np.float16),
        pad("", (4, 5), np.int64, "constant", {1: (0, 3)}, 9),
        one_hot("", (6,), 5, -1, np.float32),
        grid("", (2, 3, 4, 5), np.float32, scattered=(3, 2), aligned=True),
    ],
)
def test_it_writes_the_shared_output_and_says_when_host_time_counts(host, workload):
    timing = timed(workload, host)
    assert timing.status == "timed"
    assert "includes the host's" in timing.caveat


def test_a_run_that_writes_nothing_is_marked(host, monkeypatch):
    monkeypatch.setattr(onnxruntime.InferenceSession, "run_with_iobinding", lambda *_: None)
    assert timed(EDGE, host).status == "inexact"


@pytest.mark.parametrize(
    ("workload", "reason"),
    [(EDGE.channels_last(), "only contiguous"), (one_hot("", (6,), 5, -1, np.uint16), "has no kernel")],
)
def test_what_it_cannot_run_has_no_time(host, workload, reason):
    timing = timed(workload, host)
    assert (timing.us, timing.status) == (None, "declined")
    assert reason in timing.note


@pytest.mark.parametrize(
    ("workload", "tried", "outcome"), [(EDGE, [22, 20, 18], "timed"), (WRAP, [22, 20], "declined")]
)
def test_an_older_opset_serves_only_if_it_means_the_same(host, monkeypatch, workload, tried, outcome):
    opsets, session = [], OrtTarget.session

    def lagging(self, model, options):
        opsets.append(model.opset_import[0].version)
        if opsets[-1] > 18:
            raise status.Fail("fallback to CPU EP has been explicitly disabled")
        return session(self, model, options)

    monkeypatch.setattr(OrtTarget, "session", lagging)
    assert (timed(workload, host).status, opsets) == (outcome, tried)


def test_a_missing_provider_or_one_with_other_memory_is_a_setup_error(host, monkeypatch):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CPUExecutionProvider"])
    with pytest.raises(SetupError, match="has no provider 'CUDA'"):
        peers("ort:CUDA", host)
    with pytest.raises(SetupError, match="use ort:CUDA"):
        peers("ort", SimpleNamespace(cupy=np))
