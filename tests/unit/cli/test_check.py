import json
import os
import shlex
import signal
import subprocess
import sys
import time

import psutil
import pytest
from command_line import COMMAND, QUICK, REPOSITORY, kernelproof, python_target

from kernelproof.cli import main
from kernelproof.run.device_choice import gpu_obstacle

FILES = {"results.json", "index.html", "junit.xml", "summary.md"}
TWO_FAULTS = """\
if node.op == "Pad" and node.attributes.get("mode") == "edge" and output.dtype != object and output.size > 2:
    output.reshape(-1)[-1] = output.reshape(-1)[0]
if node.op == "Pad" and len(inputs) > 3 and output.dtype != object:
    output = np.flip(output).copy()"""


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return kernelproof(tmp_path_factory.mktemp("clean"), "check", "--op", "OneHot", *QUICK).expect(0)


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faulty it's")
    return kernelproof(
        folder, "check", "--target", python_target(folder, TWO_FAULTS), "--op", "Pad", *QUICK
    ).expect(1)


def test_a_clean_run_names_its_device_and_writes_only_to_out(clean):
    results = clean.read()
    assert (results["format_version"], results["verdict"]) == (1, "passed")
    assert f"device: {results['run']['device']}" in clean.stdout
    assert results["run"]["device_reason"] in clean.stdout
    assert clean.section("OneHot")["votes"]["agreed"] > 100
    assert {path.name for path in clean.out.iterdir()} == FILES
    assert [path.name for path in clean.out.parents[1].iterdir()] == ["reports"]


def test_cases_do_not_depend_on_target_or_jobs(clean, tmp_path):
    other = kernelproof(
        tmp_path, "check", "--op", "onehot", *QUICK, "--jobs", "3", "--target", python_target(tmp_path, "")
    )
    for check in ("agreement", "capture", "rejection"):
        ours, theirs = clean.section("OneHot", check), other.expect(0).section("OneHot", check)
        assert ours["cases_digest"] == theirs["cases_digest"]


def test_pytest_under_xdist_runs_the_same_suite(clean, tmp_path):
    options = ["--kernelproof-op=OneHot", "--kernelproof-profile=quick", "--kernelproof-out=out"]
    command = [sys.executable, "-m", "pytest", "--pyargs", "kernelproof.suite", "-n", "2", *options]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert {path.name for path in (tmp_path / "out").iterdir()} == FILES
    assert json.loads((tmp_path / "out/results.json").read_text())["sections"] == clean.read()["sections"]


def test_the_plugin_leaves_other_test_runs_alone(tmp_path):
    test = "import sys\ndef test_light():\n    assert not {'onnx', 'numpy'} & sys.modules.keys()\n"
    (tmp_path / "test_theirs.py").write_text(test)
    command = [
        sys.executable,
        "-B",
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        "-p",
        "kernelproof.plugin",
    ]
    alone = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(command, cwd=tmp_path, env=alone, capture_output=True, text=True)
    assert (done.returncode, "kernelproof" in done.stdout) == (0, False), done.stdout
    assert [path.name for path in tmp_path.iterdir()] == ["test_theirs.py"]


def test_one_fault_does_not_hide_another(faulty):
    first, second = sorted(faulty.faults, key=lambda fault: "axes_given" in fault["where"])
    assert first["where"]["mode"] == ["edge"]
    assert second["where"]["axes_given"] == [True]
    assert first["count"] + second["count"] == faulty.read()["counts"]["failed"]
    for fault in (first, second):
        assert "float32" in fault["case"]
        assert all(
            text in faulty.stdout for text in (fault["command"], fault["message"].splitlines()[-1].strip())
        )


def test_the_printed_command_reproduces_the_failure(faulty):
    fault = faulty.faults[0]
    replay = kernelproof(faulty.out.parents[1], *shlex.split(fault["command"])[1:]).expect(1)
    assert fault["message"].splitlines()[0] in replay.stdout
    saved = {path.name for path in (faulty.out / fault["folder"]).rglob("*")}
    assert saved >= {"model.onnx", "test_data_set_0", "input_0.pb", "output_0.pb"}


def test_known_faults_from_writing_to_going_stale(tmp_path):
    faults = """if output.dtype == np.float16: output = output[None]
elif output.dtype.kind == 'f' and node.attributes.get('periodic', 1) == 0: output += 1"""
    check = "check", "--op", "HannWindow", "--check", "agreement", *QUICK, "--target"
    target = python_target(tmp_path, faults)
    written = kernelproof(tmp_path, *check, target, "--write-known", "known.toml").expect(0).read()["counts"]
    again = kernelproof(tmp_path, *check, target, "--known", "known.toml").expect(0)
    assert again.read()["counts"] == written
    assert written["known"] > 0

    # One fault is mended, and another appears outside both predicates.
    mended = faults.replace("== 0", "== 1")
    changed = kernelproof(tmp_path, *check, python_target(tmp_path, mended), "--known", "known.toml").expect(
        1
    )
    assert "is stale" in changed.section("HannWindow")["problems"][0]
    modes = {fault["verdict"]: fault["where"].get("mode") for fault in changed.faults}
    assert (len(changed.faults), modes) == (2, {"failed": ["periodic"], "known": None})

    healthy = kernelproof(tmp_path, *check, python_target(tmp_path, "")).expect(0)
    assert f"retried {changed_id(changed.stdout)} from the last run: passed" in healthy.stdout
    assert not list((healthy.out / "failures").iterdir())


def changed_id(stdout):
    return stdout.split("failures/")[1].split()[0]


def test_a_crash_or_a_stray_error_costs_one_case(tmp_path):
    body = """\
size = int(inputs[0])
if size == 2: os.kill(os.getpid(), 11)
if size == 3: os.abort()
if size > 100: [][0]"""
    arguments = "--target", python_target(tmp_path, body), "--op", "HannWindow", "--timeout", "600", *QUICK
    run = kernelproof(tmp_path, "check", *arguments).expect(1)
    section = run.section("HannWindow")
    assert {fault["symptom"] for fault in section["faults"]} == {"crash", "stray IndexError"}
    assert all((run.out / fault["folder"] / "model.onnx").exists() for fault in section["faults"])
    assert section["counts"].keys() == {"passed", "failed"}
    assert "SIGSEGV" in run.stdout or "SIGABRT" in run.stdout


def test_a_target_that_always_hangs_is_given_up(tmp_path):
    arguments = "--target", python_target(tmp_path, "time.sleep(1000)"), "--op", "Pad", "--timeout", "0.5"
    run = kernelproof(tmp_path, "check", *arguments, *QUICK).expect(1)
    section = run.section("Pad")
    assert section["counts"]["not run"] > section["counts"]["failed"] > 0
    assert {fault["symptom"] for fault in section["faults"]} == {"hang"}
    assert all((run.out / fault["folder"] / "model.onnx").exists() for fault in section["faults"])


def test_a_target_that_declines_everything_is_not_green(tmp_path):
    target = python_target(tmp_path, "raise NotImplementedError")
    results = (
        kernelproof(tmp_path, "check", "--target", target, "--op", "HannWindow", *QUICK).expect(1).read()
    )
    assert results["problems"] == ["no agreement case passed"]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_a_partial_result_and_no_process(tmp_path, how):
    body = 'if node.op == "Pad": open("reached", "w"); os.system("sleep 1000")'
    arguments = ["check", "--target", python_target(tmp_path, body), "--timeout", "500", *QUICK]
    with subprocess.Popen(
        [*COMMAND, *arguments], cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        while not (tmp_path / "reached").exists() and process.poll() is None:
            time.sleep(0.05)
        family = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(how)
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    alive = psutil.wait_procs(family, timeout=120)[1]
    assert not [child for child in alive if child.status() != psutil.STATUS_ZOMBIE]
    results = json.loads((tmp_path / "reports/latest/results.json").read_text())
    assert (results["verdict"], results["complete"]) == ("incomplete", False)
    assert [(s["op"], s["complete"]) for s in results["sections"]] == [
        ("ConstantOfShape", True),
        ("Pad", False),
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--op", "Convolve"], "unknown operator 'Convolve'"),
        (["--target", "metal"], "unknown target"),
        (["--target", "cuda"], "cuda:PATH"),
        (["--target", "upstream"], "upstream:DIR"),
        (["--target", "git:main"], "--base"),
        (["--known", "absent.toml"], "cannot read absent.toml"),
        (["--out", os.devnull], "output folder"),
        (["--target", "ort", "--sanitize"], "--sanitize needs"),
        (["absent.onnx"], "cannot read absent.onnx"),
        (["--target", "ort:TeleportExecutionProvider"], "no provider"),
        (["--target", "python:absent:run"], "cannot import 'absent'"),
        (["--target", "exec:./absent"], "cannot start"),
    ],
)
def test_wrong_usage_gets_one_message(tmp_path, monkeypatch, capsys, arguments, cause):
    monkeypatch.chdir(tmp_path)
    assert main(["check", "--jobs", "1", *arguments]) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert cause in message


def test_a_missing_compiler_says_what_to_do(tmp_path):
    run = kernelproof(
        tmp_path, "check", "--device", "host", env=os.environ | {"CXX": "absent-compiler"}
    ).expect(2)
    (message,) = run.stderr.splitlines()
    assert "CXX" in message


def test_cuda_without_a_gpu_exits_2(tmp_path):
    run = kernelproof(
        tmp_path, "check", "--device", "cuda", env=os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    ).expect(2)
    assert run.stderr.startswith("kernelproof: --device cuda: ")


@pytest.mark.gpu
def test_auto_takes_the_gpu(clean):
    assert (gpu_obstacle(), clean.read()["run"]["device"]) == ("", "cuda")


def test_the_example_process_passes(tmp_path):
    source = REPOSITORY / "examples" / "exec_runner.cpp"
    subprocess.run(
        [os.environ.get("CXX", "c++"), "-std=c++17", source, "-o", tmp_path / "a runner"], check=True
    )
    run = kernelproof(
        tmp_path, "check", "--target", "exec:'./a runner'", "--op", "ConstantOfShape", *QUICK
    ).expect(0)
    assert run.section("ConstantOfShape")["counts"]["passed"] > 50
    assert run.section("ConstantOfShape", "capture")["counts"].keys() == {"not run"}


@pytest.mark.parametrize(
    "locale",
    [{"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}, {"PYTHONIOENCODING": "ascii"}],
    ids=["locale", "stream"],
)
def test_text_that_the_terminal_cannot_show_does_not_fail_a_run(tmp_path, locale):
    target = python_target(tmp_path, r"if inputs[0] % 2: raise ValueError('\u5947\u6570')")
    options = ["--target", target, "--op", "HannWindow", "--check", "agreement", *QUICK]
    out = tmp_path / "r\u00e9sultat"
    run = kernelproof(tmp_path, "check", *options, "--out", out, env=os.environ | locale).expect(0)
    assert "PASSED" in run.stdout
    assert "\\u2500" not in run.stdout
    assert "\u5947\u6570" in (out / "index.html").read_text("utf-8")
