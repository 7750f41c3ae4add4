__device__ int counter = 7;
__device__ int zeroes[4];
__constant__ int table[4] = {10, 20, 30, 40};
__managed__ int shared_with_host = 5;

extern "C" __global__ void add(int* values, int count, int value) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) values[i] += value;
}

extern "C" __global__ void twice(int* values, int count, int) {
  if (threadIdx.x < count) values[threadIdx.x] *= 2;
}

extern "C" __global__ void nothing() {}

extern "C" __global__ void count_up(int* out) { *out = ++counter; }

extern "C" __global__ void look_up(int* out) { out[threadIdx.x] = table[threadIdx.x] + zeroes[threadIdx.x]; }

extern "C" __global__ void add_to_managed() { shared_with_host += 1; }

extern "C" __global__ void shape(int* out) {
  atomicAdd(out + 6, 1);
  if (blockIdx.x + blockIdx.y + blockIdx.z + threadIdx.x + threadIdx.y + threadIdx.z) return;
  const unsigned sizes[] = {gridDim.x, gridDim.y, gridDim.z, blockDim.x, blockDim.y, blockDim.z};
  for (int i = 0; i < 6; ++i) out[i] = sizes[i];
}

struct Mixed {
  char tag;
  double weight;
  short lengths[3];
};

struct Three {
  char bytes[3];
};

extern "C" __global__ void odd(char a, double b, short c, Three d, Mixed e, bool f, float4 g, char h, double* out) {
  const double all[] = {double(a), b, double(c), double(d.bytes[0]), double(d.bytes[2]), double(e.tag),
                        e.weight, double(e.lengths[2]), double(f), g.x, g.w, double(h)};
  for (int i = 0; i < 12; ++i) out[i] = all[i];
}

extern "C" __global__ void reverse(int* values, int first) {
  extern __shared__ int staged[];
  staged[first + threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = staged[first + blockDim.x - 1 - threadIdx.x];
}

extern "C" __global__ void rotate(int* values) {
  __shared__ int staged[256];
  staged[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = staged[(threadIdx.x + 1) % blockDim.x];
}

extern "C" __global__ void __launch_bounds__(64) bounded() {}

extern "C" __global__ void greet(int number) { printf("a kernel prints %d and %.2f\n", number, number / 4.0); }

template <class T, int factor>
__global__ void scale(T* values) {
  values[threadIdx.x] *= factor;
}

namespace outer::inner {
__device__ int value = 11;
__global__ void set(int* out) { *out = value; }
}  // namespace outer::inner

__global__ void overloaded(int* out) { *out = 1; }
__global__ void overloaded(int* out, int value) { *out = value; }

extern "C" __global__ void assertion(int value) { assert(value == 1); }

extern "C" __global__ void stop() { __trap(); }
