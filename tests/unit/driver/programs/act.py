"""Does one thing, mostly a wrong one, and ignores CUDA's errors.

python act.py FOLDER_OF_IMAGES FUNCTION
"""

import ctypes
import multiprocessing
import os
import signal
import sys
import tempfile
from pathlib import Path

import observing
from cuda.bindings import nvrtc
from cuda.pathfinder import find_nvidia_header_directory
from mappings import PAGE, allow, create, mapped, reserve
from observing import (  # noqa: F401
    Arguments,
    add,
    allocate,
    code,
    compile_kernels,
    create_context,
    create_stream,
    cu,
    fetched,
    filled,
    in_a_thread,
    kernel,
    launch,
    load,
    native,
    ok,
    on_device,
    out,
    read,
    show,
    start,
)


def right():
    start()
    values = on_device([1, 2, 3, 4])
    add(values, 10)
    launch(kernel("reverse"), values, ctypes.c_int(0), block=(4, 1, 1), shared=16)
    print(read(values))


def overrun():
    start()
    add(on_device([1, 2, 3, 4]), 1, count=5)


def underrun():
    start()
    add(on_device([1, 2, 3, 4]) - 4, 1)


def pinned_overrun():
    start()
    add(ok(cu.cuMemAllocHost(16)), 1, count=5)


def stream_ordered_overrun():
    start()
    add(ok(cu.cuMemAllocAsync(16, 0)), 1, count=5)


def variable_overrun():
    start()
    add(ok(cu.cuModuleGetGlobal(load(), b"zeroes"))[0], 1, count=5)


def unloaded_variable():
    start()
    module = load()
    variable, adding = ok(cu.cuModuleGetGlobal(module, b"zeroes"))[0], kernel("add")
    ok(cu.cuModuleUnload(module))
    launch(adding, variable, ctypes.c_int(1), ctypes.c_int(1))


def reloading():
    start()
    result, seen = on_device([0]), set()
    for turn in range(20):
        module = load()
        launch(kernel("count_up", module), result)
        seen.add(("value", *read(result, 1)))
        if turn > 9:
            seen.add(("descriptors", len(list(Path("/proc/self/fd").iterdir()))))
        ok(cu.cuModuleUnload(module))
    print(len(seen))


def constant_written():
    start()
    add(ok(cu.cuModuleGetGlobal(load(), b"table"))[0], 1, count=1)


def _like_nvrtc():
    """The header on disk is gone before the first launch."""
    start()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "searched.h").write_text("#define SEARCHED 2")
        Path(folder, "absolute.h").write_text("#define ABSOLUTE 3")
        source = f'#include "{folder}/absolute.h"\n' + Path(__file__).with_name("like_nvrtc.cu").read_text()
        program = ok(
            nvrtc.nvrtcCreateProgram(source.encode(), b"k.cu", 1, [b"#define GIVEN 1"], [b"../given.h"])
        )
        options = [b"-arch=sm_90a", b"-std=c++14", f"-I{folder}".encode(), b"-UAGAIN", b"-DAGAIN=4"]
        ok(nvrtc.nvrtcCompileProgram(program, len(options), options))
    return ok(cu.cuModuleLoadData(fetched(program, "PTX")))


def preprocessing():
    module, results = _like_nvrtc(), on_device([0] * 7)
    launch(kernel("conditions", module), results)
    print(read(results, 7))
    launch(kernel("through_libm", module), on_device([0]))


def heap():
    start()
    values = (ctypes.c_int * 1024)()
    add(ctypes.addressof(values), 1)


def stack():
    start()
    add(ctypes.c_uint64.in_dll(ctypes.CDLL(None), "__libc_stack_end").value & -16, 0)


def unregistered():
    start()
    values = (ctypes.c_int * 1024)()
    ok(cu.cuMemHostRegister(ctypes.addressof(values), 4096, 0))
    ok(cu.cuMemHostUnregister(ctypes.addressof(values)))
    add(ctypes.addressof(values), 1)


def freed():
    start()
    values = allocate(16)
    cu.cuMemFree(values)
    allocate(16)
    add(values, 1)


def freed_in_a_stream():
    start()
    values = ok(cu.cuMemAllocAsync(16, 0))
    cu.cuMemFreeAsync(values, 0)
    add(values, 1)


def freed_with_its_context():
    start()
    context = ok(create_context())
    values = allocate(16)
    cu.cuCtxDestroy(context)
    add(values, 1)


def only_reserved():
    start()
    add(reserve(PAGE), 1)


def past_a_mapping():
    start()
    add(mapped() + PAGE - 12, 1)


def unmapped():
    start()
    values = mapped()
    ok(cu.cuMemUnmap(values, PAGE))
    add(values, 1)


def no_access():
    start()
    values = reserve(PAGE)
    ok(cu.cuMemMap(values, PAGE, 0, create(), 0))
    add(values, 1)


def read_only():
    start()
    values = mapped()
    ok(allow(values, PAGE, "READ"))
    add(values, 1)


def _replay_after_a_free(submit):
    start()
    stream, values = create_stream(), allocate(16)
    cu.cuStreamBeginCapture(stream, cu.CU_STREAM_CAPTURE_MODE_GLOBAL)
    submit(values, stream)
    executable = ok(cu.cuGraphInstantiate(ok(cu.cuStreamEndCapture(stream)), 0))
    ok(cu.cuGraphLaunch(executable, stream))
    cu.cuMemFree(values)
    cu.cuGraphLaunch(executable, stream)


def replayed_kernel():
    _replay_after_a_free(lambda values, stream: add(values, 1, stream=stream))


def replayed_copy():
    _replay_after_a_free(lambda values, stream: cu.cuMemcpyDtoDAsync(values, values + 8, 8, stream))


def dereference():
    start()
    ctypes.string_at(allocate(16), 4)


def race():
    start()
    launch(kernel("count_up"), allocate(4), block=(2, 1, 1))


def overflow():
    start()
    add(on_device([1, 2, 3, 4]), 2**31 - 1)


def overrun_then_status_7():
    overrun()
    sys.exit(7)


def overrun_then_no_cleanup():
    overrun()
    os._exit(0)


def overrun_then_killed():
    overrun()
    signal.raise_signal(signal.SIGKILL)


def overrun_then_reset():
    overrun()
    cu.cuDevicePrimaryCtxReset(0)


def overrun_in_a_thread():
    in_a_thread(overrun)


def overrun_in_a_child():
    child = multiprocessing.get_context("fork").Process(target=overrun)
    child.start()
    child.join()


def right_then_status_7():
    right()
    sys.exit(7)


def right_then_terminated():
    right()
    signal.raise_signal(signal.SIGTERM)


def right_then_a_crash_of_its_own():
    right()
    ctypes.string_at(8, 1)


def new_memory():
    start()
    stream, used = create_stream(), on_device([0] * 4)
    cu.cuMemFree(used)
    cu.cuMemFreeAsync(ok(cu.cuMemAllocAsync(16, stream)), stream)
    kinds = {
        "plain": allocate(16),
        "pitched": ok(cu.cuMemAllocPitch(16, 2, 4))[0],
        "pinned": ok(cu.cuMemAllocHost(16)),
        "managed": ok(cu.cuMemAllocManaged(16, 1)),
        "stream-ordered": ok(cu.cuMemAllocAsync(16, stream)),
        "virtual": mapped() + PAGE - 16,
        "a graph's": allocate(16),
    }
    cu.cuStreamBeginCapture(stream, cu.CU_STREAM_CAPTURE_MODE_GLOBAL)
    scratch = ok(cu.cuMemAllocAsync(16, stream))
    cu.cuMemcpyDtoDAsync(kinds["a graph's"], scratch, 16, stream)
    cu.cuMemsetD32Async(scratch, 0, 4, stream)
    cu.cuMemFreeAsync(scratch, stream)
    executable = ok(cu.cuGraphInstantiate(ok(cu.cuStreamEndCapture(stream)), 0))
    for _ in range(2):
        ok(cu.cuGraphLaunch(executable, stream))
    for kind, pointer in kinds.items():
        print(f"{kind}: {read(pointer)}")


def refused_calls():
    start()
    values = allocate(16)
    code(cu.cuMemsetD8(values, 0, 17))
    cu.cuMemFree(values)
    code(cu.cuMemFree(values))
    right()


def broken_capture():
    start()
    stream, values = create_stream(), on_device([1, 2, 3, 4])
    cu.cuStreamBeginCapture(stream, cu.CU_STREAM_CAPTURE_MODE_GLOBAL)
    add(values, 10, stream=stream)
    code(cu.cuStreamSynchronize(stream))
    code(cu.cuStreamEndCapture(stream))
    code(cu.cuGraphLaunch(0, stream))
    show(read(values))


def node_of_a_librarys_kernel():
    start()
    library = ok(cu.cuLibraryLoadFromFile(bytes(observing.image_file("cubin")), [], [], 0, [], [], 0))
    graph, count = ok(cu.cuGraphCreate(0)), on_device([0])
    arguments, count_up = Arguments(count), ok(cu.cuLibraryGetKernel(library, b"count_up"))
    sizes = {f"{what}Dim{axis}": 1 for what in ("grid", "block") for axis in "XYZ"}
    node = filled(cu.CUDA_KERNEL_NODE_PARAMS(), kern=count_up, kernelParams=int(arguments), **sizes)
    ok(cu.cuGraphAddKernelNode(graph, [], 0, node))
    ok(cu.cuGraphLaunch(ok(cu.cuGraphInstantiate(graph, 0)), 0))
    print(read(count, 1))


def user_object():
    start()
    destroy = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda data: print("destroyed", data))
    graph, thing = ok(cu.cuGraphCreate(0)), cu.CUuserObject()
    ok(native("cuUserObjectCreate", out(thing), 7, ctypes.cast(destroy, ctypes.c_void_p).value, 2, 1))
    ok(cu.cuGraphRetainUserObject(graph, thing, 1, cu.CU_GRAPH_USER_OBJECT_MOVE))
    code(cu.cuUserObjectRelease(thing, 2))
    ok(cu.cuUserObjectRelease(thing, 1))
    clone = ok(cu.cuGraphClone(graph))
    ok(cu.cuGraphReleaseUserObject(graph, thing, 1))
    executable = ok(cu.cuGraphInstantiate(clone, 0))
    code(cu.cuGraphDestroy(clone))
    code(cu.cuGraphExecDestroy(executable))


def unsupported_calls():
    def call():
        start()
        for _ in range(2):
            code(native("cuTexObjectCreate", None, None, None, None))

    child = multiprocessing.get_context("fork").Process(target=call)
    child.start()
    child.join()
    call()
    right()


def cublas():
    start()
    library, handle = ctypes.CDLL("libcublas.so.12"), ctypes.c_void_p()
    print(library.cublasCreate_v2(ctypes.byref(handle)), library.cublasSgemm_v2(handle))


def unrunnable():
    start()
    source = Path(__file__).with_name("unrunnable.cu").read_bytes()
    program = ok(nvrtc.nvrtcCreateProgram(source, b"unrunnable.cu", 0, [], []))
    folders = (find_nvidia_header_directory(package) for package in ("cudart", "nvcc", "cccl"))
    options = [b"-arch=compute_90", *(f"-I{folder}".encode() for folder in folders if folder)]
    ok(nvrtc.nvrtcCompileProgram(program, len(options), options))
    module, results = ok(cu.cuModuleLoadData(fetched(program, "PTX"))), on_device([0] * 256)
    for name in ("lane", "tensor_cores", "plain"):
        print(name, launch(kernel(name, module), results, block=(32, 1, 1))[0].name, read(results, 1))


def load_only():
    start()
    code(cu.cuModuleLoadData(observing.image_file("cubin").read_bytes()))


observing.images = Path(sys.argv[1])
globals()[sys.argv[2]]()
