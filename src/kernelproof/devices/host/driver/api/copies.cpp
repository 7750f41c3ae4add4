// Copies and memsets. Work is over when it has been submitted, so those that wait use the default stream.
#include "api.h"

namespace kp::driver {

enum class Place : unsigned { host = 1, device, array, unified };

struct Copy3D {
    struct End {
        size_t x, y, z, level;
        Place place;
        char *host, *device;
        void *array, *reserved;
        size_t pitch, height;
    } from, to;
    size_t width, height, depth;
};

struct Copy2D {
    struct End {
        size_t x, y;
        Place place;
        char *host, *device;
        void* array;
        size_t pitch;
        operator Copy3D::End() const { return {x, y, 0, 0, place, host, device, array, nullptr, pitch, 0}; }
    } from, to;
    size_t width, height;
};

namespace {

// The pitch of a single row may be left at 0.
core::Rows plane_of(const Copy3D& copy, const Copy3D::End& end, size_t number) {
    char* start = end.place == Place::host ? end.host : end.device;
    const size_t pitch = end.pitch || copy.height > 1 || copy.depth > 1 ? end.pitch : end.x + copy.width;
    return {start ? start + ((end.z + number) * end.height + end.y) * pitch + end.x : nullptr, pitch};
}

Error copy_bytes(void* to, void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream,
                 const void* caller = __builtin_return_address(0)) {
    return on_stream(
        stream, [&](auto own) { return core::copy({to, bytes}, {from, bytes}, bytes, 1, kind, own); }, caller);
}

}  // namespace

Error submit_copy(const Copy3D* copy, cudaStream_t stream) {
    if (!copy) return cudaErrorInvalidValue;
    if (!copy->width || !copy->height || !copy->depth) return cudaSuccess;
    for (const Copy3D::End& end : {copy->from, copy->to}) {
        if (end.place == Place::array) return core::not_supported("CUDA arrays");
        if (end.place < Place::host || end.place > Place::unified) return cudaErrorInvalidValue;
        if (end.x + copy->width > plane_of(*copy, end, 0).pitch) return cudaErrorInvalidValue;
        if (copy->depth > 1 && end.y + copy->height > end.height) return cudaErrorInvalidValue;
    }
    const auto kind = cudaMemcpyKind((copy->to.place == Place::device) + 2 * (copy->from.place == Place::device));
    Error error = cudaSuccess;
    for (size_t number = 0; number < copy->depth && !error; ++number)
        error = core::copy(plane_of(*copy, copy->to, number), plane_of(*copy, copy->from, number), copy->width,
                           copy->height, kind, stream);
    return error;
}

Error submit_memset(const Memset& memset, cudaStream_t stream) {
    const size_t element = memset.element, pitch = memset.height > 1 ? memset.pitch : 0;
    const bool is_aligned =
        (element == 1 || element == 2 || element == 4) && (size_t(memset.start) | pitch) % element == 0;
    return require(is_aligned && memset.width < size_t(1) << 60) ?:
           core::fill({memset.start, pitch}, memset.value, memset.width * element, memset.height, stream, element);
}

}  // namespace kp::driver

#define KP_COPY(name, async_name, kind)                                                                       \
    KP_API name(void* to, void* from, size_t bytes) { return copy_bytes(to, from, bytes, kind, nullptr); }     \
    KP_API async_name(void* to, void* from, size_t bytes, cudaStream_t stream) {                               \
        return copy_bytes(to, from, bytes, kind, stream);                                                      \
    }
KP_COPY(cuMemcpy, cuMemcpyAsync, cudaMemcpyDefault)
KP_COPY(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, cudaMemcpyHostToDevice)
KP_COPY(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, cudaMemcpyDeviceToHost)
KP_COPY(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, cudaMemcpyDeviceToDevice)

KP_API cuMemcpyPeerAsync(void* to, ContextHandle, void* from, ContextHandle, size_t bytes, cudaStream_t stream) {
    return copy_bytes(to, from, bytes, cudaMemcpyDeviceToDevice, stream);
}

KP_API cuMemcpyPeer(void* to, ContextHandle, void* from, ContextHandle, size_t bytes) {
    return copy_bytes(to, from, bytes, cudaMemcpyDeviceToDevice, nullptr);
}

KP_API cuMemcpy3DAsync_v2(const Copy3D* copy, cudaStream_t stream) {
    return on_stream(stream, [&](auto own) { return submit_copy(copy, own); });
}

KP_API cuMemcpy2DAsync_v2(const Copy2D* copy, cudaStream_t stream) {
    if (!copy) return cudaErrorInvalidValue;
    const Copy3D whole = {copy->from, copy->to, copy->width, copy->height, 1};
    return on_stream(stream, [&](auto own) { return submit_copy(&whole, own); });
}

KP_API cuMemcpy3D_v2(const Copy3D* copy) { return cuMemcpy3DAsync_v2(copy, nullptr); }
KP_API cuMemcpy2D_v2(const Copy2D* copy) { return cuMemcpy2DAsync_v2(copy, nullptr); }
KP_ALIAS(cuMemcpy2DUnaligned_v2, cuMemcpy2D_v2)

#define KP_MEMSETS(bits, Value)                                                                                       \
    KP_API cuMemsetD2D##bits##Async(char* start, size_t pitch, Value value, size_t width, size_t height,              \
                                    cudaStream_t stream) {                                                            \
        const Memset memset = {start, pitch, value, sizeof value, width, height};                                     \
        return on_stream(stream, [&](auto own) { return submit_memset(memset, own); });                               \
    }                                                                                                                 \
    KP_API cuMemsetD2D##bits##_v2(char* start, size_t pitch, Value value, size_t width, size_t height) {              \
        return cuMemsetD2D##bits##Async(start, pitch, value, width, height, nullptr);                                 \
    }                                                                                                                 \
    KP_API cuMemsetD##bits##Async(char* start, Value value, size_t count, cudaStream_t stream) {                      \
        return cuMemsetD2D##bits##Async(start, 0, value, count, 1, stream);                                           \
    }                                                                                                                 \
    KP_API cuMemsetD##bits##_v2(char* start, Value value, size_t count) {                                             \
        return cuMemsetD##bits##Async(start, value, count, nullptr);                                                  \
    }
KP_MEMSETS(8, unsigned char)
KP_MEMSETS(16, unsigned short)
KP_MEMSETS(32, unsigned)

// The flag drops a memory barrier.
KP_API cuStreamWriteValue32_v2(cudaStream_t stream, char* place, unsigned value, unsigned flags) {
    return require(flags < 2) ?: cuMemsetD32Async(place, value, 1, stream);
}

KP_API cuStreamWriteValue64_v2(cudaStream_t stream, char* place, u64 value, unsigned flags) {
    return require(size_t(place) % sizeof value == 0) ?:
           cuStreamWriteValue32_v2(stream, place + 4, value >> 32, flags) ?:
           cuStreamWriteValue32_v2(stream, place, value, flags);
}
KP_ALIAS(cuStreamWriteValue32, cuStreamWriteValue32_v2)
KP_ALIAS(cuStreamWriteValue64, cuStreamWriteValue64_v2)
