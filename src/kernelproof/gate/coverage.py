"""What became of each changed file: it was judged, only compiled, or neither."""

from collections.abc import Collection
from pathlib import Path

from ..core.errors import SetupError
from ..core.gate_results import GateResults
from ..devices.errors import DeviceUnavailable
from ..operators.registry import OPERATORS
from ..run.runner import Runner
from ..targets.git import ignored_paths
from ..targets.spec import TargetSpec
from ..targets.upstream.rust import read_rust
from .cuda_sources import CudaText, changed_texts, compile_texts
from .files import FilePair, file_pairs
from .usage import users


def account_for_files(runner: Runner, base: TargetSpec, from_git: bool, found: GateResults) -> None:
    settings = runner.settings
    target = settings.target
    if not (base.uses_device and target.uses_device) or base.is_ours != target.is_ours:
        return
    left_out = {path.resolve() for path in (settings.out, settings.known) if path} - {target.folder.resolve()}
    try:
        pairs = file_pairs(base, target, left_out | (ignored_paths(target.folder) if from_git else set()))
        changed = [pair for pair in pairs if pair.differs]
    except OSError as error:
        raise SetupError(f"cannot tell whether {error.filename} changed: {error.strerror}") from error
    if not changed:
        return
    used = users(target, list(OPERATORS))
    built = [path for path, ops in used.items() if set(ops) & set(runner.scope.ops)]
    notes = _compile(runner, changed_texts(pairs, changed, built), found)
    if any(pair.after is None for pair in changed):
        used = users(base, list(OPERATORS)) | used
    compared = {
        section.op for section in found.target.sections if section.check == "agreement" and section.graded
    }
    for pair in changed:
        if why := _why_not_judged(pair, used, compared):
            found.not_judged.append("; ".join(filter(None, [f"{pair.name}: {why}", notes.get(pair.name)])))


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
