import os
from pathlib import Path

import pytest

from kernelproof.kernels import DeviceUnavailable, open_device

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Some tests import onnxruntime outside a worker.


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        try:
            open_device("cuda")
        except DeviceUnavailable as error:
            pytest.skip(f"needs a GPU: {error}")


@pytest.fixture(params=["host", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    return open_device(request.param)


@pytest.fixture(scope="session")
def upstream_dir():
    folder = os.environ.get("KERNELPROOF_UPSTREAM")
    if not folder:
        pytest.skip("set KERNELPROOF_UPSTREAM to a checkout of the onnx-runtime-ep-cuda crate")
    return Path(folder).resolve()
