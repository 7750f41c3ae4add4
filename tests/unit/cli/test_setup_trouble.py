"""Trouble with the machine, or with our own code, exits 2 and is never laid at the target's door."""

import errno
import importlib.util
import os
import resource
import subprocess
import sys
from contextlib import closing, contextmanager, nullcontext
from unittest import mock

import pytest
from command_line import COMMAND, QUICK, REPOSITORY, kernelproof, python_target

from kernelproof.cli import main
from kernelproof.core.errors import SetupError, require_disk_space
from kernelproof.core.files import write_files
from kernelproof.devices import nvrtc
from kernelproof.devices.errors import DeviceUnavailable
from kernelproof.devices.host.compiler import Compiler
from kernelproof.run.compile_check import compile_variants
from kernelproof.run.settings import BUILTIN
from kernelproof.run.workers.worker import Worker

SMALL = ("--op", "HannWindow", "--check", "agreement", "--jobs", "1", *QUICK)
CACHE_VARIABLES = ("HOME", "XDG_CACHE_HOME", "KERNELPROOF_CACHE", "CUPY_CACHE_DIR")


@contextmanager
def files_of_at_most(nbytes):
    """Stands in for a full disk, here and in the processes that are started meanwhile."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (nbytes, before[1]))
    try:
        # Python would keep the bytecode that it had written only a part of.
        with (
            mock.patch.dict(os.environ, PYTHONDONTWRITEBYTECODE="1"),
            mock.patch("sys.dont_write_bytecode", True),
        ):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.fixture
def homeless(tmp_path):
    """Even root cannot make a folder below a file."""
    (tmp_path / "file").touch()
    return {name: value for name, value in os.environ.items() if name not in CACHE_VARIABLES} | {
        "HOME": str(tmp_path / "file/home")
    }


@pytest.mark.parametrize(
    "command", ["check", "ops", "bench", "mutate", "gate --base kernelproof", "export cases"]
)
def test_missing_packages_are_no_fault_of_the_target(tmp_path, command):
    (tmp_path / "kernelproof-1.dist-info").mkdir()
    (tmp_path / "kernelproof-1.dist-info/METADATA").write_text("Name: kernelproof\nVersion: 1\n")
    done = subprocess.run(
        [sys.executable, "-S", "-m", "kernelproof", *command.split()],  # -S hides every installed package.
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(REPOSITORY / "src")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2, done.stderr
    assert done.stderr.startswith("kernelproof: No module named")
    assert "reinstall kernelproof with its dependencies" in done.stderr


def test_a_full_output_folder_gets_all_files_or_none(tmp_path):
    with pytest.raises(SetupError, match=r"output folder.*free some space"), files_of_at_most(100):
        write_files(tmp_path, {"results.json": "{}", "index.html": "x" * 200})
    assert not list(tmp_path.iterdir())


def test_a_full_temporary_folder_is_no_fault_of_the_target(tmp_path):
    with files_of_at_most(20):
        run = kernelproof(tmp_path, "check", "--target", "exec:cat", *SMALL)
    (message,) = run.expect(2).stderr.splitlines()
    assert "File too large: free some space" in message
    assert not run.out.exists()


def test_a_full_build_cache_is_no_compile_error(tmp_path, monkeypatch):
    monkeypatch.setenv("KERNELPROOF_CACHE", str(tmp_path))
    with pytest.raises(DeviceUnavailable, match="set KERNELPROOF_CACHE and TMPDIR"), files_of_at_most(20):
        Compiler().runtime(nullcontext)
    assert {path.suffix for path in (tmp_path / "builds").iterdir()} <= {".lock"}


def test_an_unusable_cache_does_not_skip_the_compile_check(tmp_path, monkeypatch):
    try:
        nvrtc.nvrtc_version()
    except DeviceUnavailable as error:
        pytest.skip(str(error))
    monkeypatch.setenv("KERNELPROOF_CACHE", f"{os.devnull}/cache")
    with pytest.raises(NotADirectoryError):
        compile_variants(BUILTIN, "HannWindow", False, 0, 1)


def test_a_worker_can_print_on_a_full_disk():
    with files_of_at_most(0), closing(Worker(importlib.import_module, "os")) as worker:
        worker.call("write", 2, b"still heard")
        assert worker.take_log() == "still heard"


def test_a_targets_own_complaint_of_a_full_disk():
    require_disk_space("OSError: [Errno 2] No such file or directory")
    with pytest.raises(SetupError, match="free some space"):
        require_disk_space(f"error: write: {os.strerror(errno.ENOSPC)}")


def test_a_home_that_cannot_be_written_gets_a_remedy(tmp_path, homeless):
    run = kernelproof(tmp_path, "check", "--device", "host", *SMALL, env=homeless)
    (message,) = run.expect(2).stderr.splitlines()
    assert "set KERNELPROOF_CACHE" in message


def test_a_target_that_builds_nothing_needs_no_home(tmp_path, homeless):
    run = kernelproof(tmp_path, "check", "--target", python_target(tmp_path, ""), *SMALL, env=homeless)
    assert run.expect(0).read()["counts"]["passed"]


@pytest.mark.skipif(not importlib.util.find_spec("cupy"), reason="needs CuPy")
def test_cupys_cache_gets_a_remedy(tmp_path, homeless):
    env = homeless | {"KERNELPROOF_CACHE": str(tmp_path / "cache")}
    (message,) = kernelproof(tmp_path, "check", *SMALL, env=env).expect(2).stderr.splitlines()
    assert "set CUPY_CACHE_DIR" in message


@pytest.mark.gpu
def test_the_remedies_give_a_run_on_the_gpu_without_a_home(tmp_path, homeless):
    for variable in ("CUPY_CACHE_DIR", "KERNELPROOF_CACHE"):
        assert f"set {variable}" in kernelproof(tmp_path, "check", *SMALL, env=homeless).expect(2).stderr
        homeless[variable] = str(tmp_path / variable)
    assert kernelproof(tmp_path, "check", *SMALL, env=homeless).expect(0).read()["run"]["device"] == "cuda"


@pytest.mark.parametrize(
    ("how", "cause"),
    [("", "closed early"), (">&-", "standard output is closed")],
)
def test_output_that_goes_nowhere(how, cause):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as unread:
        command = ["sh", "-c", f'exec "$@" {how}', "sh", *COMMAND, "ops"]
        done = subprocess.run(command, stdout=unread, stderr=subprocess.PIPE, text=True)
    (message,) = done.stderr.splitlines()
    assert (done.returncode, cause in message) == (2, True), message


@pytest.mark.parametrize("mistake", [lambda settings: [][0], lambda settings: sys.exit(0)])
def test_a_mistake_of_ours_is_no_verdict(monkeypatch, capsys, mistake):
    monkeypatch.setattr("kernelproof.cli.ops.ops", mistake)
    assert main(["ops"]) == 2
    assert "an internal error, which says nothing of the target" in capsys.readouterr().err
