// Allocations, copies, and what the device says of itself.
#include <numeric>
#include <vector>

#include "observing.h"

static __global__ void add_one(int* data) { ++data[threadIdx.x]; }

static void describe(const char* name, const void* pointer) {
    cudaPointerAttributes found;
    const cudaError_t error = cudaPointerGetAttributes(&found, pointer);
    printf("%s: error %d, type %d, device %d, on device %d, on host %d\n", name, error, found.type, found.device,
           found.devicePointer == pointer, found.hostPointer == pointer);
}

static void allocations() {
    int *device, *pinned, *managed, *ordered, *mapped;
    std::vector<int> pageable(4096, 1);
    SHOW(cudaMalloc(&device, 0));
    VALUE(device == nullptr);
    SHOW(cudaMalloc(&device, size_t(1) << 50));
    SHOW(cudaMalloc(nullptr, 4));
    SHOW(cudaMalloc(&device, 16));
    VALUE(size_t(device) % 256);
    SHOW(cudaMallocHost(&pinned, 16));
    SHOW(cudaMallocManaged(&managed, 0));
    SHOW(cudaMallocManaged(&managed, 16));
    SHOW(cudaMallocAsync(&ordered, 16, 0));
    describe("device", device + 1);
    describe("pinned", pinned);
    describe("managed", managed);
    describe("pageable", pageable.data());
    SHOW(cudaHostGetDevicePointer(&mapped, pageable.data(), 0));
    SHOW(cudaHostRegister(pageable.data(), 4096, cudaHostRegisterMapped));
    SHOW(cudaHostRegister(pageable.data() + 1, 16, 0));
    SHOW(cudaHostGetDevicePointer(&mapped, pageable.data(), 0));
    *pinned = 10, *managed = 20;
    SHOW(cudaMemsetAsync(ordered, 1, 16));
    for (int* data : {pinned, managed, ordered, mapped}) add_one<<<1, 1>>>(data);
    SHOW(cudaDeviceSynchronize());
    printf("%d %d %x %d\n", *pinned, *managed, fetched(ordered), pageable[0]);
    SHOW(cudaHostUnregister(pageable.data()));
    SHOW(cudaHostUnregister(pageable.data()));
    SHOW(cudaFree(nullptr));
    SHOW(cudaFree(device + 1));
    SHOW(cudaFree(pageable.data()));
    SHOW(cudaFree(pinned));
    SHOW(cudaFreeHost(device));
    SHOW(cudaFreeHost(nullptr));
    SHOW(cudaFree(device));
    SHOW(cudaFree(managed));
    SHOW(cudaFreeAsync(ordered, 0));
}

static void copies() {
    int host[12], back[12] = {}, *a = device_array<int>(12), *b = device_array<int>(12), *rows;
    std::iota(host, host + 12, 0);
    SHOW(cudaMemcpy(a, host, 48, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(b, a + 1, 44, cudaMemcpyDeviceToDevice));
    SHOW(cudaMemcpy(back, b, 48, cudaMemcpyDefault));
    SHOW(cudaMemcpy(back + 11, host + 5, 4, cudaMemcpyHostToHost));
    printf("%d %d %d\n", back[0], back[10], back[11]);
    SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(nullptr, host, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(a, host, 4, cudaMemcpyKind(7)));
    SHOW(cudaMemcpy(b, a, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(b, a, 4, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(back, a, 4, cudaMemcpyHostToHost));
    SHOW(cudaMemset(nullptr, 0, 4));
    SHOW(cudaMemset(nullptr, 0, 0));
    size_t pitch;
    SHOW(cudaMallocPitch(&rows, &pitch, 16, 3));
    VALUE(pitch);
    SHOW(cudaMemcpy2D(rows, pitch, host, 16, 16, 3, cudaMemcpyHostToDevice));
    SHOW(cudaMemset2D(rows + 1, pitch, 0, 4, 3));
    SHOW(cudaMemcpy2D(back, 8, rows, pitch, 8, 3, cudaMemcpyDeviceToHost));
    printf("%d %d %d %d\n", back[2], back[3], back[4], back[5]);
    SHOW(cudaMemcpy2D(back, 4, rows, pitch, 8, 3, cudaMemcpyDeviceToHost));
    SHOW(cudaMemset2D(rows, 4, 0, 8, 3));
}

static void device() {
    int count, number;
    size_t free, total;
    cudaDeviceProp facts;
    SHOW(cudaGetDeviceCount(&count));
    SHOW(cudaSetDevice(count));
    SHOW(cudaGetDeviceProperties(&facts, count));
    SHOW(cudaGetDeviceProperties(&facts, 0));
    printf("%d %d %d %zu\n", facts.warpSize, facts.maxThreadsPerBlock, facts.maxGridSize[1], facts.sharedMemPerBlock);
    SHOW(cudaDeviceGetAttribute(&number, cudaDevAttrMultiProcessorCount, 0));
    VALUE(number == facts.multiProcessorCount);
    SHOW(cudaMemGetInfo(&free, &total));
    VALUE(0 < free && free < total);
    printf("%s, %s\n", cudaGetErrorName(cudaError_t(998)), cudaGetErrorString(cudaErrorIllegalAddress));
    int* before = device_array<int>(1);
    SHOW(cudaDeviceReset());
    describe("after a reset", before);
}

bool memory(const char* part) {
    if (strcmp(part, "memory")) return false;
    allocations();
    copies();
    device();
    return true;
}
