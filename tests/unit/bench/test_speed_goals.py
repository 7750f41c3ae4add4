"""benchmarks/speed_goals.py, on made-up times."""

import json
import runpy
import sys

import pytest
from command_line import REPOSITORY

from kernelproof.bench import report
from kernelproof.bench.results import TORCH_COMPILED, TORCH_EAGER, BenchResults, Latency, Row, Timing
from kernelproof.bench.workloads import small_calls, workloads
from kernelproof.operators.families import FIRST_SEVEN

SCRIPT = runpy.run_path(str(REPOSITORY / "benchmarks/speed_goals.py"))
PEERS = dict.fromkeys(("upstream", TORCH_EAGER, TORCH_COMPILED), Timing(1000))


@pytest.fixture
def bench(tmp_path):
    """A file in which every goal is met."""
    rows = [Row(one.name, "", "", 100, Timing(100), PEERS) for one in workloads(FIRST_SEVEN)]
    rows.append(Row("pad-wide", "", "", 100, Timing(100), PEERS, in_sweep=True))
    calls = [Latency(call.name, "", 20, 2) for call in small_calls(FIRST_SEVEN)]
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
        ("pad-wide", TORCH_EAGER, 90, "pad-wide: within 3% of PyTorch eager", "missed"),
    ],
)
def test_a_goal_is_met_only_by_a_measurement(bench, name, who, us, goal, verdict):
    row = next(row for row in bench["rows"] if row["name"] == name)
    (row["target"] if who == "target" else row["peers"][who])["us"] = us
    assert SCRIPT["verdicts"](bench)[goal] == verdict


def test_it_exits_0_only_if_each_goal_is_met(bench, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["speed_goals.py", str(tmp_path / "bench.json")])
    assert SCRIPT["main"]() == 0
    (tmp_path / "bench.json").write_text(json.dumps(bench | {"rows": [], "latencies": []}))
    assert SCRIPT["main"]() == 1
    assert capsys.readouterr().out.splitlines()[-1].startswith("0 met, 0 missed, ")
