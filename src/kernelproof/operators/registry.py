"""The operators that this process knows: the built-in ones, and those of the plugins that it has loaded."""

import importlib
import re
import sys
from collections.abc import Iterable, Sequence
from importlib import metadata
from pathlib import Path

from ..core.case import Case
from ..core.errors import SetupError
from ..core.signature import signatures
from ..core.user_code import NAMED_PLUGINS, importing
from .families import BUILT_IN
from .model_node import ModelNode
from .record import Operator

ENTRY_POINTS = "kernelproof.operators"
EVERYTHING = "all"

OPERATORS: dict[str, Operator] = {}
FAMILY_OF: dict[str, str] = {}
_by_type: dict[tuple[str, str], Operator] = {}


def find(op_type: str, domain: str) -> Operator | None:
    return _by_type.get((op_type, domain))


def operator_of(case: Case | ModelNode) -> Operator:
    return _by_type[case.op, case.domain]


def named(word: str) -> list[str]:
    """The operators that a word after `--op` stands for. Case matters only where it decides."""
    meanings = {EVERYTHING: list(OPERATORS)}
    for name, family in FAMILY_OF.items():
        meanings.setdefault(family, []).append(name)
    meanings |= {name: [name] for name in OPERATORS}
    if found := meanings.get(word) or {key.lower(): names for key, names in meanings.items()}.get(
        word.lower()
    ):
        return found
    families = ", ".join(dict.fromkeys(FAMILY_OF.values()))
    raise SetupError(
        f"unknown operator {word!r}: expected one that 'kernelproof ops' lists, a family ({families}) or "
        f"{EVERYTHING}. A plugin's operators need --plugin"
    )


def load_plugins(modules: Sequence[str], search_path: Sequence[str] = ()) -> None:
    """The installed plugins, and these modules. Loading one again changes nothing."""
    for entry in sorted(metadata.entry_points(group=ENTRY_POINTS)):
        with importing(f"the entry point {entry.name!r} ({entry.value})"):
            found = entry.load()
        _register_plugin(entry.name, entry.value, found if entry.attr else getattr(found, "OPERATORS", None))
    if modules:
        # Last, so that a file in the working folder cannot stand in for a library.
        sys.path += [folder for folder in (*search_path, str(Path.cwd())) if folder not in sys.path]
    for name in modules:
        if name.endswith(".py") or "/" in name:
            raise SetupError(f"--plugin takes a module's name, not {name!r}: put its folder on PYTHONPATH")
        with importing(f"the plugin {name!r} from the Python path or the working folder"):
            module = importlib.import_module(name)
        _register_plugin(name.rpartition(".")[2], module.__file__ or name, getattr(module, "OPERATORS", None))
        NAMED_PLUGINS.extend({name}.difference(NAMED_PLUGINS))


def _register_plugin(family: str, place: str, listed: object) -> None:
    if not (isinstance(listed, list | tuple) and listed and all(isinstance(one, Operator) for one in listed)):
        raise SetupError(f"{place}: a plugin's OPERATORS should be a list of Operator, not {listed!r:.200}")
    for operator in listed:
        if OPERATORS.get(operator.name) is not operator:
            if objection := _objection(operator):
                raise SetupError(f"{operator.defined_at}: {objection}")
            _register(family, [operator])


def _objection(operator: Operator) -> str:
    name, reference = operator.name, operator.reference
    if not re.fullmatch(r"\w[\w.]*", name):
        return f"{name!r} cannot name an operator: use letters, digits and dots"
    if twin := find(reference.op, reference.domain):
        return f"the name {reference.op} is already taken, by {twin.defined_at}"
    if name.lower() in map(str.lower, (EVERYTHING, *OPERATORS)) or name in FAMILY_OF.values():
        return f'the name {name} is already taken: give the operator name="{reference.domain}.{reference.op}"'
    known = [found.version for found in signatures(reference.op, reference.domain)]
    if not known:
        return f"onnx has no {reference.op} in the domain {reference.domain!r}: call declare() for it first"
    return (
        ""
        if reference.signatures
        else f"{name} has the versions {known}, and none of {list(reference.versions)}"
    )


def _register(family: str, operators: Iterable[Operator]) -> None:
    for operator in operators:
        OPERATORS[operator.name], FAMILY_OF[operator.name] = operator, family
        _by_type[operator.reference.op, operator.reference.domain] = operator


for _family in BUILT_IN:
    _register(_family.__name__.rpartition(".")[2], _family.OPERATORS)
