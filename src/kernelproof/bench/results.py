"""What a benchmark found, and whether that meets the goals."""

from dataclasses import dataclass, field
from statistics import geometric_mean
from typing import Literal

FORMAT_VERSION = 1
TORCH_EAGER, TORCH_COMPILED = "PyTorch eager", "torch.compile"
SMALL_CALL_GOAL_US = 25

_SPEEDUP_GOAL = 1.5
"""Over PyTorch, for a workload that has no goal for its share of the limit."""
_TIE = 1.03
"""Times this close count as level."""


@dataclass(frozen=True)
class Timing:
    us: float | None
    status: Literal["timed", "inexact", "declined", "failed"] = "timed"
    note: str = ""

    def __str__(self) -> str:
        return self.status if self.us is None else f"{self.us:.0f}{'*' if self.status == 'inexact' else ''}"


@dataclass(frozen=True)
class Row:
    name: str
    family: str
    description: str
    limit_us: float
    target: Timing
    peers: dict[str, Timing]
    in_sweep: bool = False
    share_goal: float | None = None

    @property
    def share_of_limit(self) -> float | None:
        return self.limit_us / self.target.us if self.target.us else None

    def speedup(self, *labels: str) -> float | None:
        """Over the fastest of these peers."""
        times = [timing.us for label, timing in self.peers.items() if label in labels and timing.us]
        return min(times) / self.target.us if times and self.target.us else None

    @property
    def torch_speedup(self) -> float | None:
        return self.speedup(TORCH_EAGER, TORCH_COMPILED)

    def goals(self) -> dict[str, bool]:
        """Those that this run can judge, and whether each is met."""
        if self.share_of_limit is None:
            return {"a time": False}
        goals = {}
        if self.in_sweep:
            if speedup := self.speedup(TORCH_EAGER):
                goals["level with PyTorch eager"] = speedup * _TIE >= 1
            return goals
        if share := self.share_goal:
            goals[f"{share:.0%} of the limit"] = self.share_of_limit >= share
        elif self.torch_speedup:
            goals[f"{_SPEEDUP_GOAL}x PyTorch"] = self.torch_speedup >= _SPEEDUP_GOAL
        if speedup := self.speedup(*self.peers):
            goals["within 3% of the fastest peer"] = speedup * _TIE >= 1
        return goals

    @property
    def verdict(self) -> str:
        goals = self.goals()
        missed = [goal for goal, met in goals.items() if not met]
        return f"MISSED: {', '.join(missed)}" if missed else "met" if goals else "not judged"


@dataclass(frozen=True)
class Latency:
    """Microseconds for each small call."""

    function: str
    description: str
    eager_us: float
    replay_us: float
    torch_eager_us: float | None = None
    torch_replay_us: float | None = None

    @property
    def verdict(self) -> str:
        return "met" if self.eager_us <= SMALL_CALL_GOAL_US else f"MISSED: {SMALL_CALL_GOAL_US} us"


@dataclass(frozen=True)
class Mean:
    """A geometric mean of ratios."""

    what: str
    value: float
    workloads: int
    goal: float | None

    @property
    def verdict(self) -> str:
        return (
            "" if self.goal is None else f"{'met' if self.value >= self.goal else 'MISSED'}: {self.goal:g}x"
        )


@dataclass
class BenchResults:
    target: str
    device: str
    versions: dict[str, str]
    seed: int
    copy_tb_per_s: float
    fill_tb_per_s: float
    rows: list[Row] = field(default_factory=list)
    latencies: list[Latency] = field(default_factory=list)

    @property
    def setting(self) -> str:
        return f"{self.device}. Copy {self.copy_tb_per_s:.2f} TB/s, fill {self.fill_tb_per_s:.2f} TB/s."

    @property
    def workloads(self) -> list[Row]:
        return [row for row in self.rows if not row.in_sweep]

    @property
    def sweep(self) -> list[Row]:
        return [row for row in self.rows if row.in_sweep]

    def means(self) -> list[Mean]:
        rows = self.workloads
        others = [
            label for label in (rows[0].peers if rows else ()) if label not in (TORCH_EAGER, TORCH_COMPILED)
        ]
        against_torch = dict.fromkeys(row.family for row in rows if row.share_goal is None)
        ratios = [
            ("share of the memory limit", [row.share_of_limit for row in rows], None),
            *(
                (
                    f"speed over {label}",
                    [row.speedup(label) for row in rows],
                    6 if label == "upstream" else None,
                )
                for label in others
            ),
            ("speed over the faster PyTorch", [row.torch_speedup for row in rows], 2),
            *(
                (
                    f"{family}'s speed over the faster PyTorch",
                    [r.torch_speedup for r in rows if r.family == family],
                    2,
                )
                for family in against_torch
            ),
            ("the sweep's speed over PyTorch eager", [row.torch_speedup for row in self.sweep], None),
        ]
        measured = [(what, [ratio for ratio in values if ratio], goal) for what, values, goal in ratios]
        return [
            Mean(what, geometric_mean(values), len(values), goal) for what, values, goal in measured if values
        ]
