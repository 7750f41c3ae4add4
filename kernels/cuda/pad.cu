// Pad.
#include "pad_plan.cuh"
#include "vectors.cuh"

// For a small output, whose time is that of one thread: a thread has one element.
template <class T, class Index>
__global__ void __launch_bounds__(kMaxThreads)
    pad_elements(T* out, const T* data, const T* value, Literal literal, PadPlan<Index> plan) {
  for (const Index tile : own_tiles(plan.tiles)) {
    const Index position = tile * blockDim.x + threadIdx.x;
    Index offset[] = {position};
    locate(plan, offset);
    wait_for_earlier_kernels();
    if (position >= plan.count) return;
    out[position] = plan.is_filled(offset[0]) ? small_input(value, literal, 0) : data[offset[0]];
  }
}

// Output positions that are `span` apart have sources that are `source_step` apart, or are both filled.
template <class Index>
struct Repeats {
  Divisor<Index> span;
  Index source_step;
};

template <int kCount, class T>
__device__ __forceinline__ void store_word(T* address, const Vector<T, kCount>& word) {
  u32 bits[4] = {};
  memcpy(bits, &word, sizeof word);
  if constexpr (sizeof word == 4) {
    __stwb(reinterpret_cast<u32*>(address), bits[0]);
  } else if constexpr (sizeof word == 8) {
    __stwb(reinterpret_cast<uint2*>(address), make_uint2(bits[0], bits[1]));
  } else {
    store_vector(address, make_uint4(bits[0], bits[1], bits[2], bits[3]));
  }
}

// For short rows. A thread locates the kWord elements of one aligned word by themselves,
// and then copies the same word of every repeat, kBatch at a time. The last tile has the elements that no
// whole word holds.
template <class T, class Index, int kWord, int kBatch>
__global__ void __launch_bounds__(kMaxThreads)
    pad_words(T* out, const T* data, const T* value, Literal literal, Repeats<Index> repeats,
              PadPlan<Index> plan) {
  wait_for_earlier_kernels();
  const T fill = small_input(value, literal, 0);
  const Index head = min(Index(-lead_of(out) & (2 * kLanes<T> - 1)), plan.count);
  const Index tail = plan.count - (plan.count - head) % kWord;
  for (const Index tile : own_tiles(plan.tiles)) {
    if (tile == plan.tiles - 1) {
      for (Index item = threadIdx.x; item < head + plan.count - tail; item += blockDim.x) {
        pad_one(out, data, fill, item < head ? item : tail + item - head, plan);
      }
      return;
    }
    const Index number = (tile * blockDim.x + threadIdx.x) * kWord, first = head + number;
    if (number >= repeats.span.value || first >= tail) continue;
    Index offsets[kWord];
#pragma unroll
    for (int lane = 0; lane < kWord; ++lane) offsets[lane] = first + lane;
    locate(plan, offsets);

    T* target = out + first;
    const T* source = data;
    const auto gather = [&](Vector<T, kWord>& word) {
#pragma unroll
      for (int lane = 0; lane < kWord; ++lane) {
        word.lane[lane] = plan.is_filled(offsets[lane]) ? fill : source[offsets[lane]];
      }
      source += repeats.source_step;
    };
    Vector<T, kWord> words[kBatch];
    Index left = repeats.span.quotient(tail - 1 - first) + 1;
#pragma unroll 1
    for (; left >= kBatch; left -= kBatch) {
#pragma unroll
      for (int i = 0; i < kBatch; ++i) gather(words[i]);
#pragma unroll
      for (int i = 0; i < kBatch; ++i, target += repeats.span.value) store_word(target, words[i]);
    }
#pragma unroll 1
    for (; left > 0; --left, target += repeats.span.value) {
      gather(words[0]);
      store_word(target, words[0]);
    }
  }
}

// For an input whose neighbours in memory are not the output's. The plan's first axis is the one along which
// the input is read, and the others number the columns. `inner` columns lie side by side in the output.
template <class Index>
struct Transposition {
  Divisor<Index> inner, tiles_along;
  Index columns;
};

// A tile is a square of blockDim.x, which is turned in shared memory.
template <class T, class Index, int kSide>
__global__ void __launch_bounds__(kMaxThreads)
    pad_turned(T* out, const T* data, const T* value, Literal literal, Transposition<Index> turn,
               PadPlan<Index> plan) {
  // An odd number of words, so that a column is spread over the banks.
  __shared__ T square[kSide][kSide + (sizeof(T) < 4 ? 4 / sizeof(T) : 1)];
  __shared__ Index column_offsets[kSide];
  wait_for_earlier_kernels();
  const T fill = small_input(value, literal, 0);
  const Index length = plan.axes[0].size.value;
  for (const Index tile : own_tiles(plan.tiles)) {
    Index first_column = tile;
    const Index first_row = turn.tiles_along.pop_digit(first_column) * blockDim.x;
    first_column *= blockDim.x;
    const int rows = min(length - first_row, Index(blockDim.x));
    const int columns = min(turn.columns - first_column, Index(blockDim.x));
    Index row_offset[] = {first_row + Index(threadIdx.x)}, column = first_column + threadIdx.x;
    locate(plan, 0, 1, Index(0), row_offset);
    if (threadIdx.y == 0) {
      Index offset[] = {column};
      locate(plan, 1, plan.rank, plan.origin, offset);
      column_offsets[threadIdx.x] = offset[0];
    }
    __syncthreads();
    if (threadIdx.x < rows) {
      constexpr int kBatch = 8;
      const bool row_filled = plan.is_filled(row_offset[0]);
      const T* const source = data + (row_filled ? 0 : row_offset[0]);
      for (int first = threadIdx.y * kBatch; first < columns; first += blockDim.y * kBatch) {
        T batch[kBatch];
#pragma unroll
        for (int i = 0; i < kBatch; ++i) {
          const Index offset = column_offsets[first + i];
          batch[i] = row_filled || plan.is_filled(offset) ? fill : source[offset];
        }
#pragma unroll
        for (int i = 0; i < kBatch; ++i) square[first + i][threadIdx.x] = batch[i];
      }
    }
    __syncthreads();
    if (threadIdx.x < columns) {
      const Index place = turn.inner.pop_digit(column);
      T* const target = out + (column * length + first_row) * turn.inner.value + place;
#pragma unroll 4
      for (int row = threadIdx.y; row < rows; row += blockDim.y) {
        target[row * turn.inner.value] = square[threadIdx.x][row];
      }
    }
  }
}

// In each row of the output, columns [copy_begin, copy_end) are one run of the input.
template <class Index>
struct Rows {
  Divisor<Index> length;
  Index copy_begin, copy_end;
};

// 16 bytes from any element's address, fetched as aligned 4-byte words and shifted into place.
template <class T>
struct UnalignedLoad {
  static constexpr bool kShifts = sizeof(T) < sizeof(u32);
  static constexpr int kWords = 4 + kShifts;
  u32 words[5];
  int skipped;

  // Declines where the words would reach outside the input.
  template <class Index>
  __device__ __forceinline__ bool start(bool wanted, const T* data, const PadPlan<Index>& plan,
                                        Index offset) {
    skipped = (reinterpret_cast<u64>(data) + offset * sizeof(T)) % 4 / sizeof(T);
    const Index first = to_unsigned(offset) - skipped;  // The offset that says "filled" may wrap.
    if (!(wanted & (first >= plan.low) & (first <= plan.high - Index(4 * kWords / sizeof(T))))) return false;
#pragma unroll
    for (int i = 0; i < kWords; ++i) words[i] = reinterpret_cast<const u32*>(data + first)[i];
    return true;
  }

  __device__ __forceinline__ u32 word(int i) const {
    return kShifts ? __funnelshift_r(words[i], words[i + 1], 8 * sizeof(T) * skipped) : words[i];
  }

  __device__ __forceinline__ uint4 finish() const { return make_uint4(word(0), word(1), word(2), word(3)); }
};

// For long rows. Most vectors are a plain copy or all fill, and are located once. The others, the seams,
// go on a list that the block then shares out by element: handled in place, a single seam would hold up
// its whole warp.
template <class T, class Index, int kVectors>
__global__ void __launch_bounds__(kMaxThreads)
    pad_rows(T* out, const T* data, const T* value, Literal literal, Rows<Index> rows, PadPlan<Index> plan) {
  __shared__ Index seams[kVectors * kMaxThreads];
  __shared__ int seam_count;
  wait_for_earlier_kernels();
  const T fill = small_input(value, literal, 0);
  for (const Index tile : own_tiles(plan.tiles)) {
    if (threadIdx.x == 0) seam_count = 0;
    __syncthreads();

    Index offsets[kVectors];
#pragma unroll
    for (int step = 0; step < kVectors; ++step) {
      offsets[step] = max(vector_start<kVectors>(out, tile, step), Index(0));
    }
    locate(plan, offsets);

    // Without branches: on short rows the instructions take as long as the memory.
    bool is_copy[kVectors], is_seam[kVectors];
    UnalignedLoad<T> loads[kVectors];
#pragma unroll
    for (int step = 0; step < kVectors; ++step) {
      const Index first = vector_start<kVectors>(out, tile, step);
      const Index begin = rows.length.remainder(max(first, Index(0))), end = begin + kLanes<T>;
      const bool inside = to_unsigned(first) < to_unsigned(plan.count), before = begin < rows.copy_begin;
      const bool in_one_run = end <= (before ? rows.copy_begin : rows.length.value);
      const bool is_fill = inside & plan.is_filled(offsets[step]) & in_one_run;
      is_copy[step] = loads[step].start(inside & !before & (end <= rows.copy_end), data, plan, offsets[step]);
      is_seam[step] = !(is_copy[step] | is_fill);
    }
#pragma unroll
    for (int step = 0; step < kVectors; ++step) {
      if (is_seam[step]) seams[atomicAdd(&seam_count, 1)] = vector_start<kVectors>(out, tile, step);
    }
    __syncthreads();

    // The seams come before the stores, so that their loads and the copies' are in flight together.
    for (u32 item = threadIdx.x; item < seam_count * kLanes<T>; item += blockDim.x) {
      const Index position = seams[item / kLanes<T>] + Index(item % kLanes<T>);
      if (position >= 0 && position < plan.count) pad_one(out, data, fill, position, plan);
    }
#pragma unroll
    for (int step = 0; step < kVectors; ++step) {
      if (is_seam[step]) continue;
      const uint4 bits = is_copy[step] ? loads[step].finish() : broadcast(fill);
      store_vector(out + vector_start<kVectors>(out, tile, step), bits);
    }
    __syncthreads();
  }
}

// For types narrower than a byte: a thread builds one byte, and leaves its spare bits zero.
template <int kBits>
__global__ void __launch_bounds__(kMaxThreads)
    pad_packed(u8* out, const u8* data, const u8* value, Literal literal, PadPlan<i64> plan) {
  constexpr int kPerByte = 8 / kBits;
  wait_for_earlier_kernels();
  const u8 fill = small_input(value, literal, 0);
  for (const i64 tile : own_tiles(plan.tiles)) {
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
