"""What a whole run set out to check, as plain data. Concluding it needs neither the target nor the models."""

from dataclasses import dataclass

from ..core.coverage import SkippedNodes
from ..core.shard import Shard

LACKED = "the target lacks the operator"


@dataclass(frozen=True)
class NodeOutline:
    """Identical nodes of a model."""

    op: str
    names: list[str]
    obstacle: str
    """Why they get no cases; empty if they do."""
    is_always_empty: bool


@dataclass(frozen=True)
class Outline:
    ops: dict[str, int]
    """In the registry's order, each with the index of its shard."""
    steps: list[tuple[str, str]]
    demands: dict[str, list[str]]
    """For each word after `--op`, the operators of which at least one has to pass a case."""
    names_checks: bool
    """Whether the checks were chosen with `--check`."""
    min_passed: float
    lacking: list[str] | None
    """Those of `ops` that the target lacks. None where it does not say."""
    not_checked: list[str]
    nodes: list[NodeOutline]
    """Empty without a model."""
    other_nodes: dict[str, SkippedNodes]
    """The models' nodes that are not among `nodes`, by operator."""
    entries: list[str]
    """Those that a target's launch rules list."""

    def lacks(self, op: str) -> bool:
        return op in (self.lacking or ())

    def nodes_of(self, op: str) -> list[NodeOutline]:
        return [node for node in self.nodes if node.op == op]

    def is_elsewhere(self, op: str, shard: Shard | None) -> bool:
        return shard is not None and self.ops[op] != shard.index
