"""benchmarks/speed_goals.py, on made-up times."""

import json
import runpy
import sys
from collections import Counter

import pytest
from command_line import REPOSITORY

from kernelproof.bench import report
from kernelproof.bench.results import TORCH_COMPILED, TORCH_EAGER, BenchResults, Latency, Row, Timing
from kernelproof.bench.workloads import model_workloads, small_calls, sweep_cases, workloads
from kernelproof.operators.families import FIRST_SEVEN

SCRIPT = runpy.run_path(str(REPOSITORY / "benchmarks/speed_goals.py"))
MODELS = "the mean of the model-sized workloads: 1.8x PyTorch eager"
PEERS = dict.fromkeys(("upstream", TORCH_EAGER, TORCH_COMPILED, "ort:CUDA"), Timing(1000))


@pytest.fixture
def bench(tmp_path):
    """A file in which every goal is met."""
    rows = [Row(one.name, "", "", 100, Timing(100), PEERS) for one in workloads(FIRST_SEVEN)]
    rows += [Row(one.name, "", "", 100, Timing(100), PEERS, True) for one in sweep_cases(FIRST_SEVEN, 0)]
    rows += [
        Row(one.name, "", "", 1, Timing(500), PEERS, in_models=True)
        for one in model_workloads(FIRST_SEVEN, 0)
    ]
    calls = [Latency(call.name, "", 20, 2, 21, 2, 21, 21) for call in small_calls(FIRST_SEVEN)]
    report.write(BenchResults("builtin", "", {}, 0, 1, 1, rows, calls), tmp_path)
    return json.loads((tmp_path / "bench.json").read_text())


@pytest.mark.parametrize(
    ("name", "who", "us", "goal", "verdict"),
    [
        ("pad-halo", "target", 117, "pad-halo: 85% of the limit", "met"),
        ("pad-halo", "target", 118, "pad-halo: 85% of the limit", "missed"),
        ("pad-halo", "target", None, "pad-halo: 85% of the limit", "missed"),
        ("pad-nhwc-edge", "target", 140, "pad-nhwc-edge: 70% of the limit", "met"),
        ("hann-f32", "target", 140, "hann-f32: 75% of the limit", "missed"),
        ("pad-halo", "upstream", 98, "pad-halo: within 3% of upstream", "met"),
        ("pad-halo", "upstream", 96, "pad-halo: within 3% of upstream", "missed"),
        ("pad-halo", "upstream", None, "pad-halo: within 3% of upstream", "not measured"),
        (
            "pad-halo",
            TORCH_COMPILED,
            None,
            "the mean of all workloads: 2x the faster PyTorch",
            "not measured",
        ),
        ("grid-flow", TORCH_EAGER, 149, "grid-flow: 1.5x the faster PyTorch", "missed"),
        ("grid-flow", TORCH_COMPILED, None, "grid-flow: 1.5x the faster PyTorch", "not measured"),
        ("grid-flow", "target", None, "the mean of GridSample: 2x the faster PyTorch", "missed"),
        ("pad-wide-uint8", TORCH_EAGER, 90, "pad-wide-uint8: within 3% of PyTorch eager", "missed"),
        ("pad-wide-uint8", "target", 249, "pad-wide-uint8: 40% of the limit", "met"),
        ("pad-wide-uint8", "target", 251, "pad-wide-uint8: 40% of the limit", "missed"),
        ("pad-halo", "ort:CUDA", 96, "pad-halo: within 3% of ort:CUDA", "missed"),
        ("grid-flow", "target", 2100, "the mean of GridSample: 60% of the limit", "met"),
        ("grid-flow", "target", 2200, "the mean of GridSample: 60% of the limit", "missed"),
        ("tri-planes", "target", 501, "tri-planes: 2x PyTorch eager", "missed"),
        ("kv-cache", TORCH_EAGER, 480, "kv-cache: within 3% of PyTorch eager", "missed"),
        ("kv-cache", TORCH_EAGER, 0.1, MODELS, "missed"),
        ("kv-cache", TORCH_EAGER, None, MODELS, "not measured"),
        ("kv-cache", "target", None, MODELS, "missed"),
    ],
)
def test_a_goal_is_met_only_by_a_measurement(bench, name, who, us, goal, verdict):
    row = next(row for row in bench["rows"] if row["name"] == name)
    (row["target"] if who == "target" else row["peers"][who])["us"] = us
    assert SCRIPT["verdicts"](bench)[goal] == verdict


@pytest.mark.parametrize(("us", "verdict"), [(21, "met"), (21.1, "missed"), (None, "not measured")])
def test_host_time_is_held_to_pytorchs(bench, us, verdict):
    next(call for call in bench["latencies"] if call["function"] == "pad")["torch_op_us"] = us
    goal = "a small call of pad through torch.ops: no more host time than PyTorch's"
    assert SCRIPT["verdicts"](bench)[goal] == verdict


def test_a_file_of_the_first_release_is_read_and_what_it_lacks_is_not_measured(bench):
    timing = {"us": 100, "status": "timed", "note": ""}
    row = {"name": "fill-f32", "family": "", "description": "", "limit_us": 99, "target": timing}
    row |= {"peers": {"upstream": timing}, "in_sweep": False, "share_goal": 0.95, "goals": {}}
    call = {"function": "pad", "description": "", "eager_us": 20, "replay_us": 2, "torch_eager_us": 10}
    found = SCRIPT["verdicts"](bench | {"format_version": 1, "rows": [row], "latencies": [call]})
    assert Counter(found.values()) == {"met": 3, "missed": 1, "not measured": len(found) - 4}


def test_it_exits_0_only_if_each_goal_is_met(bench, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["speed_goals.py", str(tmp_path / "bench.json")])
    assert SCRIPT["main"]() == 0
    (tmp_path / "bench.json").write_text(json.dumps(bench | {"rows": [], "latencies": []}))
    assert SCRIPT["main"]() == 1
    assert capsys.readouterr().out.splitlines()[-1].startswith("0 met, 0 missed, ")
