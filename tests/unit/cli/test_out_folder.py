"""`--out` holds nothing stale, and nothing of a user's is lost from it."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from command_line import COMMAND, QUICK, REPOSITORY, python_target
from released.first_release import STORED
from report_samples import hostile_gate, results_of

from kernelproof.cli import main
from kernelproof.core.case_folder import read_trials
from kernelproof.core.errors import SetupError
from kernelproof.core.files import write_files
from kernelproof.core.out_folder import REPORTS_OF, RESULTS, SHARD_FILE, claimed
from kernelproof.core.results import Fault
from kernelproof.report.files import write_gate, write_results
from kernelproof.run.saved import LastRun, save_failure

SMALL = ("--op", "HannWindow", "--jobs", "1", *QUICK)
MINE = "my own words about kernelproof\n"
REJECTED = "fc82610bf01e"
"""A stored failure that has a valid parent."""
FIRST_RELEASES = {
    "index.html": '\n<!doctype html>\n<html lang="en">\n<head>\n<title>Passed · kernelproof gate</title>\n',
    "junit.xml": '<?xml version="1.0" encoding="utf-8"?>\n<testsuites name="kernelproof" time="1.000" />\n',
    "summary.md": "## ✅ kernelproof: passed\n",
    "results.json": (STORED / "results.json").read_text(),
    "gate.json": (STORED / "gate.json").read_text(),
}


def content(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def out(tmp_path, monkeypatch):
    """The default folder, as the first release left it."""
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "reports/latest"
    folder.mkdir(parents=True)
    for name, text in FIRST_RELEASES.items():
        (folder / name).write_text(text, "utf-8")
    return folder


@pytest.fixture
def saved(out):
    return shutil.copytree(STORED / "kernel_failures" / REJECTED, out / "failures" / REJECTED)


def stored_fault():
    (trial,) = read_trials(STORED / "kernel_failures" / REJECTED)
    return Fault(trial.id, trial.case.op, trial.check, "failed", "crash", 1, {}, "", "", witness=trial)


@pytest.mark.parametrize(
    "words",
    ["check --target cuda", "check --op Convolve", "check absent.onnx", "gate --base nonsense"],
)
def test_a_setup_error_leaves_no_verdict(out, words):
    assert main(words.split()) == 2
    assert not content(out)


@pytest.mark.parametrize("words", ["check --profile slow", "check --bogus", "gate", "gate --seed x --out={}"])
def test_nor_does_a_mistyped_command(out, words):
    with pytest.raises(SystemExit, match="2"):
        main(words.format(out).split())
    assert not content(out)


@pytest.mark.parametrize(
    "words", ["check --help", "check --bogus --out other", "check --out", "chekc", "bench --bogus", "ops -x"]
)
def test_a_command_that_is_not_about_those_results_leaves_them(out, words):
    with pytest.raises(SystemExit):
        main(words.split())
    assert content(out).keys() == FIRST_RELEASES.keys()


def test_bench_leaves_the_results_of_check(out):
    shutil.copy(REPOSITORY / "reports/bench.json", out)
    assert main(["bench", "--op", "Convolve"]) == 2
    assert content(out).keys() == FIRST_RELEASES.keys()


def test_mutate_removes_its_earlier_score(tmp_path):
    shutil.copy(REPOSITORY / "reports/mutation.json", tmp_path)
    assert main(["mutate", "--op", "Convolve", f"--out={tmp_path}"]) == 2
    assert not content(tmp_path)


def test_a_second_run_is_refused_and_a_kill_leaves_no_verdict(out, tmp_path, capsys):
    target = python_target(tmp_path, 'open("reached", "w"); time.sleep(1000)')
    with subprocess.Popen([*COMMAND, "check", "--target", target, "--timeout", "500", *SMALL]) as first:
        try:
            while not (tmp_path / "reached").exists() and first.poll() is None:
                time.sleep(0.05)
            assert main(["check"]) == 2
        finally:
            first.kill()
    assert first.returncode == -signal.SIGKILL
    assert "another run is writing to reports/latest" in capsys.readouterr().err
    assert not content(out)
    with claimed(out, RESULTS):  # Its workers may still be ending, and do not hold the folder.
        pass


def test_a_refused_run_does_not_touch_the_results_of_the_first(out):
    with claimed(out, ()):
        assert main(["check"]) == 2
        with pytest.raises(SystemExit):
            main(["check", "--bogus"])
    assert content(out).keys() == FIRST_RELEASES.keys()


def test_gate_and_check_replace_each_others_files_through_a_linked_folder(out, tmp_path):
    (out / "notes.txt").write_text(MINE)
    (out / ".kernelproof-partial-x").mkdir()
    (tmp_path / "link").symlink_to(out)
    for write, found in ((write_gate, hostile_gate()), (write_results, results_of())):
        with claimed(Path("link"), RESULTS):
            write(found, Path("link"))
    assert {path.name for path in out.iterdir()} == {"notes.txt", *RESULTS} - {"gate.json", SHARD_FILE}
    with claimed(out, RESULTS):
        assert content(out) == {"notes.txt": MINE.encode()}


@pytest.mark.parametrize(
    ("command", "name"),
    [
        *((command, name) for command in ("check", "bench", "mutate") for name in REPORTS_OF[command]),
        ("mutate", "journal.jsonl"),
    ],
)
def test_a_users_file_is_refused(tmp_path, monkeypatch, capsys, command, name):
    monkeypatch.chdir(tmp_path)
    text = '{"format_version": 1, "verdict": "passed"}' if name.endswith(".json") else MINE
    Path(name).write_text(text)
    assert main([command, "--out", "."]) == 2
    assert f"{name} was not written by kernelproof" in capsys.readouterr().err
    assert content(tmp_path) == {name: text.encode()}


@pytest.mark.parametrize("kind", ["link", "dangling link", "folder", "pipe"])
def test_what_is_no_plain_file_is_refused_and_the_old_verdict_goes(out, tmp_path, capsys, kind):
    page, elsewhere = out / "index.html", (out / "index.html").rename(tmp_path / "kept.html")
    make = {
        "link": lambda: page.symlink_to(elsewhere),
        "dangling link": lambda: page.symlink_to(tmp_path / "absent"),
        "folder": page.mkdir,
        "pipe": lambda: os.mkfifo(page),
    }
    make[kind]()
    assert main(["check"]) == 2
    assert "index.html" in capsys.readouterr().err
    assert list(out.iterdir()) == [page]
    assert elsewhere.read_text("utf-8") == FIRST_RELEASES["index.html"]


def test_a_file_that_appears_during_the_run_is_kept(tmp_path):
    (tmp_path / "summary.md").write_text(MINE)
    with pytest.raises(SetupError, match=r"summary\.md"):
        write_files(tmp_path, FIRST_RELEASES)
    assert content(tmp_path) == {"summary.md": MINE.encode()}


@pytest.mark.parametrize(
    "linked",
    ["..", ".", "case.json", "model.onnx", "test_data_set_0", "valid_parent/test_data_set_0/input_0.pb"],
)
def test_a_link_among_the_failures_is_refused(out, saved, tmp_path, linked):
    path = (saved / linked).resolve()
    (tmp_path / "theirs").mkdir()
    path.symlink_to(path.rename(tmp_path / "theirs/moved"))
    before = content(tmp_path / "theirs")
    for use in (lambda: LastRun(out, False), lambda: save_failure(out, stored_fault())):
        with pytest.raises(SetupError, match=f"{path} is a symbolic link"):
            use()
    assert content(tmp_path / "theirs") == before


def test_notes_outlive_the_failure_that_they_lie_with(out, saved):
    notes = [
        "notes.txt",
        "mine/model.onnx",
        "202401011200/model.onnx",
        f"{REJECTED}/notes.txt",
        f"{REJECTED}/test_data_set_0/input_0.pb.orig",
    ]
    for path in (out / "failures" / name for name in notes):
        path.parent.mkdir(exist_ok=True)
        path.write_text(MINE)
    fault, last = stored_fault(), LastRun(out, False)
    assert [trial.id for trial in last.trials(fault.op, fault.check)] == [REJECTED]
    last.drop(fault.op, fault.check, [])
    assert content(out / "failures") == dict.fromkeys(notes, MINE.encode())
    assert not LastRun(out, False).trials(fault.op, fault.check)

    for _ in range(2):
        save_failure(out, fault)
        assert [trial.id for trial in LastRun(out, False).trials(fault.op, fault.check)] == [REJECTED]
        assert content(out / "failures").items() >= dict.fromkeys(notes, MINE.encode()).items()


def test_a_users_model_under_a_failures_id_is_not_overwritten(out):
    model = out / "failures" / REJECTED / "model.onnx"
    model.parent.mkdir(parents=True)
    model.write_text(MINE)
    with pytest.raises(SetupError, match=r"model\.onnx was not written by kernelproof"):
        save_failure(out, stored_fault())
    assert content(model.parent) == {"model.onnx": MINE.encode()}


def test_export_replaces_only_its_own_files(tmp_path, capsys):
    words = ["export", str(tmp_path), "--op", "HannWindow", "--count", "2"]
    assert main(words) == 0
    first, second = sorted(tmp_path.iterdir())
    (first / "notes.txt").write_text(MINE)
    before = content(tmp_path)
    assert (main(words), content(tmp_path)) == (0, before)

    shutil.rmtree(first)
    (second / "case.json").unlink()
    (second / "model.onnx").write_text(MINE)
    assert main(words) == 2
    assert "model.onnx was not written by kernelproof" in capsys.readouterr().err
    assert (list(tmp_path.iterdir()), (second / "model.onnx").read_text()) == ([second], MINE)
