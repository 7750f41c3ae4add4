"""Scripts for bug reports on a plugin, and on a graph."""

import subprocess
import sys

import numpy as np
import onnxruntime
import pytest
from ort_plugins.judging import NEG, X
from repro.scripts import fault_of, saved_script

from kernelproof.core.case import Case
from kernelproof.core.trial import Trial


def status_of(script, words):
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert words in done.stdout + done.stderr, done
    return done.returncode


@pytest.mark.parametrize(("check", "way"), [("agreement", "wrong"), ("capture", "stale")])
def test_a_script_shows_the_fault_until_it_is_mended(small_plugin, behaving, tmp_path, check, way):
    script = saved_script(tmp_path, fault_of(Trial(check, NEG)), f"ort-plugin:{small_plugin}")
    assert "kernelproof" not in script.read_text().split('"""')[2]
    behaving(way)
    assert status_of(script, "elements are wrong") == 1
    behaving("right")
    assert status_of(script, "OK\n") == 0


@pytest.mark.parametrize("way", ["does not start", "makes no session", "for absent hardware"])
def test_a_plugin_that_cannot_run_is_not_taken_for_mended(small_plugin, behaving, tmp_path, way):
    behaving(way)
    script = saved_script(tmp_path, fault_of(NEG), f"ort-plugin:{small_plugin}")
    assert status_of(script, "cannot run: the plugin does not load") == 2


def test_a_script_from_the_host_device_says_how_to_run_it_there(small_plugin, behaving, tmp_path):
    behaving("for absent hardware")
    script = saved_script(tmp_path, fault_of(NEG), f"ort-plugin:{small_plugin}", "host")
    assert "kernelproof run -- python repro.py" in " ".join(script.read_text().split())
    assert status_of(script, "With no GPU, use kernelproof run") == 2


def test_a_stray_access_may_have_been_in_any_run_of_a_prepared_model(small_plugin, tmp_path):
    fault = fault_of(NEG.with_placement(run_again=True), "out-of-bounds read")
    script = saved_script(tmp_path, fault, f"ort-plugin:{small_plugin}")
    assert status_of(script, "run 3 of one prepared model") == 0


@pytest.mark.gpu
def test_a_script_replays_a_graph_of_the_cuda_provider(tmp_path):
    if "CUDAExecutionProvider" not in onnxruntime.get_available_providers():
        pytest.skip("needs onnxruntime-gpu")
    trial = Trial("capture", Case("Pad", 18, {}, (X, np.array([1, 2]), np.array(7, np.float32))))
    assert status_of(saved_script(tmp_path, fault_of(trial), "ort:CUDA", "cuda"), "expected:") == 0
