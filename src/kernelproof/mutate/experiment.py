"""A whole mutation run: from a target to its score."""

import contextlib
import tempfile
from importlib import metadata
from pathlib import Path

from ..core.errors import SetupError
from ..core.files import json_text, write_files
from ..core.out_folder import prepare_folder
from ..run.progress import Progress
from ..run.scope import Scope, in_order
from .campaign import Campaign
from .journal import Journal
from .mutants import digest, mutants_of, ranked
from .reasons import recorded_reasons
from .score import Score
from .snapshot import Snapshot


def run_mutants(scope: Scope, sample: int, progress: Progress) -> Score:
    settings = scope.settings
    if not settings.target.is_ours:
        raise SetupError(
            f"mutate edits our own CUDA sources: use builtin or kernels:DIR, not {settings.target}"
        )
    if settings.device == "cuda":
        raise SetupError("mutate runs on the host device, where a wild write or a hang cannot upset a GPU")
    with tempfile.TemporaryDirectory(prefix="kernelproof-mutate-", ignore_cleanup_errors=True) as folder:
        scratch = Path(folder)
        snapshot = Snapshot(settings.target.folder, scratch / "kernels")
        everything = mutants_of(snapshot.sources)
        out = settings.out or scratch
        prepare_folder(out)
        journal = Journal(out)
        with contextlib.closing(
            Campaign(snapshot, scratch, min(settings.jobs, sample), settings.timeout, progress)
        ) as campaign:
            campaign.control(scope.ops, in_order(scope.has or ()), settings.profile, settings.seed)
            mutants = ranked(
                [mutant for mutant in everything if mutant.file in campaign.files], settings.seed
            )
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
            "trials": campaign.trials,
            "official_cases": campaign.official_cases,
        }
        score = Score(run, tried, recorded_reasons())
        write_files(out, {"mutation.json": json_text(score.document()), "summary.md": score.markdown()})
    return score
