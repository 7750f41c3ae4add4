"""Which operators, and which nodes of the user's models, a run covers."""

from dataclasses import dataclass
from functools import cache

from ..core.errors import SetupError
from ..core.results import Reason
from ..generate.model_nodes import find_nodes
from ..generate.node_cases import obstacle
from ..operators import OPERATORS
from ..operators.record import ModelNode
from .settings import Settings


def operator_names(wanted: tuple[str, ...]) -> list[str]:
    """In the registry's order and spelling; all of them if none is wanted."""
    spelled = {name.lower(): name for name in OPERATORS}
    for name in wanted:
        if name.lower() not in spelled:
            raise SetupError(f"unknown operator {name!r}: expected one of {', '.join(OPERATORS)}")
    return [name for name in OPERATORS if not wanted or name.lower() in map(str.lower, wanted)]


@dataclass(frozen=True)
class Scope:
    ops: list[str]
    nodes: list[ModelNode]

    @staticmethod
    @cache
    def of(settings: Settings) -> "Scope":
        ops = operator_names(settings.ops)
        if not settings.models:
            return Scope(ops, [])
        nodes = find_nodes(settings.models, ops)
        present = [op for op in ops if any(node.op == op for node in nodes)]
        if settings.ops and present != ops:
            raise SetupError(f"there is no {next(op for op in ops if op not in present)} node in the model")
        return Scope(present, nodes)

    def nodes_of(self, op: str) -> list[ModelNode]:
        return [node for node in self.nodes if node.op == op and not obstacle(node)]

    def reasons(self, op: str) -> list[Reason]:
        return [
            Reason("not run", f"{', '.join(node.names)}: {why}", len(node.names))
            for node in self.nodes
            if node.op == op and (why := obstacle(node))
        ]
