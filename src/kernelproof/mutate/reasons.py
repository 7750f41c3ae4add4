"""Why the known survivors survive. A reason explains a mutant, and never takes it out of the score."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

KINDS = {
    "equivalent": "no input gives another result",
    "within bounds": "results can change, but stay among those that are allowed",
    "beyond the cases": "results can be wrong, but only at sizes that no case reaches",
    "beyond the host": "a GPU may show it, but the host device cannot",
}


@dataclass(frozen=True)
class SurvivorReason:
    kind: str
    text: str


def recorded_reasons() -> dict[str, SurvivorReason]:
    """By the id of the mutant."""
    entries = tomllib.loads(Path(__file__).with_name("survivors.toml").read_text("utf-8"))
    return {name: SurvivorReason(entry["kind"], entry["reason"]) for name, entry in entries.items()}
