// Launches in every everyday form.
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "launching.cuh"
#include "observing.h"

namespace {

DEFINE_SETTER(int)

struct Pair {
    int a, b;
};

struct Buffer {
    int* pointer = device_array<int>(1);
    Buffer() = default;
    Buffer(const Buffer&) = delete;
    operator int*() const { return ++conversions, pointer; }
    static inline int conversions = 0;
};

struct Scale {
    __host__ __device__ Scale(int* out, int factor) : out{out}, factor{factor} {}
    __device__ void operator()(int index) const { out[index] = index * factor; }
    int *out, factor;
};

struct Shape {
    __device__ virtual int sides() const = 0;
};
struct Square : Shape {
    __device__ int sides() const override { return 4; }
};

namespace outer::inner {
template <class T, int N = 3> __global__ void times(T* out, T value) { *out = value * N; }
}  // namespace outer::inner

__global__ void overloaded(int* out, int) { *out = 1; }
__global__ void overloaded(int* out, float) { *out = 2; }
__global__ void defaulted(int* out, int value = 41, const int* more = nullptr);
__global__ void defaulted(int* out, int value, const int* more) { *out = value + (more ? *more : 1); }
__global__ void add_pair(int* __restrict__ out, const Pair pair) { *out = pair.a + pair.b; }
__global__ void bump(Pair& pair) { pair.a += pair.b; }
__global__ void own_copy(int* out, int value) { atomicAdd(out, ++value); }
template <class... T> __global__ void add_all(int* out, T... values) { *out = (values + ...); }
template <class T> __global__ void width(int* out) { *out = sizeof(T); }
template <> __global__ void width<void>(int* out) { *out = -1; }
__global__ void say() { printf("%s says %s %d\n", __func__, "k<<<1, 1>>>()", "abc"[threadIdx.x + 1]); }

__global__ void __launch_bounds__(64, 2) reverse(int* data) {
    __shared__ int first[32];
    extern __shared__ int second[];
    first[threadIdx.x] = second[threadIdx.x] = data[threadIdx.x];
    __syncthreads();
    data[threadIdx.x] = first[31 - threadIdx.x] + __shfl_xor_sync(~0u, second[0], 1);
}

__device__ int counter, table[4] = {5, 6, 7, 8};
__constant__ float weights[2];
__managed__ int seen = 3;
__device__ int twice(int value) { return 2 * value; }
__device__ int (*chosen)(int) = twice;

__device__ int next_ticket() {
    static int ticket = 100;
    static const int steps[] = {1, 2};
    return ticket += steps[threadIdx.x % 2];
}

__global__ void use_variables(int* out, int (*function)(int)) {
    counter += table[threadIdx.x + 1];
    seen += function(int(weights[1]));
    *out = next_ticket();
}

__global__ void use_heap(int* out) {
    int* numbers = static_cast<int*>(malloc(2 * sizeof(int)));
    Shape* shape = new Square;
    numbers[1] = shape->sides();
    *out = numbers[1];
    delete static_cast<Square*>(shape);
    free(numbers);
}

int launch_and_fetch(int* out) {
    set_int<<<1, 1>>>(out, 20);
    return fetched(out);
}

}  // namespace

extern "C" __global__ void plain(int* out, long long wide, double real) { *out = wide + real; }

#define RESULT(...) __VA_ARGS__; printf("%s: %d\n", #__VA_ARGS__, fetched(out))

static void forms(int* out) {
    RESULT(outer::inner::times<<<1, 1>>>(out, 5));
    RESULT(outer::inner::times<int, (8 >> 1)><<<dim3(1, 1), {1, 1, 1}, 16 >> 2, 0>>>(out, 5));
    RESULT(width<std::pair<int, std::pair<int, int>>><<<1, 1>>>(out));
    RESULT(::width<void> << <1, 1 >> > (out));
    RESULT(overloaded<<<1, 1, 0, NULL>>>(out, 1));
    RESULT(if (out) overloaded<<<1, 1>>>(out, 1.f); else overloaded<<<1, 1>>>(out, 1));
    RESULT(defaulted<<<1, 1>>>(out));
    RESULT(defaulted<<<1, 1>>>(out, 1, NULL));
    RESULT(defaulted<<<1, 1>>>(out, 2, 0));
    RESULT(plain<<<1, 1>>>(out, 'a', 2));
    RESULT(add_pair<<<1, 1>>>(out, {3, 4}));
    RESULT(add_all<<<1, 1>>>(out, 1, 2.5, 3L));
    RESULT(LAUNCH(set_int, out, 0));
    RESULT(own_copy<<<2, 3>>>(out, 1));
    RESULT(set_int<<<1, 1>>>(out, launch_and_fetch(out) + 1));
    RESULT(use_heap<<<1, 1>>>(out));

    void (*pointer)(int*, int) = set_int;
    std::vector<decltype(pointer)> kernels = {set_int, own_copy};
    RESULT(pointer<<<1, 1>>>(out, 8));
    RESULT(if (pointer) (*pointer)<<<1, 1>>>(out, 9));
    RESULT(kernels.at(1)<<<1, 1>>>(out, 9));
    RESULT(out ? kernels[0]<<<1, 1>>>(out, 3) : kernels[1]<<<1, 1>>>(out, 4));

    int evaluations = 0;
    const Buffer buffer;
    /* set_int<<<1, 1>>>(out, 0); */ set_int
        <<<2,  // Blocks.
           2>>>(buffer, ++evaluations);
    VALUE(fetched(buffer.pointer) + 10 * evaluations + 100 * Buffer::conversions);
    puts(R"(__global__ void k() {} k<<<1, 1>>>();)");
    say<<<1, 1>>>();
    cudaDeviceSynchronize();
}

static void closures(int* out) {
    parallel(32, Scale(out, 3));
    VALUE(fetched(out + 31));
    const int offset = 7;
    parallel(32, [=] __device__(int index) { out[index] += offset; });
    VALUE(fetched(out + 31));
    RESULT(reverse<<<1, 32, 32 * sizeof(int)>>>(out));
    Pair* pair;
    cudaMallocManaged(&pair, sizeof *pair);
    *pair = {1, 2};
    bump<<<1, 1>>>(*pair);
    cudaDeviceSynchronize();
    VALUE(pair->a);
}

static void variables(int* out) {
    const float values[] = {1, 2};
    int (*function)(int), count;
    SHOW(cudaMemcpyToSymbol(weights, values, sizeof values));
    SHOW(cudaMemcpyFromSymbol(&function, chosen, sizeof function));
    RESULT(use_variables<<<1, 1>>>(out, function));
    RESULT(use_variables<<<1, 1>>>(out, function));
    SHOW(cudaMemcpyFromSymbol(&count, counter, sizeof count));
    VALUE(count);
    VALUE(seen);
    void* address;
    size_t bytes;
    SHOW(cudaGetSymbolAddress(&address, table));
    SHOW(cudaGetSymbolSize(&bytes, table));
    VALUE(bytes);
    RESULT(defaulted<<<1, 1>>>(out, 0, static_cast<int*>(address) + 3));
    SHOW(cudaMemcpyToSymbol(count, &count, sizeof count));
    SHOW(cudaMemcpyToSymbol(counter, &count, sizeof count, 0, cudaMemcpyDeviceToHost));
}

#define REFUSED(...) __VA_ARGS__; show(#__VA_ARGS__, cudaGetLastError())

static void configurations(int* out) {
    REFUSED(set_int<<<0, 1>>>(out, 1));
    REFUSED(set_int<<<1, 0>>>(out, 1));
    REFUSED(set_int<<<1, 1025>>>(out, 1));
    REFUSED(set_int<<<1, dim3(32, 32, 2)>>>(out, 1));
    REFUSED(set_int<<<1, dim3(1, 1, 65)>>>(out, 1));
    REFUSED(set_int<<<dim3(1, 65536), 1>>>(out, 1));
    REFUSED(set_int<<<1, 1, 49 << 10>>>(out, 1));
    REFUSED(reverse<<<1, 128, 128>>>(out));
    REFUSED(reverse<<<1, 32, 48 << 10>>>(out));
    SHOW(cudaFuncSetAttribute(reverse, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20));
    SHOW(cudaFuncSetAttribute(reverse, cudaFuncAttributeMaxDynamicSharedMemorySize, 64 << 10));
    REFUSED(reverse<<<1, 32, 64 << 10>>>(out));
    REFUSED(reverse<<<1, 32, 65 << 10>>>(out));

    cudaSetDevice(99);
    set_int<<<1, 1>>>(out, 1);
    VALUE(cudaDeviceSynchronize());
    puts(cudaGetErrorString(cudaPeekAtLastError()));
    VALUE(cudaGetLastError());
    VALUE(cudaGetLastError());

    long long wide = 30;
    double real = 12;
    void* arguments[] = {&out, &wide, &real};
    RESULT(cudaLaunchKernel((void*)plain, 1, 1, arguments, 0, nullptr));
    SHOW(cudaLaunchKernel(plain, 1, 2048, arguments));
    SHOW(cudaLaunchKernel((void*)nullptr, 1, 1, arguments, 0, nullptr));

    int grid, block, resident;
    cudaFuncAttributes attributes;
    SHOW(cudaOccupancyMaxPotentialBlockSize(&grid, &block, set_int));
    SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, set_int, 256, 0));
    SHOW(cudaFuncGetAttributes(&attributes, reverse));
    printf("%d %d %d %d\n", block, resident, attributes.maxThreadsPerBlock, attributes.maxDynamicSharedSizeBytes);
}

bool launches(const char* part) {
    if (strcmp(part, "launches")) return false;
    for (auto section : {forms, closures, variables, configurations}) section(device_array<int>(32));
    return true;
}
