import os
import subprocess
import sys
from pathlib import Path

import pytest
from repro.scripts import Project


@pytest.fixture(scope="session")
def launcher():
    command = [sys.executable, "-P", Path(__file__).with_name("launcher.py")]
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "1", "OPENBLAS_NUM_THREADS": "1"}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=env
    ) as process:
        yield process


@pytest.fixture
def project(tmp_path, monkeypatch, launcher):
    folder = tmp_path / "the user's project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return Project(folder, launcher)
