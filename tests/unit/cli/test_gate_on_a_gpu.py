"""The gate's verdicts where speed is measured. They need a GPU that nothing else is using."""

import shutil

import pytest
from command_line import QUICK, REPOSITORY, kernelproof
from planted_faults import package

from kernelproof.bench.workloads import workloads
from kernelproof.operators.registry import OPERATORS

pytestmark = [pytest.mark.gpu, pytest.mark.assurance]
AGAINST_OURS = ("gate", "--base", "builtin", "--device", "cuda", *QUICK)


@pytest.mark.parametrize("seed", range(10))
def test_a_comment_passes(tmp_path, seed):
    for source in (shutil.copytree(REPOSITORY / "kernels", tmp_path / "kernels") / "cuda").iterdir():
        source.write_text("// A remark.\n" + source.read_text())
    run = kernelproof(tmp_path, *AGAINST_OURS, "--target", "kernels:kernels", "--seed", seed).expect(0)
    assert len(run.read("gate.json")["timings"]) == len(workloads(OPERATORS))
    assert run.read("gate.json")["not_run"] == {}


@pytest.mark.parametrize(
    ("wrapper", "op", "aspect"),
    [
        ("FirstGridForAll", "GridSample", "correctness"),
        ("WithoutFloat16", "ConstantOfShape", "correctness"),
        ("Slower", "ConstantOfShape", "speed"),
    ],
)
def test_a_regression_fails(tmp_path, wrapper, op, aspect):
    run = kernelproof(tmp_path, *AGAINST_OURS, "--target", package(tmp_path, wrapper), "--op", op).expect(1)
    assert aspect in {c["aspect"] for c in run.read("gate.json")["changes"] if c["direction"] == "worse"}
