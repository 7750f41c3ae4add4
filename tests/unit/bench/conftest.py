import pytest

from kernelproof import kernels


@pytest.fixture
def host():
    return kernels.open_device("host")
