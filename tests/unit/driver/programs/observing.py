"""Printing a call with its outcome, and what most parts begin with."""

import ast
import ctypes
import functools
import inspect
import itertools
import re
import threading
import types
from pathlib import Path

import numpy as np
from cuda.bindings import driver, nvrtc

KERNELS = Path(__file__).with_name("kernels.cu")
EXPRESSIONS = [b"scale<int, 3>", b"scale<float, 2>", b"&outer::inner::value", b"outer::inner::set"]
MIB = 1 << 20
images = None  # The folder of the compiled kernels.

_ENUMS = [each for each in vars(driver).values() if isinstance(each, type) and hasattr(each, "__members__")]
cu = types.SimpleNamespace(
    **vars(driver) | {name: member for enum in _ENUMS for name, member in enum.__members__.items()}
)
_STATUS = (driver.CUresult, nvrtc.nvrtcResult)


def show(outcome, note=""):
    """Prints the argument as it is written, and its value. A handle goes by the caller's name for it."""
    caller = inspect.currentframe().f_back
    parts = outcome if _is_call(outcome) else [outcome]
    _print(caller, note, " ".join(_text(part, caller.f_locals) for part in parts if part is not None))
    return _results(outcome)


def code(outcome, note=""):
    """As `show`, for a call whose results differ from run to run, or from card to card."""
    _print(inspect.currentframe().f_back, note, _text(outcome[0], {}))
    return _results(outcome)


def ok(outcome):
    """The results of a call that is printed only if it fails."""
    if int(outcome[0]):
        _print(inspect.currentframe().f_back, "", _text(outcome[0], {}))
    return _results(outcome)


def native(name, *arguments):
    """For what cuda.bindings cannot say, or says differently from version to version."""
    words = [
        each if each is None or isinstance(each, bytes | ctypes.Array) else _word(each) for each in arguments
    ]
    return (driver.CUresult(getattr(ctypes.CDLL("libcuda.so.1"), name)(*words)),)


def out(handle):
    """The address at which a native call writes one of cuda.bindings' handles."""
    return handle.getPtr()


def start():
    ok(cu.cuInit(0))
    primary = ok(cu.cuDevicePrimaryCtxRetain(0))
    ok(cu.cuCtxSetCurrent(primary))
    return primary


def create_context(flags=0, device=0):
    context = cu.CUcontext()
    (status,) = native("cuCtxCreate_v2", out(context), flags, device)
    return status, None if int(status) else context


def create_stream(flags=0):
    return ok(cu.cuStreamCreate(flags))


def in_a_thread(function):
    thread = threading.Thread(target=function)
    thread.start()
    thread.join()


def compile_kernels():
    program = ok(nvrtc.nvrtcCreateProgram(KERNELS.read_bytes(), b"kernels.cu", 0, [], []))
    for expression in EXPRESSIONS:
        ok(nvrtc.nvrtcAddNameExpression(program, expression))
    ok(nvrtc.nvrtcCompileProgram(program, 1, [b"--gpu-architecture=sm_90"]))
    (images / "kernels.ptx").write_bytes(fetched(program, "PTX"))
    (images / "kernels.cubin").write_bytes(fetched(program, "CUBIN"))
    names = [ok(nvrtc.nvrtcGetLoweredName(program, expression)) for expression in EXPRESSIONS]
    (images / "kernels.names").write_bytes(b" ".join(names))


def fetched(program, what):
    buffer = b" " * ok(getattr(nvrtc, f"nvrtcGet{what}Size")(program))
    if buffer:
        ok(getattr(nvrtc, f"nvrtcGet{what}")(program, buffer))
    return buffer


def image_file(kind):
    return images / f"kernels.{kind}"


def load(kind="cubin"):
    return ok(cu.cuModuleLoadData(image_file(kind).read_bytes()))


_module = functools.cache(load)


def kernel(name, module=None):
    return ok(cu.cuModuleGetFunction(module or _module(), name.encode()))


class Arguments:
    """Gives the address of a kernel's list of arguments. A plain int is a pointer."""

    def __init__(self, *values):
        self.values = [each if hasattr(each, "_b_base_") else ctypes.c_uint64(int(each)) for each in values]
        self.addresses = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, self.values))

    def __int__(self):
        return ctypes.addressof(self.addresses)


def launch(function, *values, grid=(1, 1, 1), block=(1, 1, 1), shared=0, stream=0):
    arguments = Arguments(*values)
    return cu.cuLaunchKernel(function, *grid, *block, shared, stream, int(arguments), 0)


def add(pointer, value, count=4, stream=0):
    arguments = pointer, ctypes.c_int(count), ctypes.c_int(value)
    return launch(kernel("add"), *arguments, block=(count, 1, 1), stream=stream)


def allocate(size):
    return int(ok(cu.cuMemAlloc(size)))


def on_device(values, dtype=np.int32):
    array = np.array(values, dtype)
    pointer = allocate(array.nbytes)
    ok(cu.cuMemcpyHtoD(pointer, array.ctypes.data, array.nbytes))
    ok(cu.cuCtxSynchronize())
    return pointer


def read(pointer, count=4, dtype=np.int32):
    array = np.zeros(count, dtype)
    ok(cu.cuCtxSynchronize())
    ok(cu.cuMemcpyDtoH(array.ctypes.data, int(pointer), array.nbytes))
    return array.tolist()


def on_host(address, count=4):
    return (ctypes.c_int * count).from_address(int(address))


def edges_of(graph):
    """As pairs of the nodes' numbers."""
    nodes = [int(node) for node in ok(cu.cuGraphGetNodes(graph, ok(cu.cuGraphGetNodes(graph, 0))[1]))[0]]
    sources, targets, count = (ctypes.c_uint64 * 16)(), (ctypes.c_uint64 * 16)(), ctypes.c_size_t(16)
    ok(native("cuGraphGetEdges", graph, sources, targets, count))
    return sorted([nodes.index(sources[each]), nodes.index(targets[each])] for each in range(count.value))


def filled(structure, **fields):
    """A field of a field is written with two underscores."""
    for name, value in fields.items():
        *path, last = name.split("__")
        setattr(functools.reduce(getattr, path, structure), last, value)
    return structure


def _word(value):
    return ctypes.byref(value) if hasattr(value, "_b_base_") else ctypes.c_void_p(int(value))


def _is_call(outcome):
    return isinstance(outcome, tuple) and isinstance(outcome[0], _STATUS)


def _results(outcome):
    if not _is_call(outcome):
        return outcome
    return outcome[1] if len(outcome) == 2 else outcome[1:]


def _print(caller, note, text):
    position = next(itertools.islice(caller.f_code.co_positions(), caller.f_lasti // 2, None))
    call = _calls(caller.f_code.co_filename)[position]
    written = re.sub(r"(?<![\w.])(cu|nvrtc|ctypes)\.", "", ast.unparse(call.args[0]))
    remark = "" if note == "" else f" [{getattr(note, 'name', note)}]"
    print(f"{written}{remark}: {text}")


@functools.cache
def _calls(path):
    calls = (node for node in ast.walk(ast.parse(Path(path).read_text())) if isinstance(node, ast.Call))
    return {(call.lineno, call.end_lineno, call.col_offset, call.end_col_offset): call for call in calls}


def _text(value, names):
    if hasattr(type(value), "__members__"):
        return value.name.removeprefix("CUDA_ERROR_").removeprefix("CUDA_")
    if isinstance(value, list | tuple | ctypes.Array):
        return f"[{' '.join(_text(each, names) for each in value)}]"
    if isinstance(value, bytes):
        return repr(value.decode())
    if not isinstance(value, int) and not _is_address(value):
        return str(value)
    known = (name for name, each in names.items() if _is_address(each) and int(each) == int(value) != 0)
    return next(known, str(value) if not _is_address(value) else "another" if int(value) else "null")


def _is_address(value):
    return (
        value >= 1 << 32 if isinstance(value, int) else hasattr(value, "getPtr") and hasattr(value, "__int__")
    )
