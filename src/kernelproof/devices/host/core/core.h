// The host device as a whole GPU: memory, streams, events, capture, graphs and the sticky fault.
// An API is a thin layer over this. It opens a `Call`, and unless that has an error, calls one of these functions.
// Work runs when it is submitted, unless it is captured.
#pragma once

#include <functional>
#include <string>

#include "../include/driver_types.h"
#include "../include/kp/function.h"
#include "../runtime/launch.h"

namespace kp::core {

using Error = cudaError_t;

// Holds the device for one call of an API. `caller` is that call's return address.
class Call {
public:
    explicit Call(const void* caller);
    ~Call();
    Error error() const;  // Why the call may not go ahead.
};

Error synchronize_device();
void reset_device();
bool is_sanitizing();

// Printed when the process ends. Returns cudaErrorNotSupported.
Error not_supported(const char* what);
// The program has been told why its last launch was refused.
void refusal_was_read();
// Prints what is left to say, and gives the status that the process has to end with.
int final_status(int status);

// Memory.
enum class Kind { device, managed, pinned, registered, variable, managed_variable, kernel_heap };
struct Rows {
    void* start;
    size_t pitch;
};
struct Variable {
    char* start;
    size_t bytes;
};

Error allocate(void** pointer, size_t bytes, Kind kind);
Error release(void* pointer, Kind kind);
Error allocate_in_order(void** pointer, size_t bytes, cudaStream_t stream);
Error release_in_order(void* pointer, cudaStream_t stream);
Error pin(void* pointer, size_t bytes);
Error unpin(void* pointer);
void* allocate_for_kernel(size_t bytes);
void release_for_kernel(void* pointer);
void add_variable(const void* start, size_t bytes, const char* name, bool is_managed);
// No start if there is none. Once `revealed`, the program may pass its address to kernels.
Variable find_variable(const void* start, bool revealed);
cudaMemoryType memory_type(const void* pointer, size_t bytes = 1);
size_t total_memory();
size_t free_memory();
Error copy(Rows to, Rows from, size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t stream);
Error copy_of_variable(Variable, size_t offset, void* other, size_t bytes, bool writes, cudaMemcpyKind, cudaStream_t);
Error fill(Rows to, int value, size_t width, size_t height, cudaStream_t stream);

// Kernels. The arguments are copied.
Error launch(const Function& function, const Shape& shape, void* const* arguments, cudaStream_t stream);

// Streams and events.
struct StreamFacts {
    unsigned flags;
    int priority;
};
Error create_stream(cudaStream_t* stream, StreamFacts facts);
Error describe_stream(cudaStream_t stream, StreamFacts& facts);
Error destroy_stream(cudaStream_t stream);
Error synchronize_stream(cudaStream_t stream);
Error call_host(cudaStream_t stream, std::function<void()> function, bool may_capture);
Error create_event(cudaEvent_t* event, unsigned flags);
Error destroy_event(cudaEvent_t event);
Error record_event(cudaEvent_t event, cudaStream_t stream);
Error wait_for_event(cudaStream_t stream, cudaEvent_t event);
Error synchronize_event(cudaEvent_t event);
Error time_between(float* milliseconds, cudaEvent_t start, cudaEvent_t end);

// Capture and graphs.
Error begin_capture(cudaStream_t stream, cudaStreamCaptureMode mode);
Error end_capture(cudaStream_t stream, cudaGraph_t* graph);
Error capture_status(cudaStream_t stream, cudaStreamCaptureStatus* status, u64* id);
void exchange_capture_mode(cudaStreamCaptureMode& mode);
Error list_nodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count);
cudaGraphNodeType type_of(cudaGraphNode_t node);
Error clone_graph(cudaGraph_t* clone, cudaGraph_t graph);
Error destroy_graph(cudaGraph_t graph);
Error instantiate(cudaGraphExec_t* executable, cudaGraph_t graph, bool frees_on_launch);
Error update(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphExecUpdateResult& result);
Error replay(cudaGraphExec_t executable, cudaStream_t stream);
Error check_executable(cudaGraphExec_t executable);
Error destroy_executable(cudaGraphExec_t executable);

}  // namespace kp::core
