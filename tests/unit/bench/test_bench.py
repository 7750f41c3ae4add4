"""The benchmark's plumbing, on the host device with tiny workloads. No test judges a time."""

import itertools
import json
import re
import shutil
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from ml_dtypes import bfloat16
from rich.console import Console

from kernelproof import kernels
from kernelproof.bench import choice, contenders, interleaved, latency, measure, report, timing
from kernelproof.bench.buffers import Buffers
from kernelproof.bench.results import TORCH_COMPILED, TORCH_EAGER, BenchResults, Latency, Row, Timing
from kernelproof.bench.stored import from_document, to_document
from kernelproof.bench.ways import time_side_by_side
from kernelproof.bench.workloads import sweep_cases
from kernelproof.cli import bench as command
from kernelproof.cli import main
from kernelproof.devices.tensor import Tensor
from kernelproof.operators.families.index.one_hot_workloads import one_hot
from kernelproof.operators.families.layout.constant_of_shape_workloads import fill
from kernelproof.operators.families.layout.pad_workloads import pad
from kernelproof.operators.families.sample.grid_sample_workloads import grid
from kernelproof.operators.registry import OPERATORS
from kernelproof.targets import kernel_set
from kernelproof.targets.spec import TargetSpec

TINY = (
    fill("fill", (5, 99), np.float32),
    pad("crop", (2, 9, 30), np.uint8, "edge", {1: (-3, 2), 2: (1, -10)}),
    one_hot("deep", (3,), 9000, -1, np.float16),
    grid("cubic", (2, 3, 9, 11), np.float32, "cubic", "zeros"),
)


def bench(out, *arguments):
    return main(["bench", f"--out={out}", *arguments])


@pytest.fixture
def on_host(host, monkeypatch):
    for module in (command, interleaved):
        monkeypatch.setattr(module, "open_gpu", lambda: host)
    monkeypatch.setattr(choice, "workloads", lambda ops: [one for one in TINY if one.op in ops])
    monkeypatch.setattr(measure, "measure_rates", partial(timing.measure_rates, nbytes=4096))
    monkeypatch.setattr(measure, "sweep_cases", partial(sweep_cases, nbytes=4096))
    monkeypatch.setattr(measure, "model_workloads", lambda ops, _: [one for one in TINY if one.op in ops])
    monkeypatch.setattr(latency, "_CALLS", 1)
    return host


@pytest.fixture
def wrong_fill(tmp_path):
    """Kernels whose ConstantOfShape writes nothing, in a folder whose name is markup."""
    folder = shutil.copytree(Path(kernels.__file__).parent, tmp_path / "<b>[red]")
    source = folder / "cuda" / "constant_of_shape.cu"
    assert "own_tiles(tiles)" in source.read_text()
    source.write_text(source.read_text().replace("own_tiles(tiles)", "own_tiles(0)"))
    return f"kernels:{folder}"


def test_without_a_gpu_it_says_so(monkeypatch, tmp_path, capsys):
    def no_gpu(name):
        raise kernels.DeviceUnavailable("no GPU was found")

    monkeypatch.setattr(contenders, "open_device", no_gpu)
    assert bench(tmp_path / "out") == 2
    assert "timing needs a GPU: no GPU was found" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.usefixtures("on_host")
def test_a_wrong_peer_gets_no_time_and_its_name_stays_text(wrong_fill, tmp_path, capsys):
    assert bench(tmp_path, "--against", wrong_fill, "--op=ConstantOfShape", "--sweep", "--models") == 0
    written = json.loads((tmp_path / "bench.json").read_text())
    assert [row.part for row in from_document(written).rows] == ["workloads", "models"] + ["sweep"] * 4
    assert [call["function"] for call in written["latencies"]] == ["constant_of_shape"]
    for row in written["rows"]:
        assert row["target"]["us"] > 0
        assert (row["peers"][wrong_fill]["us"], row["peers"][wrong_fill]["status"]) == (None, "failed")
    page = (tmp_path / "bench.html").read_text()
    assert "&lt;b&gt;[red]" in page
    assert "<b>[red]" not in page
    assert "<b>[red]" in capsys.readouterr().out


@pytest.mark.usefixtures("on_host")
def test_a_wrong_target_fails_the_run(wrong_fill, tmp_path):
    assert bench(tmp_path, "--target", wrong_fill, "--op=ConstantOfShape") == 1


@pytest.mark.usefixtures("on_host")
def test_upstream_is_timed_where_it_does_not_decline(upstream_dir, tmp_path):
    bench(tmp_path, f"--against=upstream:{upstream_dir}", "--op=Pad", "--op=OneHot", "--op=GridSample")
    rows = json.loads((tmp_path / "bench.json").read_text())["rows"]
    assert [row["peers"]["upstream"]["status"] for row in rows] == ["timed", "timed", "declined"]


@pytest.mark.usefixtures("on_host")
def test_interleaved_times_come_in_pairs_or_with_a_reason(wrong_fill):
    builtin = TargetSpec("builtin")
    (pair,) = interleaved.time_interleaved(builtin, builtin, ["Pad"], 3)
    assert (pair.workload, len(pair.base_us), len(pair.change_us), pair.reason) == ("crop", 3, 3, "")
    (pair,) = interleaved.time_interleaved(builtin, TargetSpec.parse(wrong_fill), ["ConstantOfShape"], 3)
    assert pair.reason.startswith("the change failed")
    assert not pair.change_us


class WantsWorkspace:
    """Fills `out` rightly, unless it has `fault`."""

    def __init__(self, fault):
        self.fault = fault

    def workspace_bytes(self, inputs, out):
        return 64

    def execute(self, inputs, out, workspace=None):
        if workspace is None:
            kernels.constant_of_shape(out.shape, 4 if self.fault == "wrong without" else 3, out=out)
            return
        number = Tensor(out.device, workspace.pointer, (1, 1), out.dtype)
        steps = [
            partial(kernels.constant_of_shape, (1, 1), 3, out=number),
            partial(kernels.pad, number, [0, 0, 4, 98], mode="edge", out=out),
        ]
        for step in reversed(steps) if self.fault == "reads it first" else steps:
            step()


@pytest.mark.parametrize(
    ("fault", "note"), [("", ""), ("reads it first", "reference"), ("wrong without", "without a workspace")]
)
def test_a_call_is_checked_and_timed_with_a_poisoned_workspace_and_without(host, monkeypatch, fault, note):
    monkeypatch.setattr(kernel_set.KernelSet, "create", lambda *_: WantsWorkspace(fault))
    ours = contenders.KernelContender("", TargetSpec("builtin"), host)
    with host.new_stream():
        (found,) = time_side_by_side([ours], Buffers(TINY[0], host))
    assert (found.status, found.workspace_bytes) == (("failed", 0) if fault else ("timed", 64))
    assert found.note.endswith(note)
    assert bool(found.us_without_workspace) != bool(fault)


@pytest.mark.parametrize(
    ("against", "labels"),
    [(["torch:eager"], [TORCH_EAGER]), (["torch:eager", "torch"], [TORCH_EAGER, TORCH_COMPILED])],
)
def test_pytorch_may_be_timed_without_compiling(host, monkeypatch, against, labels):
    monkeypatch.setattr(contenders, "import_torch", lambda: None)
    peers = contenders.load_peers(against, TargetSpec("builtin"), host, ExitStack())
    assert [peer.label for peer in peers] == labels


def test_a_tiny_limit_is_not_stored_as_zero():
    results = BenchResults("builtin", "", {}, 0, 1, 1, [Row("", "", "", 0.00034, Timing(1.5), {})])
    assert from_document(to_document(results)) == results


def test_timers_take_turns_in_both_directions():
    clock = itertools.count()
    assert timing.times_in_turns([clock.__next__] * 3, 3) == [[0, 5, 6], [1, 4, 7], [2, 3, 8]]


def test_the_sample_sees_a_one_hot_that_is_all_off(on_host):
    buffers = Buffers(TINY[2], on_host)
    kernels.constant_of_shape(buffers.out.shape, 0, out=buffers.out)
    assert "miss the reference" in buffers.mistakes()


def test_only_our_own_kernels_are_held_to_the_ruling_on_reflected_ties(on_host, upstream_dir):
    buffers = Buffers(grid("ties", (2, 3, 64, 128), bfloat16, "nearest", "reflection"), on_host)
    upstream = contenders.KernelContender("upstream", TargetSpec("upstream", str(upstream_dir)), on_host)
    with on_host.new_stream():
        assert time_side_by_side([upstream], buffers)[0].status == "timed"
    assert "miss the reference" in buffers.mistakes()


def test_the_limit_counts_only_bytes_that_must_move(on_host):
    assert Buffers(TINY[1], on_host).bytes_read == 2 * 6 * 20
    rates = timing.MemoryRates(copy=2, fill=4)
    assert (rates.limit_us(read=20, written=100), rates.limit_us(read=100, written=100)) == (30, 100)


def test_a_smooth_grid_is_the_identity_plus_a_ripple(on_host):
    got = on_host.download(Buffers(TINY[3], on_host).inputs[1])
    identity = np.stack(np.meshgrid(*((2 * np.arange(n) + 1) / n - 1 for n in (11, 9))), axis=-1)
    np.testing.assert_allclose(got[1], identity + 0.05 * np.sin(3 * identity[..., ::-1]), atol=1e-6)


def test_the_sweep_depends_on_its_seed_alone():
    def described(seed, ops=OPERATORS):
        return [(case.name, case.description, case.offset) for case in sweep_cases(ops, seed)]

    assert described(1) == [case for op in OPERATORS for case in described(1, [op])]
    assert described(1) == described(1) != described(2)
    assert len({name for name, _, _ in described(1)}) >= 40


def made_up():
    def row(name, eager, compiled, upstream, in_sweep=False):
        peers = {"upstream": upstream, TORCH_EAGER: eager} | ({} if in_sweep else {TORCH_COMPILED: compiled})
        return Row(name, "Pad", "", 5, Timing(10), peers, in_sweep)

    absent = Timing(None, "declined", "no such mode")
    rows = [
        row("all", Timing(20), Timing(90), Timing(50)),
        row("torch", Timing(900), Timing(80), absent),
        row("eager", Timing(15), Timing(None, "declined", "no compiler"), absent),
        row("alone", absent, absent, Timing(None, "failed", "3 elements are wrong"), in_sweep=True),
    ]
    return BenchResults("builtin", "", {}, 0, 1, 1, rows, [Latency("pad", "", 20, 2)])


def test_a_peer_without_a_time_is_in_no_ratio_or_mean():
    times, sweep, means, sweep_means, calls = report.tables(made_up())
    assert times.cells[2] == [
        "eager",
        "5.00",
        "10.0",
        "not run",
        "15.0",
        "not run",
        "50%",
        TORCH_EAGER,
        "1.50x",
    ]
    assert sweep.cells == [["alone", "5.00", "10.0", "failed", "not run", "50%", "-", "-"]]
    assert dict(zip(means.header, *means.cells, strict=True)) == {
        "Family": "Pad",
        "Cases": "3",
        "Of limit": "50%",
        "Over upstream": "5.00x on 1",
        "Over PyTorch eager": "6.46x",
        "Over torch.compile": "8.49x on 2",
        "Over the faster PyTorch": "4.00x on 2",
    }
    assert sweep_means.cells == [["Pad", "1", "50%"]]
    assert calls.header == ["Function", "Eager", "Replay"]


def test_means_are_by_family_and_with_and_without_the_windows():
    def row(family, eager):
        lent = Timing(10, workspace_bytes=3 << 20, us_without_workspace=40)
        return Row(family, family, "", 5, lent, {TORCH_EAGER: Timing(eager, "inexact")}, in_models=True)

    results = BenchResults(
        "builtin", "", {}, 0, 1, 1, [row("Pad", 10), row("OneHot", 40), row("Windows", 160)]
    )
    assert from_document(to_document(results)) == results
    lines = report.markdown(results).splitlines()
    assert r"| Pad | 5.00 | 10.0 | 10.0\* | 50% | PyTorch eager | 1.00x | 3.0 MiB | 40.0 |" in lines
    assert {
        "| Windows | 1 | 50% | 16.00x |",
        "| All | 3 | 50% | 4.00x |",
        "| All but Windows | 2 | 50% | 2.00x |",
    } < set(lines)


def test_the_output_says_who_did_not_run_and_holds_no_goals(tmp_path, capsys):
    report.show(made_up(), Console(width=160))
    report.write(made_up(), tmp_path)
    terminal, page = capsys.readouterr().out, (tmp_path / "bench.html").read_text()
    for text in (terminal, page):
        assert "upstream did not run torch, eager: no such mode" in text
        assert "upstream failed alone: 3 elements are wrong" in text
        assert "torch.compile did not run the sweep" in text
    for text in (terminal, page, (tmp_path / "bench.json").read_text()):
        assert not re.search(r"goal|\bmet\b|missed", text, re.IGNORECASE)
