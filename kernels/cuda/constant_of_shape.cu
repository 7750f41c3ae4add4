// ConstantOfShape: one bit pattern, stored 16 bytes at a time.
#include "vectors.cuh"

// `pattern` is the value repeated over 8 bytes. Elements are aligned to their size, so every aligned
// vector holds the same bytes. A packed type may end in a partly used byte, which is `last_byte`
// (-1 if there is none) and is not among the `whole_bytes`.
template <int kVectors>
__global__ void __launch_bounds__(kMaxThreads)
    fill(u8* out, i64 tiles, i64 whole_bytes, u64 pattern, int last_byte) {
  wait_for_earlier_kernels();
  for (const i64 tile : own_tiles(tiles)) {
#pragma unroll
    for (int step = 0; step < kVectors; ++step) {
      store_clipped(out, whole_bytes, vector_start<kVectors>(out, tile, step), broadcast(pattern));
    }
  }
  if (last_byte >= 0 && blockIdx.x == 0 && threadIdx.x == 0) out[whole_bytes] = last_byte;
}
