#include <mma.h>

extern "C" __global__ void plain(int* out) { *out = 1; }

extern "C" __global__ void lane(int* out) {
  asm("mov.u32 %0, %%laneid;" : "=r"(*out));
}

extern "C" __global__ void tensor_cores(float* out) {
  nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, 16, float> sums;
  nvcuda::wmma::fill_fragment(sums, 1.0f);
  nvcuda::wmma::store_matrix_sync(out, sums, 16, nvcuda::wmma::mem_row_major);
}
