"""What became of each changed file: it was judged, only compiled, or neither."""

import os
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path

from ..core.errors import SetupError
from ..core.gate_results import GateResults
from ..devices import Program
from ..devices.errors import DeviceUnavailable
from ..operators.registry import OPERATORS
from ..run.runner import Runner
from ..run.used_files import Usage, usage_of
from ..targets.git import ignored_paths
from ..targets.python_files import plugin_files
from ..targets.spec import TargetSpec
from ..targets.upstream.rust import read_rust
from .changes import assumptions
from .cuda_sources import CudaText, changed_texts, compile_texts
from .files import FilePair, file_pairs
from .unrun_code import unrun_changes

_OF_A_PLUGIN = "changed, and as part of a plugin it was the same on both sides"


def account_for_files(runner: Runner, base: TargetSpec, from_git: bool, found: GateResults) -> None:
    settings = runner.settings
    target = settings.target
    if not (base.uses_device and base.is_like(target)):
        return
    before, after = (usage_of(side, list(OPERATORS)) for side in (base, target))
    for op in runner.scope.ops:
        if op in before and op in after:
            found.changes += assumptions(op, before[op].assumptions, after[op].assumptions)
    old_users, users = _users(before), _users(after)
    plugins = _committed(plugin_files(), base, target) if from_git else {}
    left_out = {path.resolve() for path in (settings.out, settings.known) if path} - {target.folder.resolve()}
    left_out |= ignored_paths(target.folder) if from_git else set()
    try:
        pairs = file_pairs(base, target, left_out, old_users, {*users, *plugins})
        changed = [pair for pair in pairs if pair.differs]
    except OSError as error:
        raise SetupError(f"cannot tell whether {error.filename} changed: {error.strerror}") from error
    if not changed:
        return
    built = [path for path, ops in users.items() if set(ops) & set(runner.scope.ops)]
    programs = _programs(before), _programs(after)
    notes = _compile(runner, changed_texts(pairs, changed, built, *programs), found)
    sections = [one for one in found.target.sections if one.check == "agreement" and one.graded]
    launched = {entry for section in sections for entry in section.launched}
    unrun = unrun_changes(*programs, launched) if target.kind == "cuda" else {}
    for pair in changed:
        why = _why_not_judged(pair, old_users | users, {section.op for section in sections})
        if pair.after and (old := plugins.get(pair.after.resolve())) and old not in old_users:
            why = _OF_A_PLUGIN
        sides = (path.resolve() for path in (pair.after, pair.before) if path)
        if why := why or next((unrun[path] for path in sides if path in unrun), ""):
            found.not_judged.append("; ".join(filter(None, [f"{pair.name}: {why}", notes.get(pair.name)])))


def _committed(paths: set[Path], base: TargetSpec, target: TargetSpec) -> dict[Path, Path]:
    """The base's copies of those that its commit has."""
    copies = {
        path: (base.folder / os.path.relpath(path, target.folder.resolve())).resolve() for path in paths
    }
    return {path: copy for path, copy in copies.items() if copy != path and copy.is_file()}


def _users(usage: Mapping[str, Usage]) -> dict[Path, list[str]]:
    found = defaultdict(list)
    for op, own in usage.items():
        for path in own.files:
            found[path].append(op)
    return dict(found)


def _programs(usage: Mapping[str, Usage]) -> list[Program]:
    return list(dict.fromkeys(program for own in usage.values() for program in own.programs))


def _compile(runner: Runner, texts: dict[str, list[CudaText]], found: GateResults) -> dict[str, str]:
    """By file, a few words on how its CUDA fared."""
    runner.progress.status(f"compiling the CUDA of {len(texts):,} other changed files")
    try:
        outcomes = list(runner.pool.spread(lambda file: compile_texts(file, texts[file]), texts))
    except DeviceUnavailable as error:
        found.not_run["compilation"] = str(error)
        return dict.fromkeys(texts, "its CUDA was not compiled")
    found.changes += [change for changes, _ in outcomes for change in changes]
    return {file: note for file, (_, note) in zip(texts, outcomes, strict=True)}


def _why_not_judged(pair: FilePair, used: dict[Path, list[str]], compared: Collection[str]) -> str:
    path = pair.after or pair.before
    assert path is not None
    ops = used.get(path.resolve(), [])
    what = "changed" if pair.before and pair.after else "added" if pair.after else "deleted"
    is_run = any(op in compared for op in ops)
    if path.suffix == ".rs":
        if _rust(pair.before, is_run) == _rust(pair.after, is_run):
            return ""
        if is_run:
            return "the Rust outside the CUDA string changed, and host code does not run"
    if is_run:
        return ""
    if not ops:
        return f"{what}, and no operator that kernelproof checks runs it"
    return f"{what}, and no output of {', '.join(ops)} was compared"


def _rust(path: Path | None, less_source: bool) -> object:
    """Comments and layout are no change, except within a string."""
    if path is None:
        return None
    try:
        file = read_rust(path)
        run = [file.source] if less_source else []
    except SetupError:
        return path
    return file.without(*run), [string.text for string in file.strings if string not in run]
