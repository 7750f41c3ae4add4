// Copies from global to shared memory that do not pass through registers, so that many can be in flight.
#pragma once

#include "vectors.cuh"

template <class T>
__device__ __forceinline__ T* dynamic_shared() {
  extern __shared__ uint4 shared_vectors[];
  return reinterpret_cast<T*>(shared_vectors);
}

// Both addresses are aligned to a vector.
__device__ __forceinline__ void start_vector_copy(void* to, const void* from) {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
               :
               : "r"(u32(__cvta_generic_to_shared(to))), "l"(from));
#else
  *static_cast<uint4*>(to) = *static_cast<const uint4*>(from);
#endif
}

// After this, the whole block sees what its threads have copied.
__device__ __forceinline__ void finish_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" : : : "memory");
#endif
  __syncthreads();
}
