// Pad. The launcher has already cropped, and merged the axes that can be merged.
#include "vectors.cuh"

constexpr int kMaxRank = 32;

// Added to a source offset to say "the fill value". Real offsets cannot bring it back above 0.
template <class Index>
constexpr Index kFilled = Index(-1ull << (8 * sizeof(Index) - 1));

template <class Index>
struct PadAxis {
  Divisor<Index> size;    // In the output.
  Divisor<Index> period;  // Of reflect and wrap; 0 for the other modes.
  Index shift;            // From an output coordinate to an input coordinate, or to a phase of the period.
  Index limit;            // The last input coordinate, or what a phase is mirrored from.
  Index stride;           // In the input.
};

template <class Index>
struct PadPlan {
  Index tiles, count, input_count, origin, fills, rank;
  // For pad_rows: in each row of the output, columns [copy_begin, copy_end) are one run of the input.
  Divisor<Index> row;
  Index copy_begin, copy_end;
  PadAxis<Index> axes[kMaxRank];  // Innermost first.
};

// Turns output positions into input offsets, negative for the fill value. Several go together, so that
// an axis is fetched and its mode tested once for all of them.
template <int kCount, class Index>
__device__ __forceinline__ void locate(const PadPlan<Index>& plan, Index (&offsets)[kCount]) {
  Index rest[kCount];
#pragma unroll
  for (int i = 0; i < kCount; ++i) {
    rest[i] = clamp<Index>(offsets[i], 0, plan.count - 1);
    offsets[i] = plan.origin;
  }
#pragma unroll 1
  for (int number = 0; number < plan.rank; ++number) {
    const PadAxis<Index> axis = plan.axes[number];
    if (axis.period.value) {
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        const Index phase = axis.period.remainder(axis.size.pop_digit(rest[i]) + axis.shift);
        offsets[i] += min(phase, axis.limit - phase) * axis.stride;
      }
    } else {
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        const Index wanted = axis.size.pop_digit(rest[i]) + axis.shift;
        const Index nearest = clamp<Index>(wanted, 0, axis.limit);
        offsets[i] = plan.fills && nearest != wanted ? kFilled<Index> : offsets[i] + nearest * axis.stride;
      }
    }
  }
}

// For short rows: every element is located by itself.
template <class T, class Index, int kVectors>
__global__ void __launch_bounds__(kMaxThreads)
    pad_elements(T* out, const T* __restrict__ data, const T* value, Literal literal, PadPlan<Index> plan) {
  const T fill = small_input(value, literal, 0);
  for (Index tile = blockIdx.x; tile < plan.tiles; tile += gridDim.x) {
    Index offsets[kVectors * kLanes<T>];
#pragma unroll
    for (int i = 0; i < kVectors * kLanes<T>; ++i) {
      offsets[i] = vector_start<kVectors>(out, tile, i / kLanes<T>) + i % kLanes<T>;
    }
    locate(plan, offsets);
    Vector<T> vectors[kVectors];
#pragma unroll
    for (int i = 0; i < kVectors * kLanes<T>; ++i) {
      vectors[i / kLanes<T>].lane[i % kLanes<T>] = offsets[i] < 0 ? fill : data[offsets[i]];
    }
#pragma unroll
    for (int step = 0; step < kVectors; ++step) {
      store_clipped(out, plan.count, vector_start<kVectors>(out, tile, step), pack(vectors[step]));
    }
  }
}

// 16 bytes from any element's address, fetched as aligned 4-byte words and shifted into place.
template <class T>
struct UnalignedLoad {
  static constexpr int kWords = sizeof(T) < 4 ? 5 : 4;
  u32 words[5];
  int skipped;

  // Declines where the words would reach outside the input.
  template <class Index>
  __device__ __forceinline__ bool start(const T* data, Index count, Index offset) {
    skipped = sizeof(T) < 4 ? reinterpret_cast<u64>(data + offset) % 4 / sizeof(T) : 0;
    const Index first = offset - skipped;
    if (first < 0 || first + Index(4 * kWords / sizeof(T)) > count) return false;
#pragma unroll
    for (int i = 0; i < kWords; ++i) words[i] = __ldg(reinterpret_cast<const u32*>(data + first) + i);
    return true;
  }

  __device__ __forceinline__ u32 word(int i) const {
    return sizeof(T) < 4 ? __funnelshift_r(words[i], words[i + 1], 8 * sizeof(T) * skipped) : words[i];
  }

  __device__ __forceinline__ uint4 finish() const { return make_uint4(word(0), word(1), word(2), word(3)); }
};

// For long rows. Most vectors are a plain copy or all fill, and are located once. The others, the seams,
// go on a list that the block then shares out by element: handled in place, a single seam would hold up
// its whole warp.
template <class T, class Index, int kVectors>
__global__ void __launch_bounds__(kMaxThreads)
    pad_rows(T* out, const T* __restrict__ data, const T* value, Literal literal, PadPlan<Index> plan) {
  enum Kind { kCopy, kFill, kSeam };
  __shared__ Index seams[kVectors * kMaxThreads];
  __shared__ int seam_count;
  const T fill = small_input(value, literal, 0);
  for (Index tile = blockIdx.x; tile < plan.tiles; tile += gridDim.x) {
    if (threadIdx.x == 0) seam_count = 0;
    __syncthreads();

    Index offsets[kVectors];
#pragma unroll
    for (int step = 0; step < kVectors; ++step) offsets[step] = vector_start<kVectors>(out, tile, step);
    locate(plan, offsets);

    Kind kinds[kVectors];
    UnalignedLoad<T> loads[kVectors];
#pragma unroll
    for (int step = 0; step < kVectors; ++step) {
      const Index first = vector_start<kVectors>(out, tile, step);
      kinds[step] = kSeam;
      if (first < 0 || first >= plan.count) continue;
      const Index begin = plan.row.remainder(first), end = begin + kLanes<T>;
      if (offsets[step] < 0) {
        if (end <= (begin < plan.copy_begin ? plan.copy_begin : plan.row.value)) kinds[step] = kFill;
      } else if (begin >= plan.copy_begin && end <= plan.copy_end) {
        if (loads[step].start(data, plan.input_count, offsets[step])) kinds[step] = kCopy;
      }
    }
#pragma unroll
    for (int step = 0; step < kVectors; ++step) {
      if (kinds[step] == kSeam) seams[atomicAdd(&seam_count, 1)] = vector_start<kVectors>(out, tile, step);
    }
    __syncthreads();

    // The seams come before the stores, so that their loads and the copies' are in flight together.
    for (u32 item = threadIdx.x; item < seam_count * kLanes<T>; item += blockDim.x) {
      const Index position = seams[item / kLanes<T>] + Index(item % kLanes<T>);
      if (position < 0 || position >= plan.count) continue;
      Index offset[] = {position};
      locate(plan, offset);
      out[position] = offset[0] < 0 ? fill : data[offset[0]];
    }
#pragma unroll
    for (int step = 0; step < kVectors; ++step) {
      if (kinds[step] == kSeam) continue;
      const uint4 bits = kinds[step] == kCopy ? loads[step].finish() : broadcast(fill);
      store_vector(out + vector_start<kVectors>(out, tile, step), bits);
    }
    __syncthreads();
  }
}

// For types narrower than a byte: a thread builds one byte, and leaves its spare bits zero.
template <int kBits>
__global__ void __launch_bounds__(kMaxThreads)
    pad_packed(u8* out, const u8* __restrict__ data, const u8* value, Literal literal, PadPlan<i64> plan) {
  constexpr int kPerByte = 8 / kBits;
  const u8 fill = small_input(value, literal, 0);
  for (i64 tile = blockIdx.x; tile < plan.tiles; tile += gridDim.x) {
    const i64 first = (tile * blockDim.x + threadIdx.x) * kPerByte;
    if (first >= plan.count) return;
    i64 offsets[kPerByte];
#pragma unroll
    for (int i = 0; i < kPerByte; ++i) offsets[i] = first + i;
    locate(plan, offsets);
    u32 byte = 0;
#pragma unroll
    for (int i = 0; i < kPerByte; ++i) {
      const u32 field = offsets[i] < 0 ? fill : data[offsets[i] / kPerByte] >> offsets[i] % kPerByte * kBits;
      if (first + i < plan.count) byte |= field % (1 << kBits) << i * kBits;
    }
    out[first / kPerByte] = byte;
  }
}
