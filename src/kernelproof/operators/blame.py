"""Tells an operator's own mistakes from a target's faults."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..core.case import Case
from ..core.errors import OperatorError, SetupError
from ..core.text import case_text
from ..core.user_code import is_authors, raised_at
from .record import Operator


def mistake(operator: Operator, what: str, case: object = None, place: str = "") -> OperatorError:
    """`case` is a case, or words for the one that was being drawn."""
    try:
        shown = case_text(case) if isinstance(case, Case) else case
    except (AttributeError, TypeError):  # A strategy has put something other than arrays into it.
        shown = f"{case!r:.500}"
    return OperatorError(
        f"{place or operator.defined_at}: {operator.name}: {what}" + f"\n{shown}" * bool(shown)
    )


def line_of(function: object) -> str:
    """Where an author's function starts. Empty for one of our helpers."""
    code = getattr(function, "__code__", None)
    if code is None or not is_authors(function.__module__, code.co_filename):
        return ""
    return f"{code.co_filename}:{code.co_firstlineno}"


@contextmanager
def blamed(
    operator: Operator, part: str, case: object = None, allowed: tuple[type[Exception], ...] = ()
) -> Iterator[None]:
    """Whatever this part of the operator raises is its mistake, unless that is `allowed`."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if isinstance(error, (SetupError, *allowed)):
            raise
        what = f"its {part} raised {type(error).__name__}: {error}"
        raise mistake(operator, what, case, raised_at(error)) from None
