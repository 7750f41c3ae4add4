"""`repro.py` comes and goes with its case, unless it is the user's."""

import pytest
from repro.scripts import PAD, fault_of, saved_script

from kernelproof.run import saved
from kernelproof.run.saved import LastRun, save_failure
from kernelproof.run.settings import Settings
from kernelproof.targets.spec import TargetSpec

ORT = Settings(TargetSpec("ort"))
MINE = "# My own script for what kernelproof found.\n"


def test_it_is_replaced_and_then_removed_with_its_case(tmp_path):
    script = saved_script(tmp_path, fault_of(PAD), "ort")
    assert saved_script(tmp_path, fault_of(PAD), "python:mine:run") == script
    assert '"mine"' in script.read_text()
    LastRun(tmp_path, False).drop("Pad", "agreement", [])
    assert not script.parent.exists()


def test_another_targets_script_does_not_stay(tmp_path):
    fault = fault_of(PAD)
    script = saved_script(tmp_path, fault, "ort")
    save_failure(tmp_path, fault, Settings())
    assert (fault.repro, fault.notes, script.exists()) == ("", [], False)


@pytest.mark.parametrize("is_link", [False, True])
def test_a_users_script_stays(tmp_path, is_link):
    fault = fault_of(PAD)
    script = saved_script(tmp_path, fault, "ort")
    if is_link:
        script.symlink_to(script.rename(tmp_path / "kept.py"))
    else:
        script.write_text(MINE)
    before = script.read_text()
    for settings in (Settings(TargetSpec("python", "mine:run")), Settings()):
        save_failure(tmp_path, fault, settings)
        assert fault.repro == ""
    LastRun(tmp_path, False).drop("Pad", "agreement", [])
    assert (list(script.parent.iterdir()), script.read_text()) == ([script], before)
    save_failure(tmp_path, fault, ORT)
    assert (script.read_text(), script.is_symlink()) == (before, is_link)


def test_a_script_that_cannot_be_made_ends_no_run(tmp_path, monkeypatch):
    fault = fault_of(PAD)
    script = saved_script(tmp_path, fault, "ort")
    monkeypatch.setattr(saved, "script_for", lambda *_: 1 / 0)
    folder = save_failure(tmp_path, fault, ORT)
    assert (tmp_path / folder / "case.json").exists()
    assert (fault.repro, script.exists()) == ("", False)
    assert "ZeroDivisionError" in fault.notes[0]
