"""The `--known` file: faults that an adopter lives with, and regressions that they accept."""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from ..core.errors import SetupError
from ..core.format_version import require_format
from ..core.harm import harm_of
from ..core.literal import check_keys, trial_from
from ..core.predicates import Predicate, Traits, matches, predicate_text
from ..core.trial import CHECKS, Trial
from ..operators.registry import OPERATORS
from ..operators.solving import objection_to
from ..operators.traits import traits_of
from ..references import Invalid
from .causes import CAUSES
from .finding import OF_PARENT, UNREPEATED, Finding
from .known_extent import Extent, extent_from

KNOWN_FORMAT_VERSION = 1
_DEVICES = ("cuda", "host", "cpu", "external")
T = TypeVar("T")


@dataclass(frozen=True)
class KnownFault:
    label: str
    """Names the entry in messages."""
    op: str
    symptom: str
    reason: str
    where: Predicate
    witness: Trial
    device: str = ""
    sanitize: bool = False
    """It shows only under `--sanitize`."""
    extents: tuple[Extent, ...] = ()
    """One for each run that it was recorded from."""
    spared: tuple[Trial, ...] = ()
    """Cases inside `where` that passed then."""
    path: Path | None = None
    index: int = 0
    """Its place among the file's entries."""
    cause: str = ""
    """It stands only for wrong values that this cause accounts for."""
    erratic: bool = False
    """Which of its cases fail, and how, changes from run to run."""

    def is_shown_by(self, finding: Finding) -> bool:
        """A process that dies by chance dies in one way today and in another tomorrow."""
        if self.erratic and finding.symptom == UNREPEATED:
            return True
        if (
            self.erratic
            and finding.is_death
            and self.symptom != UNREPEATED
            and harm_of(self.symptom) == "crash"
        ):
            return True
        return finding.plain_symptom == self.symptom.removesuffix(OF_PARENT) and self.cause in (
            "",
            *finding.causes,
        )

    def covers(self, finding: Finding, traits: Traits) -> bool:
        return self.is_shown_by(finding) and matches(self.where, traits)


@dataclass(frozen=True)
class Known:
    faults: list[KnownFault] = field(default_factory=list)
    regressions: dict[str, str] = field(default_factory=dict)
    """The reason for accepting each, by the key that the gate prints."""

    def in_force(self, device: str, sanitize: bool) -> list[KnownFault]:
        return [entry for entry in self.faults if entry.device in ("", device) and sanitize >= entry.sanitize]


def load_known(path: Path) -> Known:
    return parse_known(known_text(path), path)


def known_text(path: Path) -> str:
    """With its byte-order mark and line ends."""
    try:
        return path.read_bytes().decode()
    except OSError as error:
        raise SetupError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeError as error:
        raise SetupError(f"{path} is not UTF-8, which TOML has to be: save it as UTF-8") from error


def parse_known(text: str, path: Path) -> Known:
    try:
        document = tomllib.loads(text.removeprefix("\ufeff"))
        check_keys(document, [], ["format_version", "fault", "regression"])
    except ValueError as error:
        raise SetupError(f"{path}: {error}") from error
    require_format(path, document.get("format_version", KNOWN_FORMAT_VERSION), KNOWN_FORMAT_VERSION)
    faults = _entries(path, document, "fault", _fault)
    return Known(
        [replace(entry, path=path, index=index) for index, entry in enumerate(faults)],
        dict(_entries(path, document, "regression", _regression)),
    )


def _entries(path: Path, document: dict[str, Any], kind: str, read: Callable[[str, Any], T]) -> list[T]:
    tables = document.get(kind, [])
    if not isinstance(tables, list):
        raise SetupError(f"{path}: write each entry as [[{kind}]], with double brackets")
    entries = []
    for number, table in enumerate(tables, 1):
        name = table.get("name") or table.get("key") if isinstance(table, dict) else None
        label = f"{kind} {number}" + (f" ({name!r})" if name else "") + f" of {path}"
        try:
            entries.append(read(label, table))
        except ValueError as error:
            raise SetupError(f"{label}: {error}") from error
    return entries


def _text(table: dict[str, Any], key: str, options: tuple[str, ...] = ()) -> str:
    value = table[key]
    if not isinstance(value, str) or not value.strip():
        raise ValueError(f"{key!r} should be some text, not {value!r}")
    if options and value not in options:
        raise ValueError(f"{key!r} is {value!r}: expected one of {', '.join(options)}")
    return value


def _flag(table: dict[str, Any], key: str) -> bool:
    if not isinstance(value := table.get(key, False), bool):
        raise ValueError(f"{key!r} should be true or false, not {value!r}")
    return value


def _regression(label: str, table: Any) -> tuple[str, str]:
    check_keys(table, ["key", "reason"], [])
    return _text(table, "key"), _text(table, "reason")


def _fault(label: str, table: Any) -> KnownFault:
    optional = ["name", "check", "device", "sanitize", "cause", "erratic", "extent", "spared"]
    check_keys(table, ["op", "symptom", "reason", "where", "witness"], optional)
    if (op := _text(table, "op")) not in OPERATORS:
        raise ValueError(
            f"'op' is {op!r}: expected one that 'kernelproof ops' lists. A plugin's need --plugin"
        )
    reference = OPERATORS[op].reference
    check = CHECKS[CHECKS.index(_text({"check": "agreement"} | table, "check", CHECKS))]
    try:
        witness = trial_from(reference.op, check, table["witness"], reference.domain)
    except ValueError as error:
        raise ValueError(f"in 'witness': {error}") from error
    sanitize, erratic = _flag(table, "sanitize"), _flag(table, "erratic")
    cause = _text(table, "cause", tuple(CAUSES)) if "cause" in table else ""
    device = _text(table, "device", _DEVICES) if "device" in table else ""
    objection = objection_to(witness.parent or witness.case)
    if isinstance(objection, Invalid) and (check != "rejection" or witness.parent):
        raise ValueError(f"the 'witness' should be valid ONNX: {objection}")
    where = _predicate(table["where"], traits_of(witness))
    extents = _recorded(table, "extent", extent_from)
    spared = _recorded(table, "spared", lambda one: trial_from(reference.op, check, one, reference.domain))
    symptom, reason = _text(table, "symptom"), _text(table, "reason")
    entry = KnownFault(label, op, symptom, reason, where, witness, device, sanitize, extents, spared)
    return replace(entry, cause=cause, erratic=erratic)


def _recorded(table: dict[str, Any], key: str, read: Callable[[object], T]) -> tuple[T, ...]:
    try:
        if not isinstance(items := table.get(key, []), list):
            raise ValueError("expected a list of tables")
        return tuple(map(read, items))
    except ValueError as error:
        raise ValueError(f"in {key!r}: {error}. Delete {key!r}, and run with --write-known") from error


def _predicate(table: Any, traits: Traits) -> Predicate:
    if not isinstance(table, dict) or not table:
        raise ValueError("'where' should name at least one trait, so that other faults still show")
    where = {name: value if isinstance(value, list) else [value] for name, value in table.items()}
    if "dtype" not in traits:
        return where  # The installed onnx lacks the witness's opset; the run says so.
    try:
        check_keys(table, [], traits)
    except ValueError as error:
        raise ValueError(f"in 'where': {error}") from error
    for name, values in where.items():
        if not values or any(type(value) is not type(traits[name]) for value in values):
            raise ValueError(f"in 'where': {name!r} takes values like {traits[name]!r}, not {table[name]!r}")
        if traits[name] not in values:
            has = predicate_text({name: [traits[name]]})
            raise ValueError(f"in 'where': {name!r} leaves out the entry's own witness, where {has}")
    return where
