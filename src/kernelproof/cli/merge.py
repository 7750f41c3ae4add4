"""`kernelproof merge`."""

from pathlib import Path

from ..operators.registry import load_plugins
from ..report.files import write_results
from ..report.terminal import header_text, outcome_text
from ..run.parts.shards import merge_shards
from ..run.settings import Settings


def merge(folders: list[Path], settings: Settings) -> int:
    assert settings.out is not None
    load_plugins(settings.plugins)
    results = merge_shards(folders, settings.out)
    write_results(results, settings.out)
    print(header_text(results.run))
    print(f"merged: {len(folders):,} shard{'s' * (len(folders) > 1)}")
    print(outcome_text(results, settings.out))
    return int(results.verdict != "passed")
