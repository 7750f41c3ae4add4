// Small float32 kernels, one for each way in which a rule can pass things.
#include <cstdio>

#define EACH(i, n) for (long long i = blockIdx.x * blockDim.x + threadIdx.x; i < (n); i += gridDim.x * blockDim.x)

__global__ void scale(const float* x, float* y, int n, float factor) { EACH(i, n) y[i] = factor * x[i]; }

__global__ void negate_fours(const float4* x, float4* y, int n) {
    EACH(i, n) {
        const float4 four = x[i];
        y[i] = make_float4(-four.x, -four.y, -four.z, -four.w);
    }
}

__global__ void scale_by_table(const float* x, float* y, int n, const float* table, int at) {
    EACH(i, n) y[i] = table[at] * x[i];
}

__global__ void clip(const float* x, const float* low, const float* high, float* y, int n) {
    EACH(i, n) y[i] = high && x[i] > *high ? *high : low && x[i] < *low ? *low : x[i];
}

struct Terms {
    char count;
    const float* inputs[3];
    struct {
        short unused;
        long long n;
    } size;
    float* output;
};

__global__ void add_terms(Terms terms) {
    EACH(i, terms.size.n) {
        float sum = 0;
        for (int term = 0; term < terms.count; ++term) sum += terms.inputs[term][i];
        terms.output[i] = sum;
    }
}

__global__ void add_atomically(const float* x, float* y, int n) { EACH(i, n) atomicAdd(y, x[i] / n); }

__global__ void add_in_order(const float* x, float* y, int n, bool backwards) {
    float sum = 0;
    for (int i = 0; i < n; ++i) sum += x[backwards ? n - 1 - i : i];
    *y = sum / n;
}

__global__ void count_nonzero(const float* x, int* count, int n) { EACH(i, n) atomicAdd(count, x[i] != 0); }

__global__ void list_nonzero(const float* x, long long* y, int n) {
    for (int i = 0; i < n; ++i) {
        if (x[i] != 0) *y++ = i;
    }
}

int main() {
    scale<<<1, 1>>>(nullptr, nullptr, 0, 1);
    std::printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
