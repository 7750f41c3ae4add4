import doctest
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from onnx import TensorProto

from kernelproof import kernels
from kernelproof.kernels import InvalidInput, Tensor

PAGES = [Path(__file__).parents[3] / "docs" / name for name in ("library.md", "pytorch.md")]


def fetch(result):
    return result.device.download(result) if isinstance(result, Tensor) else result.get()


def examples():
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    for block in re.findall(r"```pycon\n(.*?)```", text, re.DOTALL):
        needs_gpu = re.search(r"import (cupy|torch)", block)
        yield pytest.param(
            block, marks=[pytest.mark.gpu] * bool(needs_gpu), id=needs_gpu[1] if needs_gpu else "host"
        )


@pytest.mark.parametrize("block", list(examples()))
def test_the_documented_examples(block):
    if "import torch" in block:
        pytest.importorskip("torch")
    test = doctest.DocTestParser().get_doctest(block, {}, "an example", None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test)
    assert attempted
    assert not failed


def test_the_library_needs_no_test_tools():
    script = (
        "import sys; from kernelproof import kernels; kernels.hann_window(4, device='host');"
        "print(*{'pytest', 'hypothesis', 'onnxruntime', 'torch'}.intersection(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []


def test_equal_python_numbers_of_other_types_do_not_share_a_plan(device):
    data = device.upload(np.ones(1, np.float32))
    signs = [np.signbit(fetch(kernels.pad(data, [1, 0], zero))[0]) for zero in (0.0, -0.0, 0)]
    assert signs == [False, True, False]
    dtypes = [fetch(kernels.constant_of_shape([1], one, device=device)).dtype for one in (1, 1.0, True)]
    assert dtypes == [np.int64, np.float32, np.bool_]
    with pytest.raises(InvalidInput, match="pads cannot be float64"):
        kernels.pad(data, [1.0, 0], 0)
    with pytest.raises(InvalidInput, match="opset must be an integer"):
        kernels.pad(data, [1, 0], 0, opset=28.0)


def test_numpy_numbers_with_equal_bits_do_not_share_a_plan(device):
    data = device.upload(np.ones(1, np.float32))
    kernels.pad(data, [np.int64(0), np.int64(0)])
    with pytest.raises(InvalidInput, match="pads cannot be float64"):
        kernels.pad(data, [np.float64(0), np.float64(0)])


def test_python_numbers_take_the_dtype_of_the_data_or_of_out(device):
    data = device.upload(np.zeros(1, np.uint64))
    assert fetch(kernels.pad(data, [1, 0], 2**64 - 1)).tolist() == [2**64 - 1, 0]
    for dtype in (TensorProto.FLOAT16, TensorProto.INT8):
        assert fetch(kernels.constant_of_shape([2], 3, out=device.empty((2,), dtype))).tolist() == [3, 3]
        assert fetch(kernels.one_hot(data, 2, [4, 5], out=device.empty((1, 2), dtype))).tolist() == [[5, 4]]


@pytest.mark.parametrize("opset", [1, 2, 11])
def test_pad_takes_the_same_arguments_at_every_opset(device, opset):
    data = device.upload(np.ones(1, np.float16))
    assert fetch(kernels.pad(data, [1, 2], 7, opset=opset)).tolist() == [7, 1, 7, 7]
    assert fetch(kernels.pad(device.upload(np.array(3.0)), [], opset=opset)).tolist() == 3


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda data: kernels.pad(data, [1, 1], 300), "constant_value must be numbers that uint8 can hold"),
        (lambda data: kernels.pad(data, [1, 1], 1.5), "constant_value must be numbers that uint8 can hold"),
        (lambda data: kernels.pad(data, [[1], [1, 2]]), "pads must be a regular array"),
        (lambda data: kernels.pad(data, [2**70, 1]), "pads must be numbers that fit 64 bits"),
        (lambda data: kernels.pad(data, "11"), "pads must be numbers or an array"),
        (lambda data: kernels.pad(data, [1, 1], mode=3), "mode must have type STRING"),
        (lambda data: kernels.pad(data, [1, 1], opset=None), "opset must be an integer"),
        (
            lambda data: kernels.pad(np.ones(2, np.uint8), [0, 0], out=data),
            "data must be an array on the device",
        ),
        (
            lambda data: kernels.pad(data, [0, 0], out=np.ones(2, np.uint8)),
            "out must be an array on the device",
        ),
        (lambda data: kernels.constant_of_shape([2], data, out=data), "value must be a host value"),
        (lambda data: kernels.hann_window(2, output_datatype="wide", out=data), "output_datatype must be"),
        (lambda data: kernels.hamming_window(2, alpha=0.5, out=data), "no attribute 'alpha'"),
    ],
)
def test_bad_arguments_are_named(device, call, words):
    with pytest.raises(InvalidInput, match=words):
        call(device.upload(np.ones(2, np.uint8)))


def test_another_threads_call_does_not_change_what_this_one_can_capture(device):
    mine, theirs = (device.upload(np.array([length])) for length in (2, 3))
    with device.new_stream():
        out = kernels.constant_of_shape(mine, 5)
        device.write(out.pointer, np.zeros(16, np.uint8))
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(kernels.constant_of_shape, theirs, 5).result().shape == (3,)
        with device.capture() as graph:
            kernels.constant_of_shape(mine, 5, out=out)
        graph.replay()
        assert device.download(out).tolist() == [5, 5]
