from pathlib import Path

import pytest

from kernelproof.devices.host.compiler import Compiler


@pytest.fixture(scope="session")
def small_plugin(tmp_path_factory):
    """The library of small_plugin.cpp."""
    source, path = (
        Path(__file__).with_name("small_plugin.cpp"),
        tmp_path_factory.mktemp("plugin") / "small.so",
    )
    built = Compiler().run("-std=c++17", "-shared", "-fPIC", str(source), "-o", str(path))
    assert built.returncode == 0, built.stderr
    return path


@pytest.fixture
def behaving(monkeypatch):
    return lambda way: monkeypatch.setenv("SMALL_PLUGIN", way)
