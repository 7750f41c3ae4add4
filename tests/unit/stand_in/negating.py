"""Neg for float32, on cuda.bindings and NVRTC: a function, a backend and a command.

It starts CUDA at its first case, and ignores CUDA's errors. FAULTS in the environment plants faults.
"""

import ast
import ctypes
import os
import sys
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from cuda.bindings import driver, nvrtc

OPERATORS = ["Neg"]
FAULTS = ast.literal_eval(os.environ.get("FAULTS", "{}"))
"""By the number of elements."""
KINDS = {"overrun": 1, "race": 2, "ptx": 3, "division": 4}


@cache
def kernel():
    driver.cuInit(0)
    driver.cuCtxSetCurrent(driver.cuDevicePrimaryCtxRetain(driver.cuDeviceGet(0)[1])[1])
    source = Path(__file__).with_name("negate.cu").read_bytes()
    program = nvrtc.nvrtcCreateProgram(source, b"negate.cu", 0, [], [])[1]
    nvrtc.nvrtcCompileProgram(program, 1, [b"--gpu-architecture=compute_90"])
    image = b" " * nvrtc.nvrtcGetPTXSize(program)[1]
    nvrtc.nvrtcGetPTX(program, image)
    return driver.cuModuleGetFunction(driver.cuModuleLoadData(image)[1], b"negate")[1]


def negated(x):
    if x.dtype != np.float32:
        raise NotImplementedError("only float32")
    x, y = np.ascontiguousarray(x).reshape(x.shape), np.empty(x.shape, x.dtype)
    if not x.size:
        return y
    function, fault = kernel(), FAULTS.get(x.size)
    if fault == "cublas":
        cublas, handle = ctypes.CDLL("libcublas.so.12"), ctypes.c_void_p()
        cublas.cublasCreate_v2(ctypes.byref(handle))
        cublas.cublasSscal_v2(handle, 0, None, None, 1)
        return y
    source, result = (int(driver.cuMemAlloc(x.nbytes)[1]) for _ in range(2))
    driver.cuMemcpyHtoD(source, x.ctypes.data, x.nbytes)
    values = x.ctypes.data if fault == "host pointer" else source, result, x.size, KINDS.get(fault, 0)
    types = ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int, ctypes.c_int
    driver.cuLaunchKernel(function, x.size // 64 + 1, 1, 1, 64, 1, 1, 0, 0, (values, types), 0)
    driver.cuMemcpyDtoH(y.ctypes.data, result, y.nbytes)
    driver.cuMemFree(source)
    driver.cuMemFree(result)
    return y


def run(model, inputs):
    return [negated(*inputs.values())]


def supports_device(device):
    return device in os.environ.get("DEVICES", "CPU CUDA").split()


def prepare(model, device):
    if model.graph.node[0].op_type != "Neg":
        raise NotImplementedError("only Neg")
    on_cuda = device == "CUDA" and "NO_KERNELS" not in os.environ
    return SimpleNamespace(run=lambda inputs: [negated(*inputs) if on_cuda else np.asarray(-inputs[0])])


if __name__ == "__main__":
    from onnx import load_tensor, numpy_helper, save_tensor

    for line in sys.stdin:
        data = Path(line.strip(), "test_data_set_0")
        try:
            output = negated(numpy_helper.to_array(load_tensor(data / "input_0.pb")))
        except NotImplementedError as error:
            print("unsupported", error, flush=True)
        else:
            save_tensor(numpy_helper.from_array(output), data / "output_0.pb")
            print("ok", flush=True)
