// ScatterND with a thread for each element of the updates. The output already holds a copy of the data.
// Under a reduction, several updates may address one element, so each is applied atomically.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <type_traits>

#include "detail/atomics.cuh"

enum class Reduction { Add, Mul, Max, Min };

struct Addressing {
    const long long* indices;  // `depth` of them for each slice
    const long long* lengths;  // of the data's axes
    int depth;
    long long slice;  // elements in a slice

    __device__ long long place_of(long long update) const {
        const long long* own = indices + update / slice * depth;
        long long place = 0;
        for (int axis = 0; axis < depth; ++axis) {
            place = place * lengths[axis] + (own[axis] < 0 ? own[axis] + lengths[axis] : own[axis]);
        }
        return place * slice + update % slice;
    }
};

template <class T>
__device__ T combine(Reduction reduction, T a, T b) {
    // Unsigned integers wrap, where signed ones would be undefined.
    using Float = std::conditional_t<std::is_same_v<T, double>, double, float>;
    using Wide = std::conditional_t<std::is_integral_v<T>, unsigned long long, Float>;
    switch (reduction) {
        case Reduction::Add: return T(Wide(a) + Wide(b));
        case Reduction::Mul: return T(Wide(a) * Wide(b));
        case Reduction::Max: return a < b ? b : a;
        default: return b < a ? b : a;
    }
}

// It only moves bits, so one type of each size serves all dtypes.
template <class Bits>
__global__ void scatter_assign(Bits* output, const Bits* updates, Addressing addressing, long long count) {
    const long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) output[addressing.place_of(i)] = updates[i];
}

template <class T>
__global__ void scatter_reduce(T* output, const T* updates, Addressing addressing, long long count, Reduction how) {
    const long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    T* element = output + addressing.place_of(i);
    const T update = updates[i];
    if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
        if (how == Reduction::Add) {
            atomicAdd(element, update);
            return;
        }
    }
    atomic_update(element, [=](T old) { return combine(how, old, update); });
}
