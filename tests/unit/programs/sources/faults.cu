// One fault for each part. A comment that names a part marks the line that its report has to name.
#include <unistd.h>

#include <cassert>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "observing.h"

namespace {

int host_global[4];
const int host_constant[4] = {1, 2, 3, 4};
__device__ int device_table[4];

template <class T> __global__ void copy(T* to, const T* from, long long to_shift = 0, long long from_shift = 0) {
    const int index = blockIdx.x * blockDim.x + threadIdx.x;
    const T value = from[index + from_shift];  // reads
    to[index + to_shift] = value;              // writes
}

__global__ void insist(int value) { assert(value == 1); }  // assertion
__global__ void stop() { __trap(); }                       // trap
__global__ void race(int* sum) { *sum += threadIdx.x; }    // race
__global__ void square(int* out, int value) { *out = value * value; }  // overflow
__global__ void copy_bytes(int* to, const int* from, size_t bytes) { memcpy(to, from, bytes); }  // memcpy

__global__ void lane(int* out) { asm("mov.u32 %0, %%laneid;" : "=r"(*out)); }  // ptx

__global__ void diverge() {
    if (threadIdx.x % 2) __syncthreads();
    else __syncthreads();
}

int* four() {
    int* pointer;
    cudaMalloc(&pointer, 4 * sizeof(int));  // allocates
    return pointer;
}

int* freed() {
    int* pointer = four();
    cudaFree(pointer);  // frees
    return pointer;
}

void replay_after_free(std::function<void(int*, cudaStream_t)> work) {
    int* scratch = four();
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    work(scratch, stream);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&executable, graph, nullptr, nullptr, 0);
    cudaGraphLaunch(executable, stream);
    cudaFree(scratch);
    four();
    cudaGraphLaunch(executable, stream);
}

void replay_failed_capture() {
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable = nullptr;
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    cudaStreamSynchronize(stream);  // spoils
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&executable, graph);
    cudaGraphLaunch(executable, stream);
}

void overrun_on_the_host() {
    int* managed;
    cudaMallocManaged(&managed, 4 * sizeof(int));
    for (int index = 0; index <= 4; ++index) managed[index] = index;  // managed
}

void overrun() { copy<<<2, 2>>>(four(), four(), 1); }

void stickiness(std::function<void()> fault) {
    int *pointer = four(), count;
    fault();
    SHOW(cudaDeviceSynchronize());
    SHOW(cudaGetLastError());
    SHOW(cudaMalloc(&pointer, 4));
    SHOW(cudaMemcpy(&count, pointer, 4, cudaMemcpyDeviceToHost));
    SHOW((insist<<<1, 1>>>(1), cudaPeekAtLastError()));
    SHOW(cudaGetDeviceCount(&count));
    SHOW(cudaFree(pointer));
    SHOW(cudaSetDevice(0));
    SHOW(cudaDeviceReset());
    SHOW(cudaMalloc(&pointer, 4));
}

void overrun_a_variable() {
    void* table;
    cudaGetSymbolAddress(&table, device_table);
    copy<<<1, 4>>>(static_cast<int*>(table), four(), 1);
}

void misalign() { copy<<<1, 1>>>(reinterpret_cast<int2*>(four() + 1), reinterpret_cast<int2*>(four())); }

int host_array[8];

const std::map<std::string, void (*)()>& parts() {
    static const std::map<std::string, void (*)()> all = {
        {"sticky-address", [] { stickiness([] { copy<int><<<1, 1>>>(nullptr, nullptr); }); }},
        {"sticky-alignment", [] { stickiness(misalign); }},
        {"sticky-assertion", [] { stickiness([] { insist<<<1, 1>>>(0); }); }},
        {"sticky-trap", [] { stickiness([] { stop<<<1, 1>>>(); }); }},
        {"refused-copies", [] {
             int host[8];
             SHOW(cudaMemcpy(host, four(), 1 << 30, cudaMemcpyDeviceToHost));
             SHOW(cudaMemcpy(four(), host, 17, cudaMemcpyHostToDevice));
             SHOW(cudaMemcpy(host, four(), 4, cudaMemcpyHostToDevice));
             SHOW(cudaMemcpy(four(), host, 4, cudaMemcpyDeviceToHost));
             SHOW(cudaMemcpy(four(), host, 4, cudaMemcpyDeviceToDevice));
             SHOW(cudaMemcpy(device_table, host, 4, cudaMemcpyHostToDevice));
             SHOW(cudaMemcpyToSymbol(device_table, host, 17));
             SHOW(cudaMemset(four(), 0, 17));
             SHOW(cudaMemset(host, 0, 4));
             SHOW(cudaFree(freed()));
         }},
        {"overrun", overrun},
        {"underrun", [] { copy<<<1, 1>>>(four(), four(), 0, -1); }},
        {"one-byte", [] { copy<<<1, 1>>>((char*)four(), (char*)four(), 16); }},
        {"far", [] { int *to = four(), *from = four(); copy<<<1, 1>>>(to, from, 1 << 20); }},
        {"memcpy", [] { copy_bytes<<<1, 1>>>(four(), device_array<int>(8), 17); }},
        {"variable", overrun_a_variable},
        {"freed", [] { copy<<<1, 1>>>(four(), freed()); }},
        {"graph-kernel", [] { replay_after_free([](int* to, cudaStream_t on) { copy<<<1, 1, 0, on>>>(to, to); }); }},
        {"graph-memset", [] { replay_after_free([](int* to, cudaStream_t on) { cudaMemsetAsync(to, 0, 4, on); }); }},
        {"heap", [] { copy<<<1, 1>>>(four(), std::vector<int>(4).data()); }},
        {"stack", [] { int local[4]; copy<<<1, 1>>>(local, four()); }},
        {"global", [] { copy<<<1, 1>>>(four(), host_global); }},
        {"constant", [] { copy<<<1, 1>>>(four(), host_constant, 0, 2); }},
        {"symbol", [] { copy<<<1, 1>>>(four(), device_table); }},
        {"misaligned", misalign},
        {"assertion", [] { insist<<<1, 1>>>(0); }},
        {"trap", [] { stop<<<1, 1>>>(); }},
        {"barrier", [] { diverge<<<1, 2>>>(); }},
        {"copy", [] { cudaMemcpy(host_array, four(), 17, cudaMemcpyDeviceToHost); }},
        {"memset", [] { cudaMemset(four() + 1, 0, 16); }},
        {"double-free", [] { cudaFree(freed()); }},
        {"dereference", [] { VALUE(*four()); }},  // dereference
        {"library", [] { puts(reinterpret_cast<char*>(four())); }},  // library
        {"race", [] { race<<<1, 4>>>(device_array<int>(1)); }},
        {"overflow", [] { square<<<1, 1>>>(four(), 1 << 20); }},
        {"poison", [] { VALUE(fetched(four())); }},
        {"unread", [] { insist<<<1, 2048>>>(1); }},
        {"empty", [] { insist<<<0, 1>>>(1); }},
        {"capture", replay_failed_capture},
        {"managed", overrun_on_the_host},
        {"ptx", [] { lane<<<1, 1>>>(four()); }},
        {"ptx-then-overrun", [] { lane<<<1, 1>>>(four()), overrun(); }},
        {"exit", [] { overrun(), exit(0); }},
        {"_exit", [] { overrun(), _exit(0); }},
        {"quick_exit", [] { overrun(), quick_exit(0); }},
        {"abort", [] { overrun(), abort(); }},
        {"reset", [] { overrun(), cudaDeviceReset(); }},
        {"host-assertion", [] { insist<<<1, 1>>>(1), assert(getpid() == 0); }},
        {"echo", [] { insist<<<1, 1>>>(1), putchar(getchar()), exit(7); }},
    };
    return all;
}

}  // namespace

bool faults(const char* part) {
    const auto found = parts().find(part);
    if (found == parts().end()) return false;
    found->second();
    VALUE(cudaDeviceSynchronize());
    return true;
}
