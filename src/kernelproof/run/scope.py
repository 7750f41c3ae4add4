"""Which operators, checks and nodes of the user's models a run covers."""

import contextlib
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from ..core.errors import SetupError
from ..core.results import Reason
from ..generate.model_nodes import find_nodes
from ..generate.node_cases import is_always_empty, obstacle
from ..operators.families import FIRST_SEVEN
from ..operators.model_node import ModelNode
from ..operators.registry import OPERATORS, load_plugins, named, operator_of
from ..targets.catalogue import listed_operators, runs_users_code
from ..targets.spec import TargetSpec
from .settings import CHECK_NAMES, Settings
from .workers.worker import Worker

VALID_CHECKS = ("agreement", "capture")
"""Those whose cases are valid."""
_MOST_NAMED = 12


@dataclass(frozen=True)
class Scope:
    settings: Settings
    ops: list[str]
    """In the registry's order. It holds an operator that the target lacks only where that is a failure."""
    demands: dict[str, list[str]]
    """For each word after `--op`, those of `ops` of which at least one has to pass a case."""
    has: Collection[str] | None
    base_has: Collection[str] | None
    """None where the target or the base does not say."""
    nodes: list[ModelNode]
    not_checked: list[str]
    other_nodes: Counter[str]
    """The models' nodes that are not among `nodes`, by operator."""

    @classmethod
    def of(cls, settings: Settings) -> Self:
        load_plugins(settings.plugins)
        if settings.min_passed and settings.checks and not {*settings.checks} & {*VALID_CHECKS}:
            raise SetupError("--min-passed counts valid cases, so it needs --check agreement or capture")
        demands = {word: named(word) for word in settings.ops}
        has, base_has = _listed(settings.target), _listed(settings.base) if settings.base else None
        if settings.base and base_has is None and not demands:
            base_has = list(FIRST_SEVEN)  # It is not handed an operator that it may never have heard of.
        # An operator of the base's stays, so that losing it is a regression.
        usual = {*(FIRST_SEVEN if has is None else has), *(base_has or ())}
        wanted = in_order(usual if not demands else [op for ops in demands.values() for op in ops])
        if not wanted:
            raise SetupError(f"{settings.target} has no operator that 'kernelproof ops' lists")
        others: Counter[str] = Counter()
        nodes = find_nodes(settings.models, wanted, others)
        if settings.models:
            wanted = in_order(operator_of(node).name for node in nodes)
        ops = {op for op in wanted if has is None or op in usual}
        for word, meant in demands.items():
            present = [op for op in meant if op in wanted]
            if not present:
                raise SetupError(f"there is no {word} node in the model")
            demands[word] = [op for op in present if op in ops] or present
        ops.update(*demands.values())
        lacking = [op for op in (wanted if demands or nodes else FIRST_SEVEN) if op not in ops]
        left_out = _left_out(settings, has, lacking, usual)
        return cls(settings, in_order(ops), demands, has, base_has, nodes, left_out, others)

    @property
    def checks(self) -> list[str]:
        return [check for check in CHECK_NAMES if check in self.settings.checks or not self.settings.checks]

    @property
    def steps(self) -> list[tuple[str, str]]:
        return [(op, check) for check in self.checks for op in self.ops if not self.excuse(op, check)]

    def lack(self, op: str) -> str:
        """The one line that says so, if the target lacks the operator."""
        return "" if self.has is None or op in self.has else f"{self.settings.target} lacks the operator {op}"

    def excuse(self, op: str, check: str) -> str:
        """Why a check of an operator is no step of the run. What was asked for by name always is one."""
        if check not in self.checks:
            return "other checks were chosen"
        if self.lack(op):
            return "" if check == self.checks[0] else self.lack(op)
        return "" if self.settings.checks else self.misfit(check)

    def misfit(self, check: str) -> str:
        if check == "compile" and not self.settings.target.uses_device:
            return "the target has no CUDA source to compile"
        if check == "rejection" and self.settings.models:
            return "a model's nodes are valid, so there is nothing to refuse"
        return ""

    def nodes_of(self, op: str) -> list[ModelNode]:
        return [node for node in self.nodes if operator_of(node).name == op and not obstacle(node)]

    def has_only_empty_nodes(self, op: str) -> bool:
        nodes = [node for node in self.nodes if operator_of(node).name == op]
        return bool(nodes) and all(map(is_always_empty, nodes))

    def reasons(self, op: str) -> list[Reason]:
        return [
            Reason("not run", f"{', '.join(node.names)}: {why}", len(node.names))
            for node in self.nodes
            if operator_of(node).name == op and (why := obstacle(node))
        ]


def in_order(ops: Iterable[str]) -> list[str]:
    """Those that the registry knows, in its order."""
    chosen = set(ops)
    return [op for op in OPERATORS if op in chosen]


def chosen_without_target(settings: Settings, usual: Iterable[str]) -> list[str]:
    """What `--op` names, or else the `usual` ones."""
    load_plugins(settings.plugins)
    return in_order([op for word in settings.ops for op in named(word)] or usual)


class _Listing:
    def __init__(self, spec: TargetSpec, known: Sequence[str]) -> None:
        self._listed = listed_operators(spec, known)

    def get(self) -> list[str] | None:
        return self._listed


def _listed(spec: TargetSpec) -> list[str] | None:
    """Users' code runs in a worker, since it may crash or start CUDA."""
    if not runs_users_code(spec):
        return listed_operators(spec, list(OPERATORS))
    with contextlib.closing(Worker(_Listing, spec, list(OPERATORS))) as worker:
        listed: list[str] | None = worker.call("get")
    # A module from before the name had a meaning may use it for other things.
    return None if listed and not in_order(listed) else listed


def _left_out(
    settings: Settings, has: Collection[str] | None, lacking: list[str], usual: set[str]
) -> list[str]:
    notes = []
    if lacking:
        notes.append(f"{settings.target} lacks {_some(lacking)}")
    if has is None and not settings.ops and (more := len(OPERATORS.keys() - usual)):
        notes.append(f"{more} more operators, which --op all would check")
    if unknown := [name for name in has or () if name not in OPERATORS]:
        notes.append(f"{_some(unknown)}, which the target lists and 'kernelproof ops' does not")
    if settings.checks and (others := [check for check in CHECK_NAMES if check not in settings.checks]):
        notes.append(f"{', '.join(others)}, which --check left out")
    return notes


def _some(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + f" and {more} more" * (more > 0)
