"""Which operators, checks and nodes of the user's models a run covers."""

import contextlib
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from ..core.coverage import SkippedNodes
from ..core.errors import SetupError
from ..core.layout import LayoutClaims
from ..core.results import Reason
from ..core.shard import share_out
from ..core.text import some_of
from ..generate.model_nodes import find_nodes
from ..generate.node_cases import is_always_empty, obstacle
from ..operators.families import FIRST_SEVEN
from ..operators.model_node import ModelNode
from ..operators.registry import OPERATORS, load_plugins, named, operator_of
from ..targets.catalogue import Catalogue, catalogue_of, runs_users_code
from ..targets.spec import TargetSpec
from .outline import LACKED, NodeOutline, Outline
from .settings import CHECK_NAMES, Settings
from .stand_in.environment import built_stand_in, gets_stand_in
from .stand_in.hearing import Hearing
from .used_files import Usage, usage_of
from .workers.worker import Worker

VALID_CHECKS = ("agreement", "capture")
"""Those whose cases are valid."""
_MOST_NAMED = 12


@dataclass(frozen=True)
class Scope:
    settings: Settings
    all_ops: dict[str, int]
    """In the registry's order, each with the index of its shard.

    It holds an operator that the target lacks only where that is a failure.
    """
    demands: dict[str, list[str]]
    """For each word after `--op`, the operators of which at least one has to pass a case."""
    has: Collection[str] | None
    base_has: Collection[str] | None
    """None where the target or the base does not say."""
    nodes: list[ModelNode]
    not_checked: list[str]
    other_nodes: Counter[str]
    """The models' nodes that are not among `nodes`, by operator."""
    usage: dict[str, Usage] = field(default_factory=dict)
    """Of a target with launch rules, which say what it takes."""
    claims: dict[str, LayoutClaims] = field(default_factory=dict)
    base_claims: dict[str, LayoutClaims] = field(default_factory=dict)
    """By operator, what each takes besides row-major tensors."""

    @classmethod
    def of(cls, settings: Settings) -> Self:
        load_plugins(settings.plugins)
        if settings.min_passed and settings.checks and not {*settings.checks} & {*VALID_CHECKS}:
            raise SetupError("--min-passed counts valid cases, so it needs --check agreement or capture")
        demands = {word: named(word) for word in settings.ops}
        has, claims = _listed(settings.target, settings.device)
        base_has, base_claims = _listed(settings.base, settings.device) if settings.base else (None, {})
        if settings.base and base_has is None and not demands:
            base_has = _unasked(settings.base)
        # An operator of the base's stays, so that losing it is a regression.
        usual = {*(_unasked(settings.target) if has is None else has), *(base_has or ())}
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
        # Users' own files never had the first seven.
        expected = wanted if demands or nodes or settings.target.kind == "cuda" else FIRST_SEVEN
        lacking = [op for op in expected if op not in ops]
        left_out = _left_out(settings, has, lacking, usual)
        shards = _shards(in_order(ops), nodes, settings.shard.count if settings.shard else 1)
        usage = usage_of(settings.target, list(shards)) if settings.target.kind == "cuda" else {}
        return cls(
            settings, shards, demands, has, base_has, nodes, left_out, others, usage, claims, base_claims
        )

    @cached_property
    def ops(self) -> list[str]:
        """Those of this shard, or else all."""
        shard = self.settings.shard
        return [op for op, index in self.all_ops.items() if shard is None or index == shard.index]

    @property
    def checks(self) -> list[str]:
        return [check for check in CHECK_NAMES if check in self.settings.checks or not self.settings.checks]

    @property
    def steps(self) -> list[tuple[str, str]]:
        return self._steps(self.ops)

    def _steps(self, ops: Collection[str]) -> list[tuple[str, str]]:
        return [(op, check) for check in self.checks for op in ops if not self.excuse(op, check)]

    @cached_property
    def outline(self) -> Outline:
        """The same in every shard."""
        return Outline(
            ops=self.all_ops,
            steps=self._steps(self.all_ops),
            demands=self.demands,
            names_checks=bool(self.settings.checks),
            min_passed=self.settings.min_passed,
            lacking=None if self.has is None else list(filter(self.lack, self.all_ops)),
            not_checked=self.not_checked,
            nodes=list(map(self._node_outline, self.nodes)),
            other_nodes={op: SkippedNodes(n, self._why_left_out(op)) for op, n in self.other_nodes.items()},
            entries=sorted({e for one in self.usage.values() for p in one.programs for e in p.entries}),
        )

    def _node_outline(self, node: ModelNode) -> NodeOutline:
        op = operator_of(node).name
        if self.lack(op):
            return NodeOutline(op, node.names, LACKED, False)
        return NodeOutline(op, node.names, obstacle(node), is_always_empty(node))

    def _why_left_out(self, op: str) -> str:
        if op not in OPERATORS:
            return "kernelproof has no reference for the operator"
        return LACKED if self.lack(op) else "the operator was not chosen with --op"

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

    def reasons(self, op: str) -> list[Reason]:
        return [
            Reason("not run", f"{', '.join(node.names)}: {why}", len(node.names))
            for node in self.nodes
            if operator_of(node).name == op and (why := obstacle(node))
        ]


def _unasked(spec: TargetSpec) -> list[str]:
    """An adapter is not handed an operator that it may never have heard of. A plugin claims each node."""
    return list(OPERATORS if spec.kind == "ort-plugin" else FIRST_SEVEN)


def in_order(ops: Iterable[str]) -> list[str]:
    """Those that the registry knows, in its order."""
    chosen = set(ops)
    return [op for op in OPERATORS if op in chosen]


def _shards(ops: list[str], nodes: list[ModelNode], count: int) -> dict[str, int]:
    """An operator stays whole, since its capture and rejection rest on what its agreement found."""
    distinct = Counter(operator_of(node).name for node in nodes)
    found = share_out({op: distinct[op] or OPERATORS[op].effort for op in ops}, count)
    return {op: found[op] for op in ops}


def chosen_without_target(settings: Settings, usual: Iterable[str]) -> list[str]:
    """What `--op` names, or else the `usual` ones."""
    load_plugins(settings.plugins)
    return in_order([op for word in settings.ops for op in named(word)] or usual)


class _Listing:
    def __init__(self, spec: TargetSpec, known: Sequence[str]) -> None:
        self._listed = catalogue_of(spec, known)

    def get(self) -> Catalogue:
        return self._listed


def _listed(spec: TargetSpec, device: str) -> Catalogue:
    """Users' code runs in a worker, since it may crash or start CUDA."""
    if not runs_users_code(spec):
        return catalogue_of(spec, list(OPERATORS))
    hearing = Hearing(built_stand_in(), sanitize=False) if gets_stand_in(spec, device) else None
    with contextlib.ExitStack() as stack:
        if hearing:
            stack.callback(hearing.close)
        worker = Worker(_Listing, spec, list(OPERATORS), env=hearing.environment if hearing else None)
        stack.callback(worker.close)
        if hearing:
            hearing.start(worker)
        listed, claims = worker.call("get")
    # A module from before the name had a meaning may use it for other things.
    return Catalogue(None if listed and not in_order(listed) else listed, claims)


def _left_out(
    settings: Settings, has: Collection[str] | None, lacking: list[str], usual: set[str]
) -> list[str]:
    notes = []
    if lacking:
        notes.append(f"{settings.target} lacks {some_of(lacking, _MOST_NAMED)}")
    if has is None and not settings.ops and (more := len(OPERATORS.keys() - usual)):
        notes.append(f"{more} more operators, which --op all would check")
    if unknown := [name for name in has or () if name not in OPERATORS]:
        notes.append(
            f"{some_of(unknown, _MOST_NAMED)}, which the target lists and 'kernelproof ops' does not"
        )
    if settings.checks and (others := [check for check in CHECK_NAMES if check not in settings.checks]):
        notes.append(f"{', '.join(others)}, which --check left out")
    return notes
