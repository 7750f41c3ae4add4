import json
import os
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest

from kernelproof.cli import main
from kernelproof.mutate.journal import JOURNAL, Journal
from kernelproof.mutate.mutants import mutants_of
from kernelproof.mutate.snapshot import Snapshot, content_digest
from kernelproof.operators.families import FIRST_SEVEN
from kernelproof.run.settings import BUILTIN
from kernelproof.targets.spec import TargetSpec

FILE = "constant_of_shape.cu"
SAMPLE = 8
SEED = 1  # Seed 0 draws a right mutant that loops once for each byte, and takes minutes on the large cases.


def arguments(out, *more, sample=SAMPLE, jobs=2):
    options = [f"--seed={SEED}", f"--sample={sample}", f"--jobs={jobs}", f"--out={out}"]
    return ["mutate", "--op=ConstantOfShape", *options, *more]


def sources_of(folder):
    return Snapshot(TargetSpec("kernels", str(folder)), FIRST_SEVEN).sources


def read_score(out):
    return json.loads((out / "mutation.json").read_text())


def edited_copy(tmp_path, edit):
    shutil.copytree(BUILTIN.folder, tmp_path / "kernels")
    path = tmp_path / "kernels" / "cuda" / FILE
    path.write_bytes(edit(path.read_text()).encode())
    return f"--target=kernels:{tmp_path / 'kernels'}"


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    out, before = tmp_path_factory.mktemp("mutation"), content_digest([BUILTIN.folder])
    status = main(arguments(out))
    assert content_digest([BUILTIN.folder]) == before
    return out, status


def test_a_small_sample_leaves_only_survivors_with_a_recorded_reason(finished):
    out, status = finished
    score, summary = read_score(out), (out / "summary.md").read_text()
    total, survivors = score["total"], score["survivors"]
    assert total["compiled"] == total["killed"] + len(survivors) == SAMPLE
    assert total["killed"] >= total["killed_by_official"] > 0
    assert list(score["by_file"]) == [FILE]
    assert [survivor for survivor in survivors if not survivor["reason"]] == []
    assert all(survivor["diff"] in summary for survivor in survivors)
    assert status == (0 if total["killed"] >= 0.85 * SAMPLE else 1)


def test_an_interrupted_run_leaves_nothing_behind_and_resumes(finished, tmp_path, capsys):
    out, scratch = tmp_path / "out", tmp_path / "scratch"
    scratch.mkdir()
    command = [sys.executable, "-P", "-m", "kernelproof", *arguments(out, jobs=1)]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(scratch)}, stderr=subprocess.PIPE) as run:
        while run.poll() is None and not ((out / JOURNAL).exists() and len(Journal(out).fates) >= 2):
            time.sleep(0.02)
        family = psutil.Process(run.pid).children(recursive=True)
        run.send_signal(signal.SIGTERM)
        assert b"The same command goes on from here" in run.communicate()[1]
    assert run.returncode == 130
    _, alive = psutil.wait_procs(family, timeout=120)
    assert [process for process in alive if process.status() != psutil.STATUS_ZOMBIE] == []
    assert list(scratch.iterdir()) == []

    done = len(Journal(out).fates)
    with (out / JOURNAL).open("a") as journal:
        journal.write('\n["cut short", {"verd')
    main(arguments(out))
    assert f"resumed: {done} of" in capsys.readouterr().err
    score, whole = read_score(out), read_score(finished[0])
    assert (score["total"], score["survivors"]) == (whole["total"], whole["survivors"])
    assert len(Journal(out).fates) == SAMPLE + score["total"]["uncompiled"] > done


def test_changed_sources_are_tried_anew_and_crlf_reads_the_same(finished, tmp_path, capsys):
    target = edited_copy(tmp_path, lambda source: "\ufeff" + f"{source}\n".replace("\n", "\r\n"))
    assert sources_of(tmp_path / "kernels")[FILE] == sources_of(BUILTIN.folder)[FILE] + "\n"
    (tmp_path / JOURNAL).write_bytes((finished[0] / JOURNAL).read_bytes())
    main(arguments(tmp_path, target, sample=1))
    assert "resumed" not in capsys.readouterr().err
    assert len(Journal(tmp_path).fates) > len(Journal(finished[0]).fates)


def test_kernels_that_fail_unmutated_get_no_score(tmp_path, capsys):
    dropped = [
        m for m in mutants_of(sources_of(BUILTIN.folder)) if (m.file, m.rule) == (FILE, "dropped statement")
    ]
    store = next(m for m in dropped if "store_clipped" in m.before)
    assert main(arguments(tmp_path, edited_copy(tmp_path, store.applied_to))) == 2
    assert "the unmutated kernels fail" in capsys.readouterr().err
    assert not (tmp_path / "mutation.json").exists()


def test_a_timeout_that_the_right_kernels_miss_gives_no_score(tmp_path, capsys):
    assert main(arguments(tmp_path, "--timeout=0.000001")) == 2
    assert "the unmutated kernels fail, so a score would mean nothing: hang" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--target=ort", "use cuda:PATH, builtin or kernels:DIR"),
        ("--target=kernels:no-such-folder", "no-such-folder is not a copy"),
        ("--device=cuda", "host device"),
        ("--op=Rectify", "unknown operator 'Rectify'"),
    ],
)
def test_wrong_usage(option, message, tmp_path, capsys):
    assert main(arguments(tmp_path, option)) == 2
    assert message in capsys.readouterr().err


@pytest.mark.assurance
def test_the_full_sample(tmp_path):
    assert main(["mutate", "--sample=300", "--seed=5", f"--out={tmp_path}"]) == 0
    score = read_score(tmp_path)
    assert score["total"]["compiled"] == 300
    assert set(score["by_file"]) == set(sources_of(BUILTIN.folder))
    assert [s for s in score["survivors"] if not s["reason"] or s["killed_by_official"]] == []
