"""All mutants of some sources, and the order in which a seed takes them."""

import hashlib
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from .rules import RULES
from .syntax import Names, function_of, parse, text, walk


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


@dataclass(frozen=True)
class Mutant:
    id: str
    """From what the edit is and not from its line number, so that it outlasts edits elsewhere."""
    file: str
    function: str
    line: int
    rule: str
    before: str
    after: str
    """The whole lines that the edit touches, from `line` on."""

    def applied_to(self, source: str) -> str:
        lines, first = source.split("\n"), self.line - 1
        lines[first : first + self.before.count("\n") + 1] = [self.after]
        return "\n".join(lines)

    @property
    def diff(self) -> str:
        sides = (("-", self.before), ("+", self.after))
        return "\n".join(sign + line for sign, lines in sides for line in lines.split("\n"))


def mutants_of(sources: Mapping[str, str]) -> list[Mutant]:
    """`sources` has the text of each file by its name."""
    names = Names(parse(source.encode()) for source in sources.values())
    return [mutant for file, source in sources.items() for mutant in _in_file(file, source.encode(), names)]


def ranked(mutants: Iterable[Mutant], seed: int) -> list[Mutant]:
    """A sample is the head of this list. A mutant's place relative to another depends on those two alone."""
    return sorted(mutants, key=lambda mutant: digest(seed, mutant.id))


def _in_file(file: str, source: bytes, names: Names) -> Iterator[Mutant]:
    seen: set[tuple[int, str]] = set()
    twins: Counter[object] = Counter()
    for node, (rule, replacements) in itertools.product(walk(parse(source)), RULES.items()):
        for replacement in replacements(node, names):
            head = source[: node.start_byte].rpartition(b"\n")[2].decode()
            tail = source[node.end_byte :].partition(b"\n")[0].decode()
            before, after = head + text(node) + tail, head + replacement + tail
            line = source.count(b"\n", 0, node.start_byte) + 1
            if before.split() == after.split() or (line, after) in seen:
                continue
            seen.add((line, after))
            function = function_of(node)
            identity = file, function, rule, " ".join(before.split()), " ".join(after.split())
            twins[identity] += 1
            yield Mutant(digest(identity, twins[identity])[:12], file, function, line, rule, before, after)
