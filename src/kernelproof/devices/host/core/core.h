// The host device as a whole GPU: memory, streams, events, capture, graphs and the sticky fault.
// An API is a thin layer over this. It opens a `Call`, and unless that has an error, calls one of these functions.
// Work runs when it is submitted, unless it is captured.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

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

// Before the first call. With `results_are_read`, each call's error is taken to reach the program, as the driver API's
// do. A call that CUDA would refuse is then no fault, and a launch that cannot be run is refused.
void start(bool results_are_read);
Error synchronize_device();
void reset_device();
bool is_sanitizing();

// Tells whoever started the process. host/reports.py lists the kinds.
void record(const char* kind, const char* symptom = "", const std::string& message = "");
// Named when the run ends. Returns cudaErrorNotSupported.
Error not_supported(const std::string& what);
// For work that is given up, so that the run ends with status 2. Returns cudaErrorNotSupported.
Error report_not_run(const std::string& reason);
// The program has been told why its last launch was refused.
void refusal_was_read();
// Prints what is left to say, and gives the status that the process has to end with.
int final_status(int status);

// Memory.
enum class Kind { device, managed, pinned, registered, variable, managed_variable, kernel_heap, mapped };
struct Rows {
    void* start;
    size_t pitch;
};
struct Span {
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
enum class Writers { all, host, none };
void add_variable(const void* start, size_t bytes, const char* name, bool is_managed, Writers = Writers::all);
void set_variable_live(const void* start, bool is_live);
// No start if there is none. Once `revealed`, the program may pass its address to kernels.
Span find_variable(const void* start, bool revealed);
cudaMemoryType memory_type(const void* pointer, size_t bytes = 1);
// The live allocation that holds the address. No start if there is none.
Span allocation_at(const void* pointer);
size_t total_memory();
size_t free_memory();
Error copy(Rows to, Rows from, size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t stream);
Error copy_of_variable(Span, size_t offset, void* other, size_t bytes, bool writes, cudaMemcpyKind, cudaStream_t);
// With the lowest `element` bytes of `value`, over and over. `width` is in bytes.
Error fill(Rows to, unsigned value, size_t width, size_t height, cudaStream_t stream, size_t element = 1);

// Virtual memory.
constexpr size_t granule = 2 << 20;
using Backing = struct BackingHandle*;
enum class Permission { none, read, read_and_write = 3 };

Error reserve_addresses(void** start, size_t bytes, size_t alignment);
Error free_addresses(Span range);
Error create_backing(Backing* backing, size_t bytes);
Error retain_backing(Backing* backing, const void* address);
Error release_backing(Backing backing);
Error map(Span range, Backing backing);
Error unmap(Span range);
Error set_permission(Span range, Permission permission);
Error permission_at(const void* address, Permission& permission);
// No start if there is none.
Span mapping_at(const void* address);
Span reservation_at(const void* address);
Error check_backing(Backing backing);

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
// In a capture, these make a node, so that the graph has the event in common with work outside it.
Error record_external_event(cudaEvent_t event, cudaStream_t stream);
Error wait_for_external_event(cudaStream_t stream, cudaEvent_t event);
Error synchronize_event(cudaEvent_t event);
Error time_between(float* milliseconds, cudaEvent_t start, cudaEvent_t end);

// Capture and graphs.
using Nodes = std::vector<cudaGraphNode_t>;
struct Edge {
    cudaGraphNode_t from, to;
};
// The graph that a stream adds to, and what its next node will depend on. Null, unless it captures.
struct Front {
    cudaGraph_t graph;
    const Nodes* dependencies;
};
// What a graph keeps alive for the program, and how many times. Its clones and executables do too.
using References = std::map<std::shared_ptr<void>, size_t>;
// Submits the work of one node. It is recorded, and not run.
using NodeWork = std::function<Error(cudaStream_t)>;

Error begin_capture(cudaStream_t stream, cudaStreamCaptureMode mode);
Error end_capture(cudaStream_t stream, cudaGraph_t* graph);
Error capture_status(cudaStream_t stream, cudaStreamCaptureStatus* status, u64* id);
// For a call, such as an allocation, that a capture would miss. If one forbids it, that capture becomes invalid.
Error unsafe_during_capture();
Front front_of(cudaStream_t stream);
Error depend_on(cudaStream_t stream, const Nodes& nodes, bool replaces);
void exchange_capture_mode(cudaStreamCaptureMode& mode);

Error create_graph(cudaGraph_t* graph);
Error clone_graph(cudaGraph_t* clone, cudaGraph_t graph);
Error destroy_graph(cudaGraph_t graph);
Error add_node(cudaGraphNode_t* node, cudaGraph_t graph, const Nodes& dependencies, NodeWork);
Error submit_child(cudaGraph_t graph, cudaStream_t stream);
Error replace_node(cudaGraphNode_t node, NodeWork);
Error destroy_node(cudaGraphNode_t node);
// Fails if that changes nothing.
Error set_edge(cudaGraph_t graph, Edge edge, bool exists);
Error list_nodes(cudaGraph_t graph, Nodes& nodes);
Error list_edges(cudaGraph_t graph, std::vector<Edge>& edges);
Error type_of(cudaGraphNode_t node, cudaGraphNodeType* type);
// Null if there is none.
References* references_of(cudaGraph_t graph);
cudaGraph_t graph_of(cudaGraphNode_t node);
cudaGraphNode_t find_in_clone(cudaGraphNode_t original, cudaGraph_t clone);

Error instantiate(cudaGraphExec_t* executable, cudaGraph_t graph, bool frees_on_launch);
Error replace_node(cudaGraphExec_t executable, cudaGraphNode_t node, NodeWork);
Error enable_node(cudaGraphExec_t executable, cudaGraphNode_t node, bool is_enabled);
Error update(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphExecUpdateResult& result);
Error replay(cudaGraphExec_t executable, cudaStream_t stream);
Error check_executable(cudaGraphExec_t executable);
Error destroy_executable(cudaGraphExec_t executable);

}  // namespace kp::core
