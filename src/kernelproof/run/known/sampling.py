"""A check's records as a sample, in which a known fault's extent is measured."""

import hashlib
from collections import defaultdict

from ...generate.plan import Draws
from ...judge.known_extent import Batch, DrawnCases
from ..record import Record
from ..settings import Settings


def sample_of(records: list[Record], settings: Settings, device: str) -> DrawnCases:
    """Saved cases are left out: they were chosen, not drawn."""
    nodes = sorted({name for record in records for name in record.nodes})
    model = hashlib.sha256(repr(nodes).encode()).hexdigest()[:6]
    drawn_in: dict[str, list[Batch]] = defaultdict(list)
    for record in records:
        for draws in (record.origin, *record.redrawn):
            if isinstance(draws, Draws):
                drawn_in[record.id].append((f"{_recipe_name(draws, model)}_{draws.count}", draws.seed))
    run = f"{settings.profile}, seed {settings.seed}" + ", a model" * bool(nodes)
    on = device + " --sanitize" * settings.sanitize + " --constants" * settings.constants
    return DrawnCases(run, on, dict(drawn_in))


def _recipe_name(draws: Draws, model: str) -> str:
    """Profiles mix the recipes differently, and a fault may hit one far more than another."""
    if draws.nodes:
        return f"model_{model}"
    return "cell" if draws.cell else str(getattr(draws.recipe, "func", type(draws.recipe)).__name__)
