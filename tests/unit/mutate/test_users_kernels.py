"""`mutate` on `cuda:` targets."""

import contextlib
import json
from dataclasses import replace

import pytest
from command_line import REPOSITORY, kernelproof
from users_repository import HEADER, SOURCE, UsersRepository

from kernelproof.cli import main
from kernelproof.core.errors import SetupError
from kernelproof.generate.plan import PROFILES, plan
from kernelproof.mutate import campaign
from kernelproof.mutate.job import MutantJob
from kernelproof.mutate.snapshot import Snapshot, content_digest
from kernelproof.run.pool import Pool
from kernelproof.run.progress import Progress
from kernelproof.run.settings import Settings
from kernelproof.targets.spec import TargetSpec

slow = pytest.mark.assurance


@pytest.fixture
def repository(tmp_path):
    return UsersRepository(tmp_path)


def snapshot_of(repository):
    return Snapshot(TargetSpec.parse(repository.target), ["Neg"])


def test_only_device_code_that_an_entry_reaches_is_mutated(repository):
    places = {(mutant.file, mutant.function) for mutant in snapshot_of(repository).mutants()}
    assert places == {(f"../{SOURCE}", "negate"), (f"../{HEADER}", "negated")}


def test_a_change_to_the_rules_during_a_run_is_noticed(repository):
    snapshot = snapshot_of(repository)
    snapshot.require_unchanged()
    repository.edit("settings.json", "64", "32")
    with pytest.raises(SetupError, match="changed during the run"):
        snapshot.require_unchanged()
    assert snapshot_of(repository).digest != snapshot.digest


def test_a_header_on_an_include_path_is_mutated_in_a_copy_and_not_run_is_not_killed(
    repository, tmp_path, monkeypatch
):
    monkeypatch.setattr(campaign, "official_tests", lambda ops: [])
    snapshot, before = snapshot_of(repository), content_digest([repository.root])
    settings = Settings(snapshot.target, profile="quick", jobs=1)
    with contextlib.closing(campaign.Campaign(snapshot, tmp_path, settings, Progress())) as run:
        run.control(["Neg"])
        planned = [
            one for check in ("agreement", "capture") for one in plan("Neg", check, PROFILES["quick"], 0)
        ]
        assert run.trials > sum(
            one.count + one.with_minimal for one in planned
        )  # Some replace declined ones.
        mutants = run.compiled(snapshot.mutants())
        assert {mutant.line for mutant in snapshot.mutants() if mutant not in mutants} == {13}
        (wrong,) = (mutant for mutant in mutants if "return value;" in mutant.after)
        lacked = replace(wrong, id="ptx", after=wrong.before.replace("return", 'asm("nop;"); return'))
        fates = run.run([lacked, wrong], 2, campaign.Journal(tmp_path))
    assert [(fate.verdict, mutant) for mutant, fate in fates] == [("survived", lacked), ("killed", wrong)]
    assert "inline PTX" in fates[0][1].symptom
    assert content_digest([repository.root]) == before


@contextlib.contextmanager
def attempts(target, op, cache):
    snapshot = Snapshot(TargetSpec.parse(target), [op])
    with contextlib.closing(Pool(1, MutantJob, snapshot, cache, Settings(), [])) as pool:
        launched = pool.call("control", plan(op, "agreement", PROFILES["quick"], 0))
        pool.call("prepare", launched, set(snapshot.sources), [])
        yield snapshot.mutants(), lambda mutant: pool.call("attempt", mutant)


@slow
def test_an_atomic_made_plain_is_killed_by_the_race_check(tmp_path):
    target = f"cuda:{REPOSITORY / 'examples' / 'scatter_nd'}"
    with attempts(target, "ScatterND", tmp_path) as (mutants, attempt):
        fate = attempt(next(m for m in mutants if m.rule == "plain atomic" and "atomicCAS" in m.before))
    assert (fate.verdict, fate.sanitized) == ("killed", True)
    assert "race" in fate.symptom


@slow
def test_a_plugins_operator_gets_a_score(repository):
    repository.turn_to_a_plugin()
    run = kernelproof(
        repository.root,
        "mutate",
        "--target",
        repository.target,
        "--plugin=quick_gelu",
        "--sample=3",
        "--jobs=1",
    )
    score = json.loads((repository.root / "reports" / "mutation" / "mutation.json").read_text())
    assert (score["total"]["compiled"], score["run"]["official_cases"]) == (3, 0), run.stderr
    assert score["total"]["killed"] > 0


@slow
def test_kernels_that_the_host_cannot_run_get_no_score(repository, tmp_path, capsys):
    repository.edit(HEADER, "return -value;", 'asm("nop;"); return -value;')
    assert main(["mutate", "--target", repository.target, "--jobs=1", f"--out={tmp_path / 'out'}"]) == 2
    assert "no case of Neg ran a kernel" in capsys.readouterr().err
