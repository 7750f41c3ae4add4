// Copies and memsets. Each is checked when it is submitted, and again whenever a graph replays it.
#include <cstring>

#include "allocations.h"
#include "streams.h"

namespace kp::core {
namespace {

struct Side {
    Rows rows;
    size_t bytes;  // From its first byte to its last.
    bool writes;
    bool needs_device;

    Side(Rows rows, size_t width, size_t height, bool writes, bool needs_device)
        : rows(rows), writes(writes), needs_device(needs_device) {
        if (__builtin_mul_overflow(rows.pitch, height - 1, &bytes) || __builtin_add_overflow(bytes, width, &bytes))
            bytes = -1;
    }

    char* row(size_t number) const { return static_cast<char*>(rows.start) + number * rows.pitch; }

    bool is_valid(const char* verb, const Trace& trace, bool is_replay = false) const {
        const Allocation* first = memory().live(rows.start);
        // What the host sees of a variable is not where it lies on a GPU.
        const bool is_hidden = first && first->kind == Kind::variable && !first->is_revealed && !is_symbol;
        const bool is_read_only = first && first->is_read_only && !first->takes_copies;
        const bool is_forbidden = (is_hidden && needs_device) || (writes && is_read_only);
        if (first && first->holds(rows.start, bytes) && !is_forbidden) return true;
        const bool is_devices = memory().hidden.holds(rows.start) || memory().shared.holds(rows.start);
        if (!needs_device && !is_devices) return true;
        const std::string access = text("%s%s%s %s %s", is_replay ? "a graph's " : "a ", verb, trace.at().c_str(),
                                        writes ? "writes" : "reads", amount(bytes).c_str());
        const Diagnosis found =
            is_hidden ? hidden_variable(access, *first) : memory().diagnose(rows.start, access, writes);
        if (is_replay) report_fault(found.symptom, found.message);
        else refuse_call(found.symptom, found.message);
        return false;
    }

    bool is_symbol = false;
};

Error submit_copy(Side to, Side from, size_t width, size_t height, cudaStream_t handle) {
    Stream* stream;
    if (const Error error = stream_for_work(handle, stream)) return error;
    if (!to.rows.start || !from.rows.start) {
        remark("a copy with a null pointer was refused");
        return cudaErrorInvalidValue;
    }
    const Trace trace = Trace::here();
    if (!to.is_valid("copy", trace) || !from.is_valid("copy", trace)) return cudaErrorInvalidValue;
    return submit(handle, cudaGraphNodeTypeMemcpy, [=] {
        if (!to.is_valid("copy", trace, true) || !from.is_valid("copy", trace, true)) {
            sticky = cudaErrorIllegalAddress;
            return;
        }
        const Exposed target(to.rows.start, to.bytes), source(from.rows.start, from.bytes);
        for (size_t row = 0; row < height; ++row) memmove(to.row(row), from.row(row), width);
    });
}

bool writes_device(cudaMemcpyKind kind) { return kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice; }
bool reads_device(cudaMemcpyKind kind) { return kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice; }

}  // namespace

Error copy(Rows to, Rows from, size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
    if (unsigned(kind) > cudaMemcpyDefault) return cudaErrorInvalidMemcpyDirection;
    if (!width || !height) return cudaSuccess;
    if (width > to.pitch || width > from.pitch) return cudaErrorInvalidPitchValue;
    return submit_copy({to, width, height, true, writes_device(kind)}, {from, width, height, false, reads_device(kind)},
                       width, height, stream);
}

Error copy_of_variable(Span variable, size_t offset, void* other, size_t bytes, bool writes, cudaMemcpyKind kind,
                       cudaStream_t stream) {
    if (!bytes) return cudaSuccess;
    if (!variable.start) return cudaErrorInvalidSymbol;
    const cudaMemcpyKind with_host = writes ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
    if (kind != with_host && kind != cudaMemcpyDeviceToDevice && kind != cudaMemcpyDefault)
        return cudaErrorInvalidMemcpyDirection;
    if (offset > variable.bytes || bytes > variable.bytes - offset) {
        report_fault(writes ? "out-of-bounds write" : "out-of-bounds read",
                     text("a copy%s %s %s at offset %zu of %s", Trace::here().at().c_str(), writes ? "writes" : "reads",
                          amount(bytes).c_str(), offset, memory().starting_at(variable.start)->describe().c_str()));
        return cudaErrorInvalidValue;
    }
    Side symbol({variable.start + offset, bytes}, bytes, 1, writes, true);
    symbol.is_symbol = true;
    const Side plain({other, bytes}, bytes, 1, !writes, kind == cudaMemcpyDeviceToDevice);
    return writes ? submit_copy(symbol, plain, bytes, 1, stream) : submit_copy(plain, symbol, bytes, 1, stream);
}

Error fill(Rows rows, unsigned value, size_t width, size_t height, cudaStream_t handle, size_t element) {
    Stream* stream;
    if (!width || !height) return cudaSuccess;
    if (const Error error = stream_for_work(handle, stream)) return error;
    if (!rows.start || (height > 1 && width > rows.pitch)) {
        remark("a memset with a null pointer or too small a pitch was refused");
        return cudaErrorInvalidValue;
    }
    const Side to(rows, width, height, true, true);
    const Trace trace = Trace::here();
    if (!to.is_valid("memset", trace)) return cudaErrorInvalidValue;
    return submit(handle, cudaGraphNodeTypeMemset, [=] {
        if (!to.is_valid("memset", trace, true)) {
            sticky = cudaErrorIllegalAddress;
            return;
        }
        const Exposed target(rows.start, to.bytes);
        for (size_t row = 0; row < height; ++row) {
            char* start = static_cast<char*>(memcpy(to.row(row), &value, element));
            for (size_t done = element; done < width; done *= 2)
                memcpy(start + done, start, std::min(done, width - done));
        }
    });
}

}  // namespace kp::core
