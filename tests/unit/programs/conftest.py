from pathlib import Path

import pytest
from command_line import kernelproof


@pytest.fixture(scope="session")
def sources():
    return Path(__file__).parent / "sources"


@pytest.fixture(scope="session")
def program(tmp_path_factory, sources):
    """Its argument names the part to run."""
    path = tmp_path_factory.mktemp("program") / "parts"
    names = sorted(file.name for file in sources.glob("*.cu"))
    kernelproof(sources, "cxx", "main.cpp", *names, "-o", path).expect(0)
    return path
