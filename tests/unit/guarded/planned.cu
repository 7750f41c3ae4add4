// Kernels that take several launches, scratch memory or atomics. Each has faults that can be switched on.

enum Fault {
    none, drops_last_term, skips_empty_parts, adds_to_scratch, overwrites, keeps_negative_index,
    adds_to_input, counts_negative_zero, skips_last_row
};

typedef long long i64;

__device__ i64 thread_number() { return blockIdx.x * (i64)blockDim.x + threadIdx.x; }

// `axes` holds a length and a stride for each of `rank` axes, the innermost first.
__device__ i64 offset_of(i64 number, const i64* axes, int rank) {
    i64 offset = 0;
    for (int axis = 0; axis < rank; ++axis) {
        offset += number % axes[2 * axis] * axes[2 * axis + 1];
        number /= axes[2 * axis];
    }
    return offset;
}

extern "C" __global__ void sum_parts(float* partial, const float* data, const i64* kept, const i64* reduced,
                                     int kept_rank, int reduced_rank, i64 outputs, i64 terms, i64 parts,
                                     int fault) {
    const i64 slot = thread_number(), part = slot % parts;
    if (slot >= outputs * parts || (fault == skips_empty_parts && part >= terms)) return;
    float sum = fault == adds_to_scratch ? partial[slot] : 0;
    for (i64 term = part; term < terms - (fault == drops_last_term && terms > 64); term += parts) {
        sum += data[offset_of(slot / parts, kept, kept_rank) + offset_of(term, reduced, reduced_rank)];
    }
    partial[slot] = sum;
}

// The numbers come first here, so that addresses are also tried in other places.
extern "C" __global__ void sum_of_parts(i64 outputs, i64 parts, const float* partial, float* out) {
    const i64 output = thread_number();
    if (output >= outputs) return;
    float sum = 0;
    for (i64 part = 0; part < parts; ++part) sum += partial[output * parts + part];
    out[output] = sum;
}

extern "C" __global__ void copy_words(unsigned* out, const unsigned* data, i64 count) {
    if (thread_number() < count) out[thread_number()] = data[thread_number()];
}

extern "C" __global__ void scatter_add(float* out, float* data, const i64* indices, const float* updates,
                                       const i64* lengths, int depth, i64 slice, i64 count, int fault) {
    const i64 update = thread_number();
    if (update >= count) return;
    i64 place = 0;
    for (int axis = 0; axis < depth; ++axis) {
        const i64 index = indices[update / slice * depth + axis];
        place = place * lengths[axis] + (index < 0 && fault != keeps_negative_index ? index + lengths[axis] : index);
    }
    place = place * slice + update % slice;
    if (fault == overwrites) out[place] = data[place] + updates[update];
    else atomicAdd(out + place, updates[update]);
    if (fault == adds_to_input) data[place] = 0;
}

// One thread lists the positions, after their count.
extern "C" __global__ void list_nonzero(i64* listed, const unsigned* x, i64 count, int fault) {
    i64 found = 0;
    for (i64 position = 0; position < count; ++position) {
        if (fault == counts_negative_zero ? x[position] : x[position] << 1) listed[++found] = position;
    }
    listed[0] = found;
}

extern "C" __global__ void unravel(i64* out, const i64* listed, const i64* lengths, int rank) {
    const i64 column = thread_number(), found = listed[0];
    if (column >= found) return;
    i64 position = listed[column + 1];
    for (int axis = rank - 1; axis >= 0; --axis) {
        out[axis * found + column] = position % lengths[axis];
        position /= lengths[axis];
    }
}

extern "C" __global__ void copy_part(unsigned* out, const unsigned* whole, i64 rows, i64 width, i64 start,
                                     i64 whole_width, int fault) {
    const i64 element = thread_number();
    if (element >= (rows - (fault == skips_last_row && start > 0)) * width) return;
    out[element] = whole[element / width * whole_width + start + element % width];
}
