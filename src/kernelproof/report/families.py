"""A run's sections by operator, and its operators by family."""

from collections import Counter
from dataclasses import dataclass, field

from ..core.results import VERDICTS, Results, Section, total_counts
from ..operators.registry import FAMILY_OF
from ..run.progress import FEW_OPERATORS
from . import gaps

_MOST_OPERATOR_ROWS = 40
_NO_FAMILY = "other"
"""Stored results may name an operator that this process has not loaded."""


@dataclass
class OperatorResult:
    name: str
    unproven: str
    """The words to show in place of a pass, if its passed cases prove nothing."""
    sections: list[Section] = field(default_factory=list)

    @property
    def needs_attention(self) -> bool:
        return self.unproven == "always wrong" or any(s.failed or not s.complete for s in self.sections)

    @property
    def cases(self) -> dict[str, int]:
        return {verdict: count for verdict, count in total_counts(self.sections).items() if count}

    @property
    def tallies(self) -> Counter[str]:
        """What its row shows, and adds to its family's: cases by verdict, and marks that count operators."""
        found = Counter(self.cases)
        if self.unproven:
            found.update({"passed": -found["passed"], self.unproven: 1})
        found["with problems"] = any(section.problems for section in self.sections)
        found["not compiling"] = any(s.check == "compile" and s.counts.get("failed") for s in self.sections)
        found["incomplete"] = not all(section.complete for section in self.sections)
        return Counter({name: int(count) for name, count in found.items() if count})


@dataclass
class FamilyResult:
    name: str
    operators: list[OperatorResult] = field(default_factory=list)

    @property
    def sections(self) -> list[Section]:
        return [section for operator in self.operators for section in operator.sections]

    @property
    def tallies(self) -> Counter[str]:
        return sum((operator.tallies for operator in self.operators), Counter())


def operator_results(results: Results) -> list[OperatorResult]:
    unproven, found = gaps.unproven(results), dict[str, OperatorResult]()
    for section in results.sections:
        operator = found.setdefault(section.op, OperatorResult(section.op, unproven.get(section.op, "")))
        operator.sections.append(section)
    return list(found.values())


def by_family(operators: list[OperatorResult]) -> list[FamilyResult]:
    found: dict[str, FamilyResult] = {}
    for operator in operators:
        told = next((section.family for section in operator.sections), "")
        name = told or FAMILY_OF.get(operator.name, _NO_FAMILY)
        found.setdefault(name, FamilyResult(name)).operators.append(operator)
    return list(found.values())


def table_rows(results: Results) -> list[tuple[str, list[Section], str]]:
    """A label, its sections and what it leaves unproven. Of many operators, families stand for the sound."""
    operators = operator_results(results)
    if len(operators) <= FEW_OPERATORS:
        return [(operator.name, operator.sections, operator.unproven) for operator in operators]
    rows, lists_operators = [], sum(one.needs_attention for one in operators) <= _MOST_OPERATOR_ROWS
    for family in by_family(operators):
        doubts = Counter(operator.unproven for operator in family.operators if operator.unproven)
        unproven = ", ".join(f"{count:,} {words}" for words, count in doubts.items())
        urgent = [one for one in family.operators if one.needs_attention]
        count = f"{len(family.operators):,}" + f", {len(urgent):,} failing" * bool(
            urgent and not lists_operators
        )
        rows.append((f"{family.name} ({count})", family.sections, unproven))
        rows += [(f"  {one.name}", one.sections, one.unproven) for one in urgent if lists_operators]
    return rows


def verdicts_of(section: Section) -> list[str]:
    """Those under which a filter has to show it."""
    stated = {reason.verdict for reason in section.reasons} | ({"failed"} if section.failed else set())
    return [verdict for verdict in VERDICTS if section.counts.get(verdict) or verdict in stated]
