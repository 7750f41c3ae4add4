"""What one process found, and how several such parts make one run."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from ...core.errors import SetupError
from ...core.results import RunInfo, Section, joined_scope
from ...operators.registry import FAMILY_OF
from ..kinship import kinship_of
from ..outline import Outline


@dataclass
class RunPart:
    identity: dict[str, str]
    outline: Outline
    info: RunInfo
    sections: list[Section]
    """Their faults are not merged yet."""


def self_contained(section: Section) -> Section:
    """With what merging and the reports would look up in the operator's record, which may be a plugin's."""
    faults = [replace(fault, kinship=kinship_of(fault)) for fault in section.faults]
    return replace(section, faults=faults, family=FAMILY_OF[section.op])


def joined(parts: Mapping[str, RunPart]) -> RunPart:
    """The keys name the parts in messages."""
    (first_name, first), *others = parts.items()
    for name, part in others:
        ours, theirs = _facts(first), _facts(part)
        start = f"{first_name} and {name} come from different settings. They differ in"
        if differences := [
            f"{key} ({ours.get(key) or 'none'} against {theirs.get(key) or 'none'})"
            for key in ours | theirs
            if ours.get(key) != theirs.get(key)
        ]:
            raise SetupError(f"{start} {'; '.join(differences)}")
        if first.outline != part.outline:
            raise SetupError(
                f"{start} the operators or nodes that the whole run covers: "
                "give each the same plugins, target and models"
            )
    infos = [part.info for part in parts.values()]
    # A target that starts CUDA late has not done so in every part.
    telling = [one for one in infos if one.device == "host"] or infos
    info = replace(
        telling[0],
        device_detail=_distinct(one.device_detail for one in telling),
        scope=joined_scope(one.scope for one in telling),
        device_reason=_distinct(one.device_reason for one in infos),
        versions={name: _distinct(one.versions[name] for one in infos) for name in first.info.versions},
        started=min(one.started for one in infos),
    )
    return replace(first, info=info, sections=[one for part in parts.values() for one in part.sections])


def _facts(part: RunPart) -> dict[str, str]:
    """Python's version decides no case."""
    versions = part.info.versions
    return part.identity | {f"the version of {name}": versions[name] for name in versions if name != "python"}


def _distinct(texts: Iterable[str]) -> str:
    return "; ".join(dict.fromkeys(texts))
