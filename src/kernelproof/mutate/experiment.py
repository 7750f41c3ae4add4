"""A whole mutation run: from a target to its score."""

import contextlib
import tempfile
from dataclasses import replace
from importlib import metadata
from pathlib import Path

from ..core.errors import SetupError
from ..core.files import json_text, write_files
from ..core.out_folder import prepare_folder
from ..run.progress import Progress
from ..run.scope import Scope, in_order
from .campaign import Campaign
from .journal import Journal
from .mutants import digest, ranked
from .reasons import recorded_reasons
from .score import Score
from .snapshot import Snapshot


def run_mutants(scope: Scope, sample: int, progress: Progress) -> Score:
    settings = scope.settings
    if not (settings.target.is_ours or settings.target.kind == "cuda"):
        raise SetupError(
            f"mutate edits CUDA files: use cuda:PATH, builtin or kernels:DIR, not {settings.target}"
        )
    if settings.device == "cuda":
        raise SetupError("mutate runs on the host device, where a wild write or a hang cannot upset a GPU")
    with tempfile.TemporaryDirectory(prefix="kernelproof-mutate-", ignore_cleanup_errors=True) as folder:
        scratch = Path(folder)
        snapshot = Snapshot(settings.target, in_order(scope.has or ()))
        everything = snapshot.mutants()
        out = settings.out or scratch
        prepare_folder(out)
        journal = Journal(out)
        settings = replace(settings, jobs=min(settings.jobs, sample))
        with contextlib.closing(Campaign(snapshot, scratch, settings, progress)) as campaign:
            campaign.control(scope.ops)
            chosen = [mutant for mutant in everything if mutant.file in campaign.files]
            # Our own conditions choose between the GPU's code and the host's, and the score counts both.
            mutants = ranked(chosen if settings.target.is_ours else campaign.compiled(chosen), settings.seed)
            try:
                tried = campaign.run(mutants, sample, journal)
            except KeyboardInterrupt:
                progress.line("The same command goes on from here.")
                raise
        run = {
            "target": str(settings.target),
            "sources": digest({file: snapshot.sources[file] for file in campaign.files})[:12],
            "device": "host",
            "compiler": campaign.compiler,
            "versions": {name: metadata.version(name) for name in ("kernelproof", "onnx", "hypothesis")},
            "ops": campaign.ops,
            "profile": settings.profile,
            "seed": settings.seed,
            "timeout": settings.timeout,
            "sample": sample,
            "mutants": len(mutants),
            "left_out_by_defines": len(chosen) - len(mutants),
            "not_launched": campaign.not_launched,
            "sanitize": settings.sanitize,
            "trials": campaign.trials,
            "official_cases": campaign.official_cases,
        }
        score = Score(run, tried, recorded_reasons())
        write_files(out, {"mutation.json": json_text(score.document()), "summary.md": score.markdown()})
    return score
