"""Rewrites the tables in docs/ that follow from the code: operators, traits, rulings and oracle rules.

python scripts/doc_tables.py
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from kernelproof.core.signature import MAIN_ROLE
from kernelproof.core.text import case_text
from kernelproof.generate.recipes import drawn_case
from kernelproof.judge.known import KnownFault
from kernelproof.judge.oracle import oracle_rules
from kernelproof.operators.choices import Choices
from kernelproof.operators.record import Operator
from kernelproof.operators.registry import FAMILY_OF, OPERATORS
from kernelproof.operators.traits import own_traits
from kernelproof.references import Ruling

DOCS = Path(__file__).parent.parent / "docs"
_BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
_FAMILIES = list(dict.fromkeys(FAMILY_OF.values()))
_LONGEST_LIST = re.compile(r"(= \[(?:[^,\]]*, ){8})[^\]]*\]")


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *([cell.replace("|", r"\|") for cell in row] for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _members(family: str) -> list[Operator]:
    return [OPERATORS[op] for op in sorted(OPERATORS) if FAMILY_OF[op] == family]


def operators() -> str:
    def listed(operator: Operator) -> str:
        return f"**{operator.name}** {', '.join(map(str, operator.reference.versions))}"

    rows = ([f"`{one}`", str(len(_members(one))), "; ".join(map(listed, _members(one)))] for one in _FAMILIES)
    return _table(["Family", "Count", "Operators and their versions"], rows)


def traits() -> str:
    sharing = defaultdict(list)
    for operator in (operator for family in _FAMILIES for operator in _members(family)):
        own = own_traits(drawn_case(operator, operator.valid, None, Choices(lambda count: 0)))
        roles = {role for found in operator.reference.signatures for role in found.roles} - {MAIN_ROLE}
        valued = [*sorted(roles), *(name for name, value in own.items() if not isinstance(value, bool))]
        names = [*(f"*{name}*" for name in valued), *(name for name in own if name not in valued)]
        sharing[", ".join(names)].append(operator.name)
    return _table(
        ["Operators", "Traits"], ([", ".join(ops), names] for names, ops in sharing.items() if names)
    )


def rulings() -> str:
    modules = (module for name, module in sys.modules.items() if name.startswith("kernelproof.references."))
    found = {value for module in modules for value in vars(module).values() if isinstance(value, Ruling)}
    rows = sorted(
        ([one.name, one.ours, one.other, "yes" * one.refusable] for one in found), key=lambda r: r[0].lower()
    )
    return _table(["Name", "Our result", "Other reading", "Refusable"], rows)


def onnxruntime() -> str:
    def shown(rule: KnownFault) -> str:
        lines = _LONGEST_LIST.sub(r"\1...]", case_text(rule.witness.case)).splitlines()
        return f"`{'; '.join(map(str.strip, lines))}`"

    alike = defaultdict(list)
    for rule in (rule for family in _FAMILIES for rule in oracle_rules(family)):
        if "mended by" not in rule.label:
            alike[rule.reason].append(rule)
    rows = (
        [", ".join(dict.fromkeys(one.op for one in rules)), reason, shown(rules[0])]
        for reason, rules in alike.items()
    )
    return _table(["Operators", "Fault", "Witness"], rows)


def refreshed(text: str) -> str:
    tables = {table.__name__: table for table in (operators, traits, rulings, onnxruntime)}
    return _BLOCK.sub(lambda block: f"{block[1]}\n{tables[block[2]]()}\n{block[3]}", text)


if __name__ == "__main__":
    for page in DOCS.glob("*.md"):
        page.write_text(refreshed(page.read_text()))
