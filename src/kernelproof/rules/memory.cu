// A launch rule's fill and copy. As kernels, they are recorded in a graph like any other launch.
namespace kernelproof {

struct alignas(16) Chunk {
    unsigned char bytes[16];
};
struct Pattern {
    unsigned char bytes[16];
};

// Whole chunks where `aligned`, so that they cost about what the runtime's own calls do; then single bytes.
template <class OnChunk, class OnByte>
__device__ void for_each(long long nbytes, bool aligned, OnChunk on_chunk, OnByte on_byte) {
    const long long first = (long long)blockIdx.x * blockDim.x + threadIdx.x, step = (long long)gridDim.x * blockDim.x;
    const long long chunks = aligned ? nbytes / 16 : 0;
    for (long long i = first; i < chunks; i += step) on_chunk(i);
    for (long long i = 16 * chunks + first; i < nbytes; i += step) on_byte(i);
}

__device__ inline bool is_aligned(const void* pointer) { return (unsigned long long)pointer % 16 == 0; }

__global__ void fill_bytes(unsigned char* target, Pattern pattern, long long nbytes) {
    Chunk chunk;
    for (int i = 0; i < 16; ++i) chunk.bytes[i] = pattern.bytes[i];
    for_each(
        nbytes, is_aligned(target), [&](long long i) { reinterpret_cast<Chunk*>(target)[i] = chunk; },
        [&](long long i) { target[i] = pattern.bytes[i % 16]; });
}

__global__ void copy_bytes(unsigned char* target, const unsigned char* source, long long nbytes) {
    for_each(
        nbytes, is_aligned(target) && is_aligned(source),
        [&](long long i) { reinterpret_cast<Chunk*>(target)[i] = reinterpret_cast<const Chunk*>(source)[i]; },
        [&](long long i) { target[i] = source[i]; });
}

}  // namespace kernelproof
