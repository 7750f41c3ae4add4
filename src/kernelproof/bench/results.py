"""What a benchmark found."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import geometric_mean
from typing import Literal

TORCH_EAGER, TORCH_COMPILED = "PyTorch eager", "torch.compile"
OF_LIMIT, FASTER_TORCH = "the limit", "the faster PyTorch"
ALL = "All"
_FLATTERING_FAMILY = "Windows"
"""Peers take several kernels for one of these, so a mean is given without them too."""

Part = Literal["workloads", "models", "sweep"]
PARTS: tuple[Part, ...] = ("workloads", "models", "sweep")


def microseconds(us: float) -> str:
    return f"{us:.{2 if us < 10 else 1 if us < 100 else 0}f}"


@dataclass(frozen=True)
class Timing:
    us: float | None
    status: Literal["timed", "inexact", "declined", "failed"] = "timed"
    note: str = ""
    workspace_bytes: int = 0
    us_without_workspace: float | None = None
    caveat: str = ""
    """How it was timed, if not from a graph."""

    def __str__(self) -> str:
        if self.us is None:
            return "not run" if self.status == "declined" else self.status
        return microseconds(self.us) + ("*" if self.status == "inexact" else "")


@dataclass(frozen=True)
class Row:
    name: str
    family: str
    description: str
    limit_us: float
    target: Timing
    peers: dict[str, Timing]
    in_sweep: bool = False
    in_models: bool = False

    @property
    def part(self) -> Part:
        return "sweep" if self.in_sweep else "models" if self.in_models else "workloads"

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

    def ratio(self, over: str) -> float | None:
        """Over a peer, `FASTER_TORCH` or `OF_LIMIT`."""
        if over == OF_LIMIT:
            return self.share_of_limit
        return self.speedup(TORCH_EAGER, TORCH_COMPILED) if over == FASTER_TORCH else self.speedup(over)


@dataclass(frozen=True)
class Latency:
    """Microseconds for each small call."""

    function: str
    description: str
    eager_us: float
    """With CuPy arrays and `out`."""
    replay_us: float
    torch_eager_us: float | None = None
    torch_replay_us: float | None = None
    allocating_us: float | None = None
    """With PyTorch's tensors, and no `out`."""
    torch_op_us: float | None = None
    """Through `torch.ops.kernelproof`."""


@dataclass(frozen=True)
class Mean:
    """A geometric mean of ratios."""

    what: str
    value: float
    workloads: int
    """Those that have the ratio."""
    out_of: int
    part: Part
    family: str
    """Or `ALL`, or all but one."""
    over: str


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

    def rows_of(self, part: Part) -> list[Row]:
        return [row for row in self.rows if row.part == part]

    def means(self) -> list[Mean]:
        return [mean for part in PARTS for mean in _means(part, self.rows_of(part))]


def by_family(rows: list[Row]) -> dict[str, list[Row]]:
    """And then all together, if there are several families."""
    groups = {row.family: [one for one in rows if one.family == row.family] for row in rows}
    others = [row for row in rows if row.family != _FLATTERING_FAMILY]
    together = {ALL: rows} if len(groups) > 1 else {}
    if _FLATTERING_FAMILY in groups and len(groups) > 2:
        together[f"{ALL} but {_FLATTERING_FAMILY}"] = others
    return groups | together


def _means(part: Part, rows: list[Row]) -> Iterator[Mean]:
    peers = dict.fromkeys(label for row in rows for label in row.peers)
    for family, own in by_family(rows).items():
        for over in (OF_LIMIT, *peers, FASTER_TORCH):
            if ratios := [ratio for row in own if (ratio := row.ratio(over))]:
                what = f"{part}, {family}: {'share of' if over == OF_LIMIT else 'speed over'} {over}"
                yield Mean(what, geometric_mean(ratios), len(ratios), len(own), part, family, over)
