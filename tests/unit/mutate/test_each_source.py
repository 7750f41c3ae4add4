"""The host device runs the CUDA text itself: a wrong edit to any source file fails the run."""

import contextlib
import itertools
import shutil

import pytest

from kernelproof import backend, kernels
from kernelproof.core.errors import SetupError
from kernelproof.generate.draws import generate
from kernelproof.generate.plan import PROFILES, plan
from kernelproof.judge.judge import Judge
from kernelproof.judge.solved import SolvedTrial
from kernelproof.mutate.mutants import mutants_of, ranked
from kernelproof.run.remote import RemoteTarget
from kernelproof.run.settings import BUILTIN
from kernelproof.targets.spec import TargetSpec

SOURCES = {path.name: path.read_text() for path in sorted((BUILTIN.folder / "cuda").glob("*.cu*"))}
MOST_EDITS = 6
"""An edit that is chosen blindly may be harmless, or not compile."""


@pytest.fixture(scope="module")
def targets():
    with (
        contextlib.closing(RemoteTarget(BUILTIN, "host", 60)) as right,
        contextlib.closing(RemoteTarget(BUILTIN, "host", 5)) as edited,
    ):
        yield right, edited


@pytest.mark.parametrize("file", [name for name in SOURCES if name.endswith(".cu")])
def test_a_wrong_edit_fails_a_case_that_the_right_source_passes(file, targets, tmp_path):
    right, edited = targets
    op = next(
        op for op in backend.OPERATORS if any(program.label == file for program in kernels.programs(op))
    )
    runs = plan(op, "agreement", PROFILES["quick"], 0)[:5]
    solved_trials = [SolvedTrial(trial) for draws in runs for trial in generate(draws)]
    copy = shutil.copytree(BUILTIN.folder, tmp_path / "edited")

    def failures():
        # So few cases reach only some of a file's kernels, and the general one is the most usual.
        mutants = [m for m in mutants_of(SOURCES) if (m.file, m.rule) == (file, "off by one")]
        mutants = [m for m in mutants if m.function.endswith("_general")] or mutants
        for mutant in itertools.islice(ranked(mutants, 0), MOST_EDITS):
            (copy / "cuda" / file).write_text(mutant.applied_to(SOURCES[file]))
            edited.retarget(TargetSpec("kernels", str(copy)))
            with contextlib.suppress(SetupError):
                yield from (q for q in solved_trials if Judge(edited, ours=True)(q).verdict == "failed")

    failed = next(failures(), None)
    assert failed is not None, f"no edit to {file} made a case fail"
    assert Judge(right, ours=True)(failed).verdict == "passed"
