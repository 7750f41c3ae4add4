"""Workloads that are derived from an operator's record, on the host device and at a small size."""

import json
from functools import partial

import pytest
from planned_kernels import kernels_with
from users_repository import HEADER, HELPER, RULES, UsersRepository

from kernelproof.bench import contenders, derived, interleaved, measure, timing
from kernelproof.bench.choice import timed_for
from kernelproof.bench.ways import time_side_by_side
from kernelproof.cli import bench as command
from kernelproof.cli import main
from kernelproof.generate.model_sized import model_sized
from kernelproof.operators.registry import OPERATORS
from kernelproof.operators.solving import call_of
from kernelproof.run.used_files import as_of_commit
from kernelproof.targets.spec import TargetSpec


@pytest.fixture(autouse=True)
def on_host(host, monkeypatch):
    for module in (command, interleaved):
        monkeypatch.setattr(module, "open_gpu", lambda: host)
    monkeypatch.setattr(measure, "measure_rates", partial(timing.measure_rates, nbytes=4096))
    monkeypatch.setattr(derived, "ELEMENTS", 4096)


@pytest.fixture
def repository(tmp_path):
    return UsersRepository(tmp_path)


def bench(repository, *arguments):
    out = repository.root.parent / "out"
    status = main(["bench", f"--out={out}", "--target", repository.target, *arguments])
    return status, json.loads((out / "bench.json").read_text())["rows"]


@pytest.mark.parametrize(("name", "old", "new"), [(HEADER, "-value", "value"), (HELPER, "min(", "0 * min(")])
def test_each_revision_runs_its_own_files_and_a_wrong_one_gets_no_time(repository, name, old, new):
    repository.edit(name, old, new)
    status, rows = bench(repository, "--against=git:main")
    assert status == 1
    assert {(row["target"]["status"], row["peers"]["git:main"]["status"]) for row in rows} == {
        ("failed", "timed")
    }
    assert [row["name"] for row in rows[:2]] == ["neg-float32-1", "neg-float32-2"]


def test_pytorch_is_said_to_have_no_counterpart(repository, monkeypatch, capsys):
    monkeypatch.setattr(contenders, "import_torch", lambda: None)
    assert bench(repository, "--against=torch")[0] == 0
    assert "has no counterpart in PyTorch" in capsys.readouterr().out


def test_the_gate_times_what_the_base_takes(repository):
    repository.edit(RULES, '["float32"]', '["float32"], versions=6')
    target = TargetSpec.parse(repository.target)
    with as_of_commit("main", target) as base:
        pairs = interleaved.time_interleaved(base, target, ["Neg"], 2)
    assert pairs[0].reason.startswith("the change declined")
    assert all(pair.reason.startswith("the change") or len(pair.change_us) == 2 for pair in pairs)


def statuses(op, fault, host, monkeypatch):
    monkeypatch.setattr(contenders, "load_kernel_set", lambda *_: kernels_with(fault, "host"))
    contender = contenders.KernelContender("", TargetSpec("upstream"), host)

    def takes(case):
        return case.inputs[0].dtype == "float32" and contender.takes(case)

    def time(buffers):
        return time_side_by_side([contender], buffers)[0]

    with host.new_stream():
        return {one.status for one in timed_for(op, 0, host, takes, time, lambda _: False)}


@pytest.mark.parametrize(
    ("op", "fault", "expected"),
    [
        ("ReduceSum", "", {"timed"}),
        ("ReduceSum", "launches_swapped", {"failed"}),
        ("Split", "", {"timed"}),
        ("NonZero", "", set()),
    ],
)
def test_scratch_several_launches_and_several_outputs(op, fault, expected, host, monkeypatch):
    assert statuses(op, fault, host, monkeypatch) == expected


def test_kernels_that_want_whole_warps_get_workloads():
    def takes(case):
        return case.input_shapes[0][-1] % 32 == 0

    assert any(takes(case) for _, case in model_sized("Softmax", 0, takes, 1 << 16))


def test_the_seed_decides_and_the_newest_version_comes_first():
    def ids(seed):
        return [case.id for _, case in model_sized("Softmax", seed, lambda _: True, 4096)]

    assert ids(0) == ids(0) != ids(1)
    name, case = next(model_sized("Softmax", 0, lambda _: True, 1 << 20))
    assert (name, case.opset, case.attributes, case.input_shapes[0][-1]) == (
        "softmax-float32-1",
        13,
        {},
        1024,
    )


@pytest.mark.assurance
@pytest.mark.parametrize("op", [op for op, one in OPERATORS.items() if not one.shape_from_data])
def test_every_operator_with_a_tensor_to_grow_has_workloads(op):
    found = [case for _, case in model_sized(op, 0, lambda _: True, 1 << 16)]
    if OPERATORS[op].reference.signatures and op != "Constant":
        assert max(call_of(case).elements for case in found) > 1 << 10
