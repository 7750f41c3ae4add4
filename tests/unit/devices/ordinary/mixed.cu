// Host and device code that share names. Each term of the result tells which declaration was chosen.
#include "time.h"
#include <cstdlib>
#include <string>
#include <torch/extension.h>
#include <type_traits>
#include <vector>

using namespace std;
using std::vector;

int threads_from_environment();
const int threads = threads_from_environment();
const std::string name = "mixed";

constexpr int TILE = 32;
static_assert(TILE % 32 == 0, "whole warps");
static_assert(sizeof(std::string) > 0, "only the host has it");

template <class T> __device__ int free_function(T) { return 0; }
template <> int free_function<float>(float) { return 1; }
__device__ int free_function(at::Half) { return 0; }
C10_HOST_DEVICE inline int free_function(char) { return 2; }

template <class T> struct Functor { __device__ int operator()(T) const { return 0; } };
template <> int Functor<int>::operator()(int) const { return 4; }
template <> struct Functor<at::Half> {};

template <class T, class = void> struct Narrow { static constexpr int value = 0; };
template <class T> struct Narrow<T, enable_if_t<sizeof(T) < 4>> { static constexpr int value = 512; };
template <int N, class = void> struct Small { static constexpr int value = 0; };
template <int N> struct Small<N, enable_if_t<N < 4>> { static constexpr int value = 1024; };
template <int N> struct Small<N, enable_if_t<TILE < N>> { static constexpr int value = 2048; };

class Layer {
public:
    struct Settings { int value; };

private:
    std::vector<float> weights;
};

namespace kernels {
template <class T> __global__ void mixed(T* out) { *out = 0; }
template <> void mixed<double>(double* out) {
    const int threads = 8, name = 16, vector = abs(-32);
    *out = free_function(1.f) + free_function('a') + Functor<int>()(0) + threads + name + vector;
    *out += Layer::Settings{64}.value + TILE * 4;
    *out += Narrow<short>::value + Small<2>::value + Small<64>::value;
#ifdef __NVCC__
    *out += 256;
#endif
}
}  // namespace kernels

__global__ void tanh(float* out) { *out = 1; }
__global__ void tanh(double* out) { *out = 2; }

template <class T> void mixed(T* out);
template <> void mixed<double>(double* out) { kernels::mixed<<<1, threads>>>(out); }
