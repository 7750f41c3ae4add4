"""Lists once a fault that shows under several checks, symptoms or operators."""

import re
from dataclasses import replace

from ...core.predicates import matches
from ...core.results import Fault, Section, by_harm
from ...judge.causes import CAUSES
from ...judge.finding import OF_PARENT
from ..kinship import kinship_of

_RAISED_AT = re.compile(r'File "[^"]+", line \d+')
_PANICKED_AT = re.compile(r"(?<=panicked at )\S+:\d+|\S+:\d+(?=:.*(?:Assertion|Check failed))")
_OF_REFUSING = re.compile(r"refusal|wrong kind of error")
"""Symptoms that come from the way in which a target refuses, whatever it refuses."""


def merged(sections: list[Section]) -> list[Section]:
    """Copies, in which each fault stands in the section of its gravest form, with the others in `also`."""
    copies = [replace(section, faults=[], merged_into=[]) for section in sections]
    found = [
        (replace(fault, also=[], kinship=kinship_of(fault)), copy)
        for s, copy in zip(sections, copies, strict=True)
        for fault in s.faults
    ]
    seen_in = {id(fault): section for fault, section in found}
    steps = {(section.op, section.check): section for section in copies}
    for head, *others in _kin([fault for fault, _ in found]):
        # A case may damage a process that dies only under another operator or check.
        home = steps.get((head.op, head.check), seen_in[id(head)])
        head.also = others
        home.faults.append(head)
        for section in (seen_in[id(fault)] for fault in head.places):
            if section is not home and head.id not in section.merged_into:
                section.merged_into.append(head.id)
    return copies


def _kin(faults: list[Fault]) -> list[list[Fault]]:
    """Each list is one fault, and starts with the form that is shown."""
    entries: list[list[Fault]] = []
    for fault in sorted(by_harm(faults), key=lambda fault: fault.is_echo):
        same = [entry for entry in entries if any(is_same(other, fault) for other in entry)]
        if not same:
            entries.append([fault])
            continue
        same[0].append(fault)
        # One missing check may crash one operator and be let through by all. Other ties are only likenesses.
        for entry in same[1:] if _is_unchecked(fault) else ():
            same[0] += entry
            entries = [other for other in entries if other is not entry]
    return entries


def is_same(shown: Fault, other: Fault) -> bool:
    if shown.verdict != other.verdict or shown.witness is None or other.witness is None:
        return shown.check == other.check == "compile" and shown.message == other.message
    is_alike = _bare_symptom(shown) == _bare_symptom(other)
    if is_alike and _site(shown) and _site(shown) == _site(other):
        return True
    if _defect(shown) or _defect(other):
        return _is_same_for_invalid_input(shown, other, is_alike)
    if not is_alike:
        return shown.op == other.op and _is_consequence(shown, other)
    if shown.cause or other.cause:
        is_shared = bool(shown.cause) and shown.cause in (other.cause, *other.other_causes)
        return is_shared and (CAUSES[shown.cause].spans_operators or _are_siblings(shown, other))
    if shown.op == other.op:
        is_echo = other.is_echo and shown.check != other.check
        return is_echo and matches(shown.where, kinship_of(other).traits)
    return not (_site(shown) or _site(other)) and _are_siblings(shown, other) and _look_alike(shown, other)


def _is_consequence(shown: Fault, other: Fault) -> bool:
    """One stray access has several symptoms, on the same cases."""
    is_stray = shown.erratic or shown.harm == "memory fault" or shown.symptom == "memory fault"
    return is_stray and bool(shown.where) and shown.where == other.where and not other.cause


def _is_same_for_invalid_input(shown: Fault, other: Fault, is_alike: bool) -> bool:
    if _OF_REFUSING.search(_bare_symptom(other)):
        return is_alike
    if _defect(shown) != _defect(other):
        return False
    if shown.op == other.op:
        return _is_unchecked(shown) and _is_unchecked(other)
    kinship = kinship_of(other)
    return is_alike and (kinship.has_general_defect or kinship.family == kinship_of(shown).family)


def _defect(fault: Fault) -> str:
    """What is wrong with the input, if the fault is in how the target takes that."""
    return "" if fault.witness is None or fault.symptom.endswith(OF_PARENT) else fault.witness.defect


def _bare_symptom(fault: Fault) -> str:
    return fault.symptom.removesuffix(OF_PARENT).removesuffix(f" ({_defect(fault)})")


def _is_unchecked(fault: Fault) -> bool:
    """Whether the target went on with invalid input, to whatever end."""
    return bool(_defect(fault)) and not _OF_REFUSING.search(_bare_symptom(fault))


def _site(fault: Fault) -> str:
    """The line that raised, or the one that a crashing process named."""
    if fault.symptom.startswith("stray"):
        return "".join(_RAISED_AT.findall(fault.message)[-1:])
    return "".join(_PANICKED_AT.findall(fault.message)[:1]) if fault.harm == "crash" else ""


def _are_siblings(first: Fault, second: Fault) -> bool:
    """Operators that are described by the same code are mostly computed by the same code."""
    return kinship_of(first).first_sibling == kinship_of(second).first_sibling


def _look_alike(first: Fault, second: Fault) -> bool:
    """With the same trigger or, where none shows, the same answer to the same inputs."""
    if first.where.keys() != second.where.keys() or not matches(first.where, kinship_of(second).traits):
        return False
    is_diagnosed_alike = first.where and first.diagnosis and first.diagnosis == second.diagnosis
    if first.where.keys() - {"version", "dtype"} or is_diagnosed_alike:
        return first.cause == second.cause
    inputs = [fault.case.partition("\n")[2] for fault in (first, second)]
    got = [[one.got.tobytes() for one in fault.evidence if one.got is not None] for fault in (first, second)]
    return inputs[0] == inputs[1] and got[0] == got[1]
