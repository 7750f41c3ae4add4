"""Which operators, and which nodes of the user's models, a run covers."""

from dataclasses import dataclass
from functools import cache

from ..errors import SetupError
from ..generation.model_nodes import find_nodes
from ..generation.node_cases import obstacle
from ..operators import OPERATORS
from ..operators.record import Template
from ..results.model import Reason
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
    templates: list[Template]

    @staticmethod
    @cache
    def of(settings: Settings) -> "Scope":
        ops = operator_names(settings.ops)
        if not settings.models:
            return Scope(ops, [])
        templates = find_nodes(settings.models, ops)
        present = [op for op in ops if any(template.op == op for template in templates)]
        if settings.ops and present != ops:
            raise SetupError(f"there is no {next(op for op in ops if op not in present)} node in the model")
        return Scope(present, templates)

    def templates_of(self, op: str) -> list[Template]:
        return [template for template in self.templates if template.op == op and not obstacle(template)]

    def reasons(self, op: str) -> list[Reason]:
        return [
            Reason("not run", f"{', '.join(template.names)}: {why}", len(template.names))
            for template in self.templates
            if template.op == op and (why := obstacle(template))
        ]
