constexpr int kRank = 6;

struct View {
    float* data;
    long long shape[kRank];
    long long strides[kRank];
};

// The element of `view` that broadcasts to number `index` of `y`.
__device__ float& element(const View& view, const View& y, long long index) {
    long long offset = 0;
    for (int axis = kRank - 1; axis >= 0; --axis) {
        offset += index % y.shape[axis] % view.shape[axis] * view.strides[axis];
        index /= y.shape[axis];
    }
    return view.data[offset];
}

__global__ void subtract(View a, View b, View y, long long size) {
    for (long long i = blockIdx.x * blockDim.x + threadIdx.x; i < size; i += gridDim.x * blockDim.x) {
        element(y, y, i) = element(a, y, i) - element(b, y, i);
    }
}
