"""From an empty folder to a fault that is caught."""

import os
import re
import shlex
import subprocess
import sys

import pytest
from command_line import COMMAND, REPOSITORY

from kernelproof.cli import main

FILES = {"leaky_relu.cu", "rules.py", "test_kernels.py", ".github/workflows/kernels.yml"}
NO_GPU = os.environ | {"CUDA_VISIBLE_DEVICES": "", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def test_the_lines_of_the_readme_catch_an_off_by_one(tmp_path):
    (block,) = re.findall(
        r"```sh\n(kernelproof init my_kernels.*?)```", (REPOSITORY / "README.md").read_text(), re.S
    )
    command = f'kernelproof() {{ {shlex.join(COMMAND)} "$@"; }}; '
    runs = [
        subprocess.run(["sh", "-c", command + line], cwd=tmp_path, env=NO_GPU, capture_output=True, text=True)
        for line in block.splitlines()
    ]
    assert [run.returncode for run in runs] == [0, 0, 0, 1], [run.stdout + run.stderr for run in runs]
    assert "PASSED on host" in runs[1].stdout
    source = (tmp_path / "my_kernels" / "leaky_relu.cu").read_text().splitlines()
    (place,) = [f"leaky_relu.cu:{number}" for number, line in enumerate(source, 1) if "i <= n" in line]
    assert place in block
    assert f"{place}: " in runs[3].stdout


def test_its_pytest_file_works_from_any_folder_and_can_fail(tmp_path):
    folder, elsewhere = tmp_path / "my kernels", tmp_path / "elsewhere"
    elsewhere.mkdir()
    assert main(["init", str(folder)]) == 0
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "../my kernels"]
    assert subprocess.run(command, cwd=elsewhere, env=NO_GPU).returncode == 0
    kernel = folder / "leaky_relu.cu"
    kernel.write_text(kernel.read_text().replace("i < n", "i <= n"))
    done = subprocess.run(command, cwd=elsewhere, env=NO_GPU, capture_output=True, text=True)
    assert (done.returncode, "write out of bounds" in done.stdout) == (1, True)
    assert not list(elsewhere.iterdir())


def test_it_leaves_other_files_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert main(["init", str(tmp_path)]) == 0
    assert contents(tmp_path).keys() == FILES | {"notes.txt"}


@pytest.mark.parametrize("name", [*sorted(FILES), ".github"])
@pytest.mark.parametrize("is_link", [False, True])
def test_it_writes_nothing_if_it_would_overwrite(tmp_path, capsys, name, is_link):
    taken = tmp_path / name
    taken.parent.mkdir(parents=True, exist_ok=True)
    taken.symlink_to(tmp_path / "nowhere") if is_link else taken.write_text("mine")
    before = contents(tmp_path), set(tmp_path.rglob("*"))
    assert main(["init", str(tmp_path)]) == 2
    assert str(taken) in capsys.readouterr().err
    assert (contents(tmp_path), set(tmp_path.rglob("*"))) == before


@pytest.mark.gpu
def test_its_kernel_passes_on_a_gpu(tmp_path):
    assert main(["init", str(tmp_path)]) == 0
    command = [*COMMAND, "check", "--target", "cuda:.", "--device", "cuda"]
    assert subprocess.run(command, cwd=tmp_path).returncode == 0
