"""The outcome of a run, as JSON and as text."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from .job import Fate
from .mutants import Mutant
from .reasons import KINDS, SurvivorReason

FORMAT_VERSION = 1
LEAST_PERCENT = 85


@dataclass(frozen=True)
class Tally:
    compiled: int
    killed: int
    killed_by_official: int
    uncompiled: int

    @staticmethod
    def of(fates: list[Fate]) -> "Tally":
        verdicts = Counter(fate.verdict for fate in fates)
        official = sum(bool(fate.official) for fate in fates)
        return Tally(
            len(fates) - verdicts["uncompiled"], verdicts["killed"], official, verdicts["uncompiled"]
        )

    def share(self, count: int) -> str:
        return f"{count:,} ({count / self.compiled:.1%})" if self.compiled else "0"


@dataclass(frozen=True)
class Score:
    run: dict[str, Any]
    """What was run, and on what."""
    tried: list[tuple[Mutant, Fate]]
    reasons: Mapping[str, SurvivorReason]

    @property
    def total(self) -> Tally:
        return Tally.of([fate for _, fate in self.tried])

    @property
    def passed(self) -> bool:
        total = self.total
        return 100 * total.killed >= LEAST_PERCENT * total.compiled > 0

    @property
    def survivors(self) -> list[tuple[Mutant, Fate]]:
        found = [(mutant, fate) for mutant, fate in self.tried if fate.verdict == "survived"]
        return sorted(found, key=lambda pair: (pair[0].file, pair[0].line, pair[0].id))

    def document(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "verdict": "passed" if self.passed else "failed",
            "run": self.run,
            "total": asdict(self.total),
            "by_file": {name: asdict(tally) for name, tally in self._by(lambda m: m.file).items()},
            "by_rule": {name: asdict(tally) for name, tally in self._by(lambda m: m.rule).items()},
            "killed_under_sanitizers": sum(f.sanitized and f.verdict == "killed" for _, f in self.tried),
            "symptoms": dict(
                Counter(f.symptom for _, f in self.tried if f.verdict == "killed").most_common()
            ),
            "survivors": [self._survivor(mutant, fate) for mutant, fate in self.survivors],
        }

    def markdown(self) -> str:
        """Plain enough to read in a terminal."""
        parts = ["# Mutation score", *(["## Survivors"] if self.survivors else [])]
        parts += [self._survivor_text(mutant, fate) for mutant, fate in self.survivors]
        parts += ["## Totals", _table("File", self._by(lambda m: m.file))]
        parts += [_table("Rule", self._by(lambda m: m.rule)), self._conclusion()]
        return "\n\n".join(parts) + "\n"

    def _by(self, name_of: Callable[[Mutant], str]) -> dict[str, Tally]:
        names = sorted({name_of(mutant) for mutant, _ in self.tried})
        return {name: Tally.of([f for m, f in self.tried if name_of(m) == name]) for name in names}

    def _survivor(self, mutant: Mutant, fate: Fate) -> dict[str, Any]:
        reason = self.reasons.get(mutant.id)
        return {
            "id": mutant.id,
            "place": f"{mutant.file}:{mutant.line}",
            "rule": mutant.rule,
            "diff": mutant.diff,
            "kind": reason and reason.kind,
            "reason": reason and reason.text,
            "killed_by_official": fate.official or None,
        }

    def _survivor_text(self, mutant: Mutant, fate: Fate) -> str:
        reason = self.reasons.get(mutant.id)
        why = f"{reason.kind.capitalize()}: {_escaped(reason.text)}" if reason else "No reason is recorded."
        why += f" Cases were not run: {_escaped(fate.symptom)}." * bool(fate.symptom)
        why += f" ONNX's {fate.official} kills it." * bool(fate.official)
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", mutant.diff))])
        place = f"{_escaped(mutant.file)}:{mutant.line}"
        return f"{place}, {mutant.rule}, {mutant.id}. {why}\n{fence}diff\n{mutant.diff}\n{fence}"

    def _conclusion(self) -> str:
        total, run = self.total, self.run
        kinds = Counter(self.reasons[m.id].kind if m.id in self.reasons else "" for m, _ in self.survivors)
        lines = [
            f"{total.compiled:,} mutants compiled and {total.uncompiled:,} did not, "
            f"drawn with seed {run['seed']} from {run['mutants']:,}. They ran on the host device.",
            "",
            f"- The {run['profile']} profile killed {total.share(total.killed)}.",
            f"- ONNX's {run['official_cases']} cases killed {total.share(total.killed_by_official)}.",
        ]
        if sanitized := sum(fate.sanitized and fate.verdict == "killed" for _, fate in self.tried):
            lines.insert(-1, f"- Of those, {sanitized:,} took `check --sanitize`.")
        if left_out := run.get("left_out_by_defines"):
            lines.append(
                f"- {left_out:,} more lie where `#if` leaves code out on the host, and were not drawn."
            )
        if entries := run.get("not_launched"):
            lines.append(f"- No case ran {_escaped(', '.join(entries))}, so mutants there survive.")
        lines += [
            f"- Survivors where {meaning}: {kinds[kind]:,}."
            for kind, meaning in (KINDS | {"": "no reason is recorded"}).items()
            if kinds[kind]
        ]
        verdict = "PASSED: at least" if self.passed else "FAILED: less than"
        return "\n".join([*lines, "", f"{verdict} {LEAST_PERCENT}% were killed."])


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*<\[|]", r"\\\g<0>", text)


def _table(heading: str, tallies: dict[str, Tally]) -> str:
    rows = [[heading, "Compiled", "Killed", "By ONNX's cases", "Not compiled"]]
    rows += [
        [_escaped(name), str(t.compiled), t.share(t.killed), t.share(t.killed_by_official), str(t.uncompiled)]
        for name, t in tallies.items()
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)
