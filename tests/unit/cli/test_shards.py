"""Shards with `merge`, and xdist's workers behind sockets, find what one run does."""

import contextlib
import json
import re
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import onnx
import pytest
from command_line import REPOSITORY, kernelproof, python_target
from pytest_project import SUITE, run_pytest
from released.first_release import STORED

from kernelproof.cli import main
from kernelproof.core.shard import Shard
from kernelproof.operators.registry import OPERATORS
from kernelproof.run.scope import Scope
from kernelproof.run.settings import Settings
from kernelproof.targets.spec import TargetSpec

# Two siblings share a fault, which their rejections echo. The third is declined.
WRONG = """
if node.op == "BlackmanWindow": raise NotImplementedError
if output.dtype == np.float64: output = output[None]
"""
WINDOWS = ("HannWindow", "HammingWindow", "BlackmanWindow")
OPTIONS = ["target=python:mine:run", "profile=quick", "jobs=1", *(f"op={op}" for op in WINDOWS)]
MODEL = """<ir_version: 9, opset_import: ["": 17]> g (int64 n) => (float[?] z) {
    a = HannWindow(n)  b = HammingWindow(n)  c = BlackmanWindow(n)  y = Add(a, b)  z = Add(y, c) }"""
SERVER = """
import execnet.gateway_base
from execnet.script import socketserver
socketserver.execmodel = execnet.gateway_base.get_execmodel("main_thread_only")
listening = socketserver.bind_and_listen("127.0.0.1:0", socketserver.execmodel)
print(listening.getsockname()[1], flush=True)
socketserver.startserver(listening)
"""


def check(out, *more, options=OPTIONS):
    return main(["check", *(f"--{option}" for option in options), "--out", str(out), *more])


def results_in(out):
    """Without the times, and without the folder's own name."""
    results = json.loads((out / "results.json").read_text().replace(f"replay {out.name}/", "replay OUT/"))
    del results["seconds"], results["run"]["started"]
    return results


def failures_in(out):
    return {p.relative_to(out): p.read_bytes() for p in out.glob("failures/**/*") if p.is_file()}


def report_in(out, name):
    text = (out / name).read_text().replace(f"replay {out.name}/", "").replace(f"python {out.name}/", "")
    return re.sub(r'\d{4}-\d\d-\d\dT[\d:+]+| · [\d.]+ s\b| time="[\d.]+"', "", text)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """One whole run, and four shards of which the last has no operator."""
    folder = tmp_path_factory.mktemp("shards")
    python_target(folder, WRONG)
    with contextlib.chdir(folder):
        assert check("whole") == 1
        assert [check(f"s{n}", f"--shard={n}/4") for n in range(1, 5)] == [1, 1, 0, 0]
    return folder


@pytest.fixture
def here(made, tmp_path, monkeypatch):
    """Another machine, with the folders and without the target."""
    shutil.copytree(made, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("mine.py"))
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_merged_shards_equal_one_run(here, capsys):
    assert main(["merge", "s3", "s1", "s4", "s2", "--out", "merged"]) == 1
    merged, whole = here / "merged", here / "whole"
    assert results_in(merged) == results_in(whole)
    assert results_in(merged)["problems"] == ["no agreement case of BlackmanWindow passed"]
    faults = [fault for section in results_in(merged)["sections"] for fault in section["faults"]]
    assert any(place["op"] != fault["op"] for fault in faults for place in fault["also"])
    assert failures_in(merged) == failures_in(whole) != {}
    for name in ("index.html", "summary.md", "junit.xml"):
        assert report_in(merged, name) == report_in(whole, name)
    assert sorted(p.name for p in merged.iterdir()) == sorted(p.name for p in whole.iterdir())
    python_target(here, WRONG)
    assert main(shlex.split(re.search(r"reproduce: kernelproof (.*)", capsys.readouterr().out)[1])) == 1


def test_a_shard_says_that_it_is_one(made):
    for index in (3, 4):
        out = made / f"s{index}"
        assert results_in(out)["shard"] == {"index": index, "count": 4}
        for name in ("results.json", "index.html", "summary.md", "junit.xml"):
            assert f"shard {index} of 4" in (out / name).read_text()


@pytest.mark.parametrize("count", [2, 7, 1000])
def test_the_split_is_even_and_leaves_nothing_out(count):
    scope = Scope.of(Settings(TargetSpec("ort"), ops=("all",), shard=Shard(1, count)))
    shares = [
        replace(scope, settings=replace(scope.settings, shard=Shard(n + 1, count))) for n in range(count)
    ]
    assert Counter(step for share in shares for step in share.steps) == Counter(scope.outline.steps)
    assert list(scope.all_ops) == list(OPERATORS)
    loads = [sum(OPERATORS[op].effort for op in share.ops) for share in shares]
    assert max(loads) - min(loads) <= max(operator.effort for operator in OPERATORS.values())


def test_a_model_and_the_minimum_are_judged_by_merge(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    python_target(tmp_path, 'if node.op == "HammingWindow": raise NotImplementedError')
    onnx.save(onnx.parser.parse_model(MODEL), "model.onnx")
    options = [*OPTIONS[:3], "check=agreement", "min-passed=50"]
    assert check("whole", "model.onnx", options=options) == 1
    assert [check(f"s{n}", "model.onnx", f"--shard={n}/2", options=options) for n in (1, 2)] == [0, 0]
    (tmp_path / "model.onnx").unlink()
    assert main(["merge", "s1", "s2", "--out", "merged"]) == 1
    merged = results_in(tmp_path / "merged")
    assert merged == results_in(tmp_path / "whole")
    assert (merged["model_coverage"]["judged"], "--min-passed" in merged["problems"][0]) == (2, True)


def test_a_plugins_faults_merge_without_the_plugin(tmp_path):
    shutil.copy(REPOSITORY / "examples/quick_gelu.py", tmp_path)
    (tmp_path / "mine.py").write_text("def run(model, feeds): return [x[None] for x in feeds.values()]")
    options = [f"--{option}" for option in (*OPTIONS[:3], "plugin=quick_gelu", "op=QuickGelu", "shard=1/1")]
    shard = kernelproof(tmp_path, "check", *options, "--check=agreement").expect(1)
    (tmp_path / "quick_gelu.py").unlink()
    assert main(["merge", str(shard.out), "--out", str(tmp_path / "merged")]) == 1
    assert results_in(tmp_path / "merged")["problems"] == shard.read()["problems"] != []
    page = (tmp_path / "merged/index.html").read_text()
    assert '<optgroup label="quick_gelu">' in page
    assert "could not be drawn" not in page


def refusal(capsys, out, folders="s1 s2 s3 s4"):
    shards = {p: p.read_bytes() for p in out.parent.glob("s?/**/*") if p.is_file()}
    assert main(["merge", *folders.split(), "--out", out.name]) == 2
    assert shards == {p: p.read_bytes() for p in out.parent.glob("s?/**/*") if p.is_file()}
    return capsys.readouterr().err


@pytest.mark.parametrize(
    ("folders", "out", "cause"),
    [
        ("s1 s2 s3", "whole", "shard 4 of 4 is missing"),
        ("s2 s4", "whole", "shards 1, 3 of 4 are missing"),
        ("s1 s2 s3 s4 s2", "whole", "shard 2 of 4 is repeated"),
        ("s1 s2 s3 s5", "whole", "s5 is not a folder"),
        ("s1 s2 s3 s4/..", "whole", "results.json is missing"),
        ("whole", "new", "without --shard"),
        (f"s1 {STORED}", "new", "without --shard"),
        ("s1 s2 s3 s4/../s4", "s4", "is one of the folders to merge"),
        ("s1 s2 s3", "s4", "holds a shard"),
    ],
)
def test_wrong_folders_are_refused(here, capsys, folders, out, cause):
    assert cause in refusal(capsys, here / out, folders)
    assert (here / "whole/results.json").exists() == (out != "whole")


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("results.json", '"complete": true', '"complete": false', "incomplete"),
        ("results.json", '"onnx": "', '"onnx": "0', "the version of onnx"),
        ("results.json", '"verdict": "failed"', '"verdict": "passed"', "changed or replaced"),
        ("kernelproof-shard.json", '"Section"', '"Popen"', "damaged"),
        ("kernelproof-shard.json", "failures/", "../", "damaged"),
        ("kernelproof-shard.json", '"format_version": 1', '"format_version": 2', "upgrade"),
        ("kernelproof-shard.json", None, None, "kernelproof-shard.json is missing"),
        ("failures/*/model.onnx", None, None, "model.onnx is missing"),
    ],
)
def test_a_damaged_shard_is_refused(here, capsys, name, old, new, cause):
    path = next((here / "s2").glob(name))
    path.write_text(path.read_text().replace(old, new)) if old else path.unlink()
    assert cause in refusal(capsys, here / "new")
    assert not (here / "new").exists()


def test_every_different_setting_is_named(here, capsys):
    python_target(here, "")
    (here / "known.toml").write_text("format_version = 1\n")
    more = "--seed=1 --profile=ci --check=capture --op=Hannwindow --strict --constants"
    more += " --min-passed=5 --timeout=9"
    assert check("s4", "--shard=4/4", *more.split(), "--known=known.toml") == 0
    message = refusal(capsys, here / "new")
    for name in (*re.findall(r"--[a-z-]+", more), "content of --known", "the target's source"):
        assert f"{name} (" in message
    assert check("s4", "--shard=4/5") == 0
    assert "shard 4 of 5, so they come from different settings" in refusal(capsys, here / "new")


def test_wrong_usage_loses_no_shard(here, capsys):
    for words in (
        "merge s1 s2 --out s1 --bogus",
        "merge s1",
        *(f"check --shard={s}" for s in ("0/2", "3/2", "2")),
    ):
        with pytest.raises(SystemExit, match="2"):
            main(words.split())
    assert (here / "s1/results.json").exists()
    assert check("new", "--shard=1/2", "--write-known=known.toml") == 2
    assert "--write-known does not go with --shard" in capsys.readouterr().err


def test_pytest_makes_shards_too(here, capsys):
    python_target(here, WRONG)
    ours = [*SUITE, *(f"--kernelproof-{option}" for option in OPTIONS)]
    for index in (3, 4):
        run = run_pytest(here, *ours, f"--kernelproof-shard={index}/4", f"--kernelproof-out=s{index}")
        assert f"only shard {index} of 4" in run.expect(0).stdout
    assert main(["merge", "s1", "s2", "s3", "s4", "--out", "merged"]) == 1
    assert results_in(here / "merged") == results_in(here / "whole")
    run_pytest(here, *ours, "--kernelproof-shard=3/4", "--kernelproof-out=s3", "-k", "capture").expect(0)
    assert "incomplete shard, without agreement of BlackmanWindow" in refusal(capsys, here / "new")


@contextlib.contextmanager
def socket_worker(folder, body):
    """As on another machine, it has the target, and none of the controller's files."""
    folder.mkdir()
    python_target(folder, body)
    command = [sys.executable, "-c", SERVER]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f"--tx=socket=127.0.0.1:{int(server.stdout.readline())}//chdir={folder}"
        finally:
            server.kill()


def test_workers_behind_sockets_equal_one_run(here, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    # Only the controller has the settings, the known faults, and a failure of the last run that now passes.
    (here / "known.toml").write_text("format_version = 1\n")
    (here / "pytest.ini").write_text(
        f"[pytest]\nkernelproof_op = {' '.join(WINDOWS)}\nkernelproof_out = out\n"
    )
    assert main(["export", "cases", "--op=HannWindow", "--count=1"]) == 0
    shutil.copytree(next((here / "cases").iterdir()), here / "out/failures" / ("0" * 12))
    ours = [f"--kernelproof-{option}" for option in (*OPTIONS[:2], "known=known.toml")]
    far = tmp_path_factory.mktemp("far")
    with socket_worker(far / "a", WRONG) as first, socket_worker(far / "b", WRONG) as second:
        run = run_pytest(here, *SUITE, *ours, "-v", "-p", "xdist.plugin", "--dist=load", first, second)
    assert {"[gw0]", "[gw1]"} <= set(run.expect(1).stdout.split())
    assert f"reproduce: kernelproof replay {run.out}/failures/" in run.stdout
    (run.out / "results.json").write_text((run.out / "results.json").read_text().replace(f"{here}/", ""))
    assert results_in(run.out) == results_in(here / "whole")
    assert failures_in(run.out).keys() == failures_in(here / "whole").keys()
    assert not list(far.glob("**/failures"))
