"""A scattered fault, from recording it to its growing."""

import contextlib
from dataclasses import replace

from command_line import python_target

from kernelproof.generate.plan import PROFILES
from kernelproof.judge.known import load_known
from kernelproof.run.runner import Runner
from kernelproof.run.scope import Scope
from kernelproof.run.settings import Settings
from kernelproof.targets.spec import TargetSpec

OP = "ConstantOfShape"
SPOIL = "if output.dtype.kind in 'iuf' and output.size and {}: output.reshape(-1).view(np.uint8)[-1] ^= 64"


def agreement(target, **settings):
    chosen = Settings(TargetSpec.parse(target), ops=(OP,), profile="quick", jobs=1, **settings)
    with contextlib.closing(Runner(Scope.of(chosen))) as runner:
        return runner.section(OP, "agreement")


def test_a_recorded_fault_excuses_no_more_until_it_is_recorded_anew(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(PROFILES, "quick", replace(PROFILES["quick"], attempts=0, settling=0))
    few = python_target(tmp_path, SPOIL.format("output.nbytes % 7 == 3"), "few")
    every = python_target(tmp_path, SPOIL.format("True"), "every")
    path = tmp_path / "known.toml"
    assert not agreement(few, write_known=path).failed
    path.write_text(path.read_text().replace("Recorded by --write-known", "Ours"))
    before = load_known(path).faults[0]
    assert 0 < before.extents[0].failed < before.extents[0].matched

    assert "'spared' cases now fail" in agreement(every, seed=1, known=path).problems[0]

    again = agreement(every, write_known=path)
    assert not again.failed
    assert "is recorded anew" in again.warnings[0]
    after = load_known(path).faults[0]
    assert after.reason == before.reason
    assert [extent.failed > before.extents[0].failed for extent in after.extents] == [True]
