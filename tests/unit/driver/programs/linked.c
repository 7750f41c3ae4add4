/* Linked to the driver and to NVRTC. It doubles four numbers, with as many threads as its argument says. */
#include <cuda.h>
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>

static const char source[] = "extern \"C\" __global__ void twice(int* values) { values[threadIdx.x] *= 2; }";

int main(int count, char** words) {
    static char ptx[1 << 16];
    int values[] = {1, 2, 3, 4};
    nvrtcProgram program;
    CUcontext context;
    CUmodule module;
    CUfunction twice;
    CUdeviceptr on_device;
    void* arguments[] = {&on_device};
    if (count != 2 || nvrtcCreateProgram(&program, source, "twice.cu", 0, NULL, NULL) ||
        nvrtcCompileProgram(program, 0, NULL) || nvrtcGetPTX(program, ptx))
        return 10;
    if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
        cuModuleLoadData(&module, ptx) || cuModuleGetFunction(&twice, module, "twice") ||
        cuMemAlloc(&on_device, sizeof values) || cuMemcpyHtoD(on_device, values, sizeof values))
        return 11;
    cuLaunchKernel(twice, 1, 1, 1, atoi(words[1]), 1, 1, 0, NULL, arguments, NULL);
    cuMemcpyDtoH(values, on_device, sizeof values);
    printf("%d %d %d %d\n", values[0], values[1], values[2], values[3]);
    return 0;
}
