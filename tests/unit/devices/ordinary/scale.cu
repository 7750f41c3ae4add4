// Kernels among host code, in as many styles as fit. Each writes a value of its own.
#include <cuda_runtime.h>
#include "device_launch_parameters.h"
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <iostream>
#include <limits>
#include <torch/extension.h>
#include <type_traits>
#include <vector>

#include "math/traits.cuh"
#include <offset.h>

using namespace std;
using namespace torch::indexing;
using std::vector;
using Tensor = torch::Tensor;

#define CHECK(call)                                           \
    do {                                                      \
        if ((call) != cudaSuccess) throw runtime_error("}{"); \
    } while (0)
#define KERNEL(name) extern "C" __global__ void name(double* out)

static vector<float> out;
const char* usage = R"(usage: { "scale" )";
constexpr int BLOCK = 1'024;
enum class Mode : int { plain, doubled };
enum { SEVEN = 7 };

class Timer {
public:
    Timer() : started{false} { cudaEventCreate(&event); }
    ~Timer();

private:
    cudaEvent_t event;
    bool started;
};
Timer::~Timer() { cudaEventDestroy(event); }

struct __align__(16) Shape {
    int lengths[3];
    Shape() = default;
    explicit Shape(const vector<int>& given) : lengths{given[0], given[1], given[2]} { CHECK(cudaFree(nullptr)); }
    void print(ostream& stream) const;
    HOST_DEVICE int size() const { return lengths[0] * lengths[1] * lengths[2]; }
    __device__ bool operator<(const Shape& other) const { return size() < other.size(); }
    __device__ int operator()(int axis) const { return lengths[axis]; }
};
ostream& operator<<(ostream& stream, const Shape& shape) { return stream << shape.size(); }

struct Twice {
    template <class T, enable_if_t<(sizeof(T) > 1), int> = 0> __device__ T operator()(T x) const { return 2 * x; }
};

__constant__ float weights[2] = {0.5f, 1.5f};

namespace ops::detail {
template <class T, class F, int N = 1 << 2>
__global__ void __launch_bounds__(BLOCK) apply(double* __restrict__ out, const T amount, Shape shape, Mode mode) {
    *out = F()(amount) * N + shape.size() + shape(1) + (mode == Mode::doubled);
}

template <class T> void apply(Tensor x, cudaStream_t stream = 0) {
    apply<T, Twice><<<1, 1, 0, stream>>>(x.data_ptr<double>(), T(1), Shape(), Mode::plain);
}
template void apply<float>(Tensor, cudaStream_t);
}  // namespace ops::detail

#ifdef __cplusplus
extern "C" {
#endif
#if defined(WIDE)
__global__ void branches(double* out, int64_t n) {
#else
__global__ void branches(double* out, int32_t n) {
#endif
#if __CUDA_ARCH__ >= 700
    *out = n + SEVEN + OFFSET;
#endif
}
int launch_branches(double* out) {
#pragma omp parallel for
    for (int i = 0; i < 2; ++i) branches<<<1, 1>>>(out, 1);
    return cudaGetLastError();
}
#ifdef __cplusplus
}
#endif

#if 0
it's not { even code
#endif

KERNEL(standard) {
    const bool right = numeric_limits<float>::max() == FLT_MAX && std::is_same_v<int64_t, long> && INFINITY > 1;
    extern float __shared__ unused[];
    *out = right * (std::max(std::exp(0.f), 0.5f) + sqrt(16) * pow(1.f, 2.0) + weights[1] + int(M_PI) + uint8_t(INT_MAX));
}

#define DEFINE(T, suffix)                                                                 \
    using vec_##suffix = Traits<T>::type; /* The host's part follows. */                  \
    extern "C" __global__ void traits_##suffix(double* out, T extra) {                    \
        *out = Traits<T>::width + sizeof(vec_##suffix) + CONCAT(bonus_, suffix) + extra;  \
    }                                                                                     \
    void run_##suffix(Tensor x) { traits_##suffix<<<1, 1>>>(x.data_ptr<double>(), 0); }   \
    REGISTER_OPERATOR(run_##suffix)
constexpr int bonus_f = 100, bonus_i = 200;
FOR_EACH_TYPE(DEFINE)

PYBIND11_MODULE(scale, module) { module.def("apply", [](Tensor x) { ops::detail::apply<float>(x); }); }
TORCH_LIBRARY_FRAGMENT(scale)

auto main() -> int try {
    cout << usage << endl;
} catch (...) {
    return 1;
}
