import ctypes
import tempfile
from pathlib import Path

from cuda.bindings import nvrtc
from observing import code, cu, fetched, kernel, launch, ok, on_device, read, show, start

RIGHT = b'extern "C" __global__ void k() {}'
CONFIGURED = b"""
#include "given.h"
#include <nested/given.h>
#include "found.h"
extern "C" __global__ void constants(int* out) {
  out[0] = GIVEN, out[1] = NESTED, out[2] = FOUND, out[3] = SHORT + LONG + APART + FLAG;
  out[4] = __CUDA_ARCH__;
#ifdef __CUDACC_RTC__
  out[5] = 1;
#endif
#ifdef REMOVED
  out[6] = 1;
#endif
  out[7] = FIRST;
}
"""


def _program(source, headers=None):
    headers = headers or {}
    return ok(nvrtc.nvrtcCreateProgram(source, b"k.cu", len(headers), list(headers.values()), list(headers)))


def _compile(program, *options):
    return nvrtc.nvrtcCompileProgram(program, len(options), list(options))


def facts():
    show(ok(nvrtc.nvrtcVersion())[0] >= 12)
    show(90 in ok(nvrtc.nvrtcGetSupportedArchs()))
    show(nvrtc.nvrtcGetErrorString(nvrtc.nvrtcResult.NVRTC_ERROR_COMPILATION))


def errors():
    wrong = _program(b"__global__ void k() {\n  missing = 1;\n}")
    show(_compile(wrong))
    show(fetched(wrong, "ProgramLog").splitlines()[0])
    show(_compile(_program(b'#include "absent.h"')))
    show(_compile(_program(b"void host() {} __global__ void k() { host(); }")))
    show(_compile(_program(RIGHT), b"--no-such-option"))
    show(_compile(_program(RIGHT), b"--gpu-architecture=sm_1"))
    show(nvrtc.nvrtcCompileProgram(0, 0, []))


def outputs():
    program = _program(RIGHT)
    show(nvrtc.nvrtcAddNameExpression(program, b"k"))
    show(nvrtc.nvrtcGetLoweredName(program, b"k"))
    show(_compile(program, b"--gpu-architecture=compute_90"))
    show(nvrtc.nvrtcGetLoweredName(program, b"k"))
    show(nvrtc.nvrtcGetLoweredName(program, b"other"))
    show(nvrtc.nvrtcAddNameExpression(program, b"late"))
    show(b".entry k(" in fetched(program, "PTX"))
    show(len(fetched(program, "CUBIN")))
    show(fetched(program, "ProgramLog"))
    show(nvrtc.nvrtcDestroyProgram(program))


def headers_and_options():
    start()
    headers = {b"given.h": b"#define GIVEN 1", b"nested/given.h": b"#define NESTED 2"}
    program = _program(CONFIGURED, headers | {b"first.h": b"#define FIRST 8"})
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "found.h").write_text("#define FOUND 3")
        definitions = b"-DSHORT=1000", b"--define-macro=LONG=200", b"-D APART=30", b"-DFLAG"
        others = b"-DREMOVED", b"-UREMOVED", b"--pre-include=first.h", b"-std=c++17", b"-arch=compute_90"
        show(_compile(program, b"-I" + folder.encode(), *definitions, *others))
    image = fetched(program, "PTX")
    ok(nvrtc.nvrtcDestroyProgram(program))
    values = on_device([0] * 8)
    show(launch(kernel("constants", code(cu.cuModuleLoadData(image))), values))
    show(read(values, 8))


def linking():
    start()
    program = _program(RIGHT)
    ok(_compile(program, b"-arch=compute_90"))
    image = fetched(program, "PTX")
    state = code(cu.cuLinkCreate(0, [], []))
    if state is not None:
        show(cu.cuLinkAddData(state, cu.CU_JIT_INPUT_PTX, image, len(image), b"k.ptx", 0, [], []))
        linked, size = code(cu.cuLinkComplete(state))
        show(launch(kernel("k", code(cu.cuModuleLoadData(ctypes.string_at(linked, size))))))
        show(cu.cuLinkDestroy(state))
