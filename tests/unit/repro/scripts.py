"""Hand-made faults, their scripts, and one kernel behind each kind of target."""

import json
import shlex
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kernelproof.core.case import Case
from kernelproof.core.results import Fault
from kernelproof.core.trial import Trial
from kernelproof.run.saved import save_failure
from kernelproof.run.settings import Settings
from kernelproof.targets.spec import TargetSpec

TARGETS = {
    "ort": "ort",
    "python": "python:adapters:run",
    "backend": "backend:adapters",
    "exec": f"exec:{shlex.quote(sys.executable)} adapters.py",
}
PAD = Case("Pad", 18, {}, (np.array([1, 2], np.float32), np.array([0, 1])))
INVALID_PAD = PAD.with_input(1, np.array([0, 1, 2]))
REJECTION = Trial("rejection", INVALID_PAD, PAD, "pads too long")

KERNEL = """
import os, signal, time
import numpy as np
Refusal = ValueError
history = []

def array(tensor):
    return np.frombuffer(tensor.raw_data, {1: np.float32, 7: np.int64}[tensor.data_type])

def pad(model, inputs, run=1):
    given = inputs | {tensor.name: array(tensor) for tensor in model.graph.initializer}
    x, pads = given["input_0"], given["input_1"]
    invalid = pads.size != 2 * x.ndim
    y = x if invalid else np.pad(x, pads.reshape(2, -1).T)
    history.append("invalid" if invalid else "valid")
    # FAULT
    if invalid:
        raise Refusal("pads are too long")
    return [y]
"""
ADAPTERS = """
import importlib.util, itertools, pathlib, runpy, sys
import kernel

run = kernel.pad

class prepare:
    def __init__(self, model, device):
        self.model, self.runs = model, itertools.count(1)
        print("prepared on", device)
    def run(self, arrays):
        names = [value.name for value in self.model.graph.input]
        return kernel.pad(self.model, dict(zip(names, arrays)), next(self.runs))

def supports_device(device):
    return not pathlib.Path(f"no {device}").exists()

if __name__ == "__main__":  # The messages alone, since importing onnx is slow.
    proto = runpy.run_path(importlib.util.find_spec("onnx").origin.replace("__init__", "onnx_ml_pb2"))
    Model, Tensor = proto["ModelProto"], proto["TensorProto"]
for line in sys.stdin if __name__ == "__main__" else ():
    data = pathlib.Path(line.strip(), "test_data_set_0")
    tensors = [Tensor.FromString(path.read_bytes()) for path in sorted(data.iterdir())]
    model = Model.FromString((data.parent / "model.onnx").read_bytes())
    try:
        [y] = kernel.pad(model, {f"input_{n}": kernel.array(tensor) for n, tensor in enumerate(tensors)})
        output = Tensor(data_type=1, dims=y.shape, raw_data=y.tobytes())
        (data / "output_0.pb").write_bytes(output.SerializeToString())
        print("ok", flush=True)
    except Exception as error:
        print("invalid" if isinstance(error, ValueError) else "error", error, flush=True)
"""
FAULTY_ORT = """
import itertools, sys
import onnx, onnxruntime
sys.path.append(".")
import kernel
kernel.Refusal = onnxruntime.capi.onnxruntime_pybind11_state.InvalidArgument

class Session:
    def __init__(self, content, *_):
        self.model, self.runs = onnx.load_model_from_string(content), itertools.count(1)
    def run(self, _, inputs):
        return kernel.pad(self.model, inputs, next(self.runs))

onnxruntime.InferenceSession = Session
"""


def fault_of(witness, symptom="wrong values", message="", **more):
    trial = witness if isinstance(witness, Trial) else Trial("agreement", witness)
    return Fault(
        trial.id, trial.case.op, trial.check, "failed", symptom, 1, {}, "", message, witness=trial, **more
    )


def saved_script(out, fault, target, device="cpu", **settings):
    out.mkdir(exist_ok=True)
    save_failure(out, fault, Settings(TargetSpec.parse(target), **settings), device)
    assert fault.repro, fault.notes
    return out / fault.repro


@dataclass
class Project:
    """A user's folder, where kernelproof cannot be imported."""

    folder: Path
    launcher: subprocess.Popen

    def __post_init__(self):
        (self.folder / "site").mkdir()
        (self.folder / "site/kernelproof.py").write_text("raise SystemExit(77)\n")
        (self.folder / "adapters.py").write_text(ADAPTERS)
        self.plant("")

    def plant(self, fault):
        (self.folder / "kernel.py").write_text(KERNEL.replace("    # FAULT", textwrap.indent(fault, "    ")))

    def script(self, fault, kind, **settings):
        return saved_script(self.folder / "out", fault, TARGETS.get(kind, kind), **settings)

    def run(self, script, cwd=None, first=""):
        """The exit status, and all that it printed. `first` is code to run before it."""
        log = self.folder / "log"
        request = [str(script), str(cwd or self.folder), str(self.folder / "site"), str(log), first]
        print(json.dumps(request), file=self.launcher.stdin, flush=True)
        return int(self.launcher.stdout.readline()), log.read_text()

    def shows(self, script, kind, fault, words):
        """It exits 1 with `words` while `fault` is planted, and then 0. The mended `ort` is the real one."""
        self.plant(fault)
        status, printed = self.run(script, first=FAULTY_ORT if kind == "ort" else "")
        assert (status, words in printed) == (1, True), printed
        self.plant("")
        status, printed = self.run(script)
        assert (status, "OK" in printed) == (0, True), printed
