"""How a check says that it has seen enough."""

from typing import Any

from ...core.outcomes import Misbehaviour


class CheckFailed(Exception):
    def __init__(self, symptom: str, message: str, **evidence: Any) -> None:
        super().__init__(message)
        self.outcome = Misbehaviour(symptom, message, **evidence)


def require(condition: object, symptom: str, message: str) -> None:
    if not condition:
        raise CheckFailed(symptom, message)
