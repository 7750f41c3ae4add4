"""What a benchmark found."""

from dataclasses import dataclass, field
from statistics import geometric_mean
from typing import Literal

FORMAT_VERSION = 2
TORCH_EAGER, TORCH_COMPILED = "PyTorch eager", "torch.compile"


@dataclass(frozen=True)
class Timing:
    us: float | None
    status: Literal["timed", "inexact", "declined", "failed"] = "timed"
    note: str = ""

    def __str__(self) -> str:
        if self.us is None:
            return "not run" if self.status == "declined" else self.status
        return f"{self.us:.0f}{'*' if self.status == 'inexact' else ''}"


@dataclass(frozen=True)
class Row:
    name: str
    family: str
    description: str
    limit_us: float
    target: Timing
    peers: dict[str, Timing]
    in_sweep: bool = False

    @property
    def share_of_limit(self) -> float | None:
        return self.limit_us / self.target.us if self.target.us else None

    @property
    def peer_times(self) -> dict[str, float]:
        """Of the peers that have one."""
        return {label: timing.us for label, timing in self.peers.items() if timing.us}

    @property
    def best_peer(self) -> str | None:
        return min(self.peer_times, key=self.peer_times.__getitem__, default=None)

    def speedup(self, *labels: str) -> float | None:
        """Over the fastest of these peers. None unless each has a time, since any might be the fastest."""
        times = self.peer_times
        if not (self.target.us and labels and times.keys() >= set(labels)):
            return None
        return min(times[label] for label in labels) / self.target.us


@dataclass(frozen=True)
class Latency:
    """Microseconds for each small call."""

    function: str
    description: str
    eager_us: float
    replay_us: float
    torch_eager_us: float | None = None
    torch_replay_us: float | None = None


@dataclass(frozen=True)
class Mean:
    """A geometric mean of ratios."""

    what: str
    value: float
    workloads: int
    """Those that have the ratio."""
    out_of: int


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
    untimed: dict[str, str] = field(default_factory=dict)
    """Why an operator has no workload."""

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
        families = {row.family: [r for r in rows if r.family == row.family] for row in rows}
        torch = TORCH_EAGER, TORCH_COMPILED
        ratios = {"share of the memory limit": [row.share_of_limit for row in rows]}
        for label in rows[0].peers if rows else ():
            ratios[f"speed over {label}"] = [row.speedup(label) for row in rows]
        ratios["speed over the faster PyTorch"] = [row.speedup(*torch) for row in rows]
        for family, own in families.items():
            whose = f"{family}'" if family.endswith("s") else f"{family}'s"
            ratios[f"{whose} speed over the faster PyTorch"] = [row.speedup(*torch) for row in own]
        ratios["the sweep's speed over PyTorch eager"] = [row.speedup(TORCH_EAGER) for row in self.sweep]
        return [
            Mean(what, geometric_mean(measured), len(measured), len(values))
            for what, values in ratios.items()
            if (measured := [ratio for ratio in values if ratio])
        ]
