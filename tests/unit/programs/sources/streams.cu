// Streams, events, and capture's rules.
#include <functional>
#include <thread>

#include "observing.h"

namespace {

__global__ void add(int* data, int amount) { atomicAdd(data, amount); }

cudaStream_t first, second, apart;
cudaEvent_t forked, joined, earlier;
int* data;

void ordinary() {
    float milliseconds = -1;
    cudaEvent_t start, end, untimed;
    cudaEventCreate(&start);
    cudaEventCreate(&end);
    cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming);
    SHOW(cudaEventQuery(start));
    SHOW(cudaEventElapsedTime(&milliseconds, start, end));
    cudaEventRecord(start, first);
    add<<<1, 2, 0, first>>>(data, 1);
    cudaEventRecord(untimed, first);
    SHOW(cudaStreamWaitEvent(second, untimed));
    add<<<1, 1, 0, second>>>(data, 10);
    int called = 0;
    SHOW(cudaStreamAddCallback(second, [](cudaStream_t, cudaError_t error, void* to) { *(int*)to = 1 + error; },
                               &called, 0));
    cudaEventRecord(end, second);
    SHOW(cudaEventSynchronize(end));
    SHOW(cudaStreamQuery(second));
    SHOW(cudaEventElapsedTime(&milliseconds, start, end));
    VALUE(milliseconds > 0 && called == 1);
    SHOW(cudaEventElapsedTime(&milliseconds, start, untimed));
    VALUE(fetched(data));
    SHOW(cudaEventRecord(nullptr));
    SHOW(cudaStreamDestroy(nullptr));
    cudaStream_t other;
    SHOW(cudaStreamCreateWithFlags(&other, 8));
}

void show_state(const char* name, cudaStream_t stream) {
    cudaStreamCaptureStatus status;
    const cudaError_t error = cudaStreamIsCapturing(stream, &status);
    const char* words[] = {"idle", "capturing", "invalid"};
    printf("%s is %s\n", name, error ? cudaGetErrorName(error) : words[status]);
    cudaGetLastError();
}

// Shows what becomes of a capture in which this is done.
void during_capture(const char* words, std::function<void()> act, cudaStream_t stream = first,
                    cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal) {
    heading(words);
    cudaGraph_t graph = nullptr;
    cudaStreamBeginCapture(stream, mode);
    add<<<1, 1, 0, stream>>>(data, 1);
    act();
    show_state("the stream", stream);
    SHOW(cudaStreamEndCapture(stream, &graph));
    size_t nodes = 0;
    if (graph) cudaGraphGetNodes(graph, nullptr, &nodes), cudaGraphDestroy(graph);
    VALUE(nodes);
}

void fork() {
    cudaEventRecord(forked, first);
    SHOW(cudaStreamWaitEvent(second, forked));
}

void join() {
    cudaEventRecord(joined, second);
    SHOW(cudaStreamWaitEvent(first, joined));
}

cudaGraphExec_t captured(std::function<void()> work, unsigned flags = 0) {
    cudaGraph_t graph;
    cudaGraphExec_t executable = nullptr;
    cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
    work();
    SHOW(cudaStreamEndCapture(first, &graph));
    SHOW(cudaGraphInstantiateWithFlags(&executable, graph, flags));
    SHOW(cudaGraphDestroy(graph));
    return executable;
}

#define ALONE(...) during_capture("alone", [&] { SHOW(__VA_ARGS__); })
#define APART(...) during_capture("on a non-blocking stream", [&] { SHOW(__VA_ARGS__); }, apart)

void rules() {
    int host, *extra = device_array<int>(1), *more;
    cudaGraph_t graph;
    cudaEvent_t event;
    const cudaGraphExec_t executable = captured([] { add<<<1, 1, 0, first>>>(data, 1); });
    cudaEventRecord(earlier, second);
    SHOW(cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal));
    SHOW(cudaStreamEndCapture(first, &graph));
    ALONE(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
    ALONE(cudaStreamSynchronize(first));
    ALONE(cudaStreamQuery(first));
    ALONE(cudaStreamSynchronize(second));
    ALONE(cudaStreamQuery(second));
    ALONE(cudaStreamSynchronize(0));
    ALONE(cudaDeviceSynchronize());
    ALONE(cudaMalloc(&more, 4));
    ALONE(cudaMallocHost(&more, 4));
    ALONE(cudaMallocManaged(&more, 4));
    ALONE(cudaFree(extra));
    ALONE(cudaFree(nullptr));
    ALONE(cudaFreeAsync(extra, first));
    ALONE(cudaMemcpy(&host, data, 4, cudaMemcpyDeviceToHost));
    ALONE(cudaMemcpyAsync(&host, data, 4, cudaMemcpyDeviceToHost, first));
    ALONE(cudaMemset(data, 0, 4));
    ALONE(cudaMemsetAsync(data, 0, 4, second));
    ALONE(cudaEventCreate(&event));
    ALONE(cudaStreamWaitEvent(first, event));
    ALONE(cudaEventQuery(earlier));
    ALONE(cudaEventSynchronize(earlier));
    ALONE(cudaStreamWaitEvent(first, earlier));
    ALONE(cudaGraphLaunch(executable, first));
    ALONE(cudaStreamAddCallback(first, [](cudaStream_t, cudaError_t, void*) {}, nullptr, 0));
    ALONE((add<<<1, 1>>>(data, 1), cudaGetLastError()));
    ALONE((add<<<0, 1, 0, first>>>(data, 1), cudaGetLastError()));
    ALONE((cudaEventRecord(forked, first), cudaEventQuery(forked)));
    ALONE((cudaEventRecord(forked, first), cudaEventSynchronize(forked)));
    ALONE((cudaEventRecord(forked, first), cudaStreamWaitEvent(0, forked)));
    SHOW(cudaEventQuery(forked));
    SHOW(cudaEventSynchronize(forked));
    SHOW(cudaStreamWaitEvent(second, forked));
    APART((add<<<1, 1>>>(data, 1), cudaGetLastError()));
    APART(cudaMemcpy(&host, data, 4, cudaMemcpyDeviceToHost));
    APART(cudaMemset(data, 0, 4));
    APART(cudaStreamSynchronize(0));
    APART((cudaEventRecord(forked, apart), cudaStreamWaitEvent(0, forked)));
    during_capture("the legacy stream", [] { show_state("it", 0); });
    during_capture("per thread", [] {}, cudaStreamPerThread);
    during_capture("work once invalid", [] {
        cudaStreamSynchronize(first);
        SHOW((cudaGetLastError(), add<<<1, 1, 0, first>>>(data, 1), cudaGetLastError()));
        SHOW(cudaEventRecord(forked, first));
        SHOW(cudaStreamSynchronize(first));
    });
    for (const auto mode :
         {cudaStreamCaptureModeGlobal, cudaStreamCaptureModeThreadLocal, cudaStreamCaptureModeRelaxed}) {
        during_capture("this thread allocates", [&] { SHOW(cudaMalloc(&more, 4)); }, first, mode);
        during_capture("another does", [&] { std::thread([&] { SHOW(cudaMalloc(&more, 4)); }).join(); }, first, mode);
    }
    during_capture("a relaxed thread", [&] {
        cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
        cudaThreadExchangeStreamCaptureMode(&mode);
        SHOW(cudaMalloc(&more, 4));
        cudaThreadExchangeStreamCaptureMode(&mode);
    });
    during_capture("fork and join",
                   [] { fork(), add<<<1, 1, 0, second>>>(data, 1), show_state("other", second), join(); });
    during_capture("fork with no work", [] { fork(); });
    during_capture("no join", [] { fork(), add<<<1, 1, 0, second>>>(data, 1); });
    show_state("other", second);
    during_capture("work after the join", [] { fork(), join(), add<<<1, 1, 0, second>>>(data, 1); });
    during_capture("ended elsewhere", [&] { fork(), SHOW(cudaStreamEndCapture(second, &graph)); });
    during_capture("two captures", [&] {
        cudaStreamBeginCapture(second, cudaStreamCaptureModeGlobal);
        add<<<1, 1, 0, second>>>(data, 1);
        fork();
        SHOW(cudaStreamEndCapture(second, &graph));
    });
    during_capture("ended by another thread",
                   [&] { std::thread([&] { SHOW(cudaStreamEndCapture(first, &graph)); }).join(); });
}

void replays() {
    int amount = 5, calls = 0, *pinned, *scratch;
    cudaMallocHost(&pinned, 8);
    cudaMemset(data, 0, 4);
    pinned[0] = 1;
    cudaGraphExec_t executable = captured([&] {
        cudaMemcpyAsync(data, pinned, 4, cudaMemcpyHostToDevice, first);
        fork();
        add<<<1, 1, 0, second>>>(data, amount);
        join();
        cudaMallocAsync(&scratch, 4, first);
        cudaMemcpyAsync(scratch, data, 4, cudaMemcpyDeviceToDevice, first);
        cudaMemcpyAsync(pinned + 1, scratch, 4, cudaMemcpyDeviceToHost, first);
        cudaFreeAsync(scratch, first);
        cudaLaunchHostFunc(first, [](void* count) { ++*static_cast<int*>(count); }, &calls);
    });
    VALUE(fetched(data));
    for (amount = 100; amount <= 200; amount += 100) {
        pinned[0] = amount;
        SHOW(cudaGraphLaunch(executable, second));
        cudaStreamSynchronize(second);
        printf("%d after %d calls\n", pinned[1], calls);
    }
    SHOW(cudaGraphExecDestroy(executable));
    for (const unsigned flags : {0, 1}) {
        executable = captured([&] { cudaMallocAsync(&scratch, 4, first); }, flags);
        SHOW(cudaGraphLaunch(executable, 0));
        SHOW(cudaGraphLaunch(executable, 0));
        SHOW(cudaFree(scratch));
    }
    executable = captured([] { add<<<1, 1, 0, first>>>(data, 1); });
    for (const int launches : {2, 1}) {
        cudaGraph_t graph;
        cudaGraphExecUpdateResultInfo info;
        cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
        for (int number = 0; number < launches; ++number) add<<<1, 1, 0, first>>>(data, 1000);
        cudaStreamEndCapture(first, &graph);
        SHOW(cudaGraphExecUpdate(executable, graph, &info));
        VALUE(info.result);
        cudaGraphLaunch(executable, first);
        VALUE(fetched(data));
    }
    SHOW(cudaGraphLaunch(nullptr, first));
}

}  // namespace

bool streams(const char* part) {
    if (strcmp(part, "streams")) return false;
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking);
    for (cudaEvent_t* event : {&forked, &joined, &earlier}) cudaEventCreate(event);
    data = device_array<int>(1);
    ordinary();
    replays();
    rules();
    return true;
}
