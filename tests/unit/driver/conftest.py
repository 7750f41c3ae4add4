import sys
from pathlib import Path

import pytest
from command_line import Run

from kernelproof.cli import main


@pytest.fixture(scope="session")
def programs():
    return Path(__file__).parent / "programs"


@pytest.fixture(scope="session")
def bindings():
    pytest.importorskip("cuda.bindings", reason="needs cuda.bindings and NVRTC: install kernelproof[cuda12]")


@pytest.fixture
def run(capfd):
    """`kernelproof run`, without the time that it takes to start."""

    def outcome(*command, options=()):
        status = main(["run", *options, "--", *map(str, command)])
        return Run(status, *capfd.readouterr(), None)

    return outcome


@pytest.fixture(scope="session")
def images(bindings, programs, tmp_path_factory):
    """Like a program's compile cache, which an earlier run has filled."""
    folder = tmp_path_factory.mktemp("images")
    assert main(["run", "--", sys.executable, str(programs / "act.py"), str(folder), "compile_kernels"]) == 0
    return folder


@pytest.fixture
def act(run, programs, images):
    return lambda function, *options: run(
        sys.executable, programs / "act.py", images, function, options=options
    )
