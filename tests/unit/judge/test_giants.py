"""`deep`'s cases past 2^31 elements, which need a GPU and tens of gigabytes."""

import contextlib
import sys

import pytest

from kernelproof.generate.draws import generate
from kernelproof.generate.plan import PROFILES, plan
from kernelproof.judge.judge import Judge
from kernelproof.judge.solved import SolvedTrial
from kernelproof.run.remote import RemoteTarget
from kernelproof.targets.spec import TargetSpec

pytestmark = [pytest.mark.gpu, pytest.mark.assurance]

FILL = """
import sys
import cupy
from onnx import load, numpy_helper
from kernelproof.core.case_folder import Path, read_tensor, write_tensor

def right(model, inputs):
    value = numpy_helper.to_array(model.graph.node[0].attribute[0].t).reshape(())
    return [cupy.full(tuple(inputs["input_0"].tolist()), cupy.asarray(value)).get()]

def index_of_32_bits(model, inputs):
    (output,) = right(model, inputs)
    output.reshape(-1).view("u2")[2**31 :] ^= 1
    return [output]

if __name__ == "__main__":
    for line in sys.stdin:
        data = Path(line.strip(), "test_data_set_0")
        inputs = {"input_0": read_tensor(data / "input_0.pb")}
        (output,) = globals()[sys.argv[1]](load(data.parent / "model.onnx"), inputs)
        write_tensor(data / "output_0.pb", output, "output_0")
        print("ok", flush=True)
"""


def judged(target, op):
    runs = plan(op, "agreement", PROFILES["deep"], 0, giants=True)
    (trial,) = generate(next(draws for draws in runs if getattr(draws.recipe, "past", 0) >= 2**31))
    spec = TargetSpec.parse(target)
    with contextlib.closing(RemoteTarget(spec, "cuda", 10)) as remote:
        return Judge(remote, spec.is_ours)(SolvedTrial(trial))


@pytest.mark.parametrize(("target", "op"), [("builtin", "Pad"), ("ort", "ConstantOfShape")])
def test_a_right_kernel_passes(target, op):
    finding = judged(target, op)
    assert (finding.verdict, finding.graded > 0) == ("passed", True), finding.message


@pytest.mark.parametrize("form", ["python:fill:{}", f"exec:{sys.executable} fill.py {{}}"])
@pytest.mark.parametrize(("function", "symptom"), [("right", ""), ("index_of_32_bits", "wrong values")])
def test_any_target_gets_them(tmp_path, monkeypatch, form, function, symptom):
    (tmp_path / "fill.py").write_text(FILL)
    monkeypatch.chdir(tmp_path)
    finding = judged(form.format(function), "ConstantOfShape")
    assert (finding.verdict, finding.symptom) == ("failed" if symptom else "passed", symptom), finding.message
