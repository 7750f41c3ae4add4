"""From the folders of all of a run's shards to its results."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from ...core.errors import SetupError
from ...core.results import Results
from ..conclusion import conclude, missing_steps
from .failures import file_names, packed, redirect, saved_faults, unpack
from .part import joined
from .shard_file import StoredShard, read_shard

_MOST_NAMED = 12


def merge_shards(folders: Sequence[Path], out: Path) -> Results:
    """Copies the saved failures to `out`, once every shard is found to be in order."""
    shards = sorted(map(read_shard, folders), key=lambda one: one.shard.index)
    _require_each_once(shards)
    whole = joined({str(one.folder): one.part for one in shards})
    for one in shards:
        _require_intact(one)
    for one in shards:
        for fault in saved_faults(one.part.sections):
            unpack(out, fault, packed(one.folder / fault.folder))
            redirect(fault, one.out, out)
    return conclude(whole.outline, whole.info, whole.sections, True, max(one.seconds for one in shards))


def _require_each_once(shards: list[StoredShard]) -> None:
    first, seen = shards[0], dict[int, Path]()
    count = first.shard.count
    for one in shards:
        if one.shard.count != count:
            raise SetupError(
                f"{first.folder} holds {first.shard} and {one.folder} {one.shard}, "
                "so they come from different settings"
            )
        if (twin := seen.get(one.shard.index)) is not None:
            raise SetupError(f"{one.shard} is repeated: it is in {twin} and in {one.folder}")
        seen[one.shard.index] = one.folder
    if absent := list(islice((str(n) for n in range(1, count + 1) if n not in seen), _MOST_NAMED)):
        listed = ", ".join(absent) + " and more" * (count - len(seen) > len(absent))
        raise SetupError(
            f"shards {listed} of {count} are missing"
            if absent[1:]
            else f"shard {listed} of {count} is missing"
        )


def _require_intact(one: StoredShard) -> None:
    if not one.is_as_written:
        raise SetupError(f"{one.folder / 'results.json'} has been changed or replaced: run {one.shard} again")
    if missing := missing_steps(one.part.outline, one.part.sections, one.shard):
        raise SetupError(
            f"{one.folder} holds an incomplete shard, without {missing[0]}. Run all its tests, and choose "
            "with --kernelproof-op and --kernelproof-check"
        )
    for folder, names in one.saved.items():
        for name in set(names).difference(file_names(one.folder / folder)):
            raise SetupError(f"{one.folder / folder / name} is missing: copy the whole folder of each shard")
