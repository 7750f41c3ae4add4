// A plugin provider with one kernel, float32 Neg, that computes on the CPU. Its "graph" is the addresses of
// a run. $SMALL_PLUGIN names a way in which it differs from a right one.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <vector>

namespace {

void* const* api;

// onnxruntime's wheel has no headers, so its functions are called by their slots.
template <typename Result = void*, typename... Arguments>
Result call(void* const* table, int slot, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(table[slot])(arguments...);
}
enum Api {
  kCreateStatus = 0, kTensorData = 51, kRank = 61, kDimensions = 62, kElementCount = 64, kTypeAndShape = 65,
  kInput = 90, kOutput = 91, kReleaseTypeAndShape = 99, kHasConfigEntry = 237, kHardwareType = 307,
  kGetEpApi = 317, kNodeCount = 344, kNodes = 345, kOperatorType = 350,
};
enum EpApi { kCreateEpDevice = 0, kAddNodesToFuse = 2 };

bool is(const char* way) { return getenv("SMALL_PLUGIN") && !strcmp(getenv("SMALL_PLUGIN"), way); }
void* failure(const char* message) { return call(api, kCreateStatus, 1, message); }
void* const* provider_api() { return call<void* const*>(api, kGetEpApi); }
const char* name(void*) { return "small"; }
void* nothing() { return nullptr; }

bool has_broken_capture;

struct Provider;
struct Kernel {
  uint32_t version = 24;
  void *create_state, *compute, *release_state;
  Provider* provider;
};

struct Provider {
  uint32_t version = 26;
  void* slots[32] = {};
  Kernel kernel;
  bool wants_graph = false, has_claimed = false;
  int runs = 0;
  float *x = nullptr, *y = nullptr;
  std::vector<float> x_at_capture;
};

void* compute(Kernel* kernel, void*, void* context) {
  Provider* self = kernel->provider;
  if (has_broken_capture) return failure("CUDA failure 901: a previous error during capture");
  if (++self->runs == 2 && self->wants_graph) {
    has_broken_capture = is("synchronises");
    if (has_broken_capture) return failure("CUDA failure 900: not permitted when stream is capturing");
    if (is("faults in capture")) return failure("CUDA failure 700: an illegal memory access");
  }
  if (is("gives no output")) return nullptr;
  void *input, *output, *form;
  size_t rank, count;
  int64_t shape[64];
  call(api, kInput, context, size_t{0}, &input);
  call(api, kTypeAndShape, input, &form);
  call(api, kRank, form, &rank);
  call(api, kDimensions, form, shape, rank);
  call(api, kElementCount, form, &count);
  call(api, kReleaseTypeAndShape, form);
  if (void* status = call(api, kOutput, context, size_t{0}, shape, rank, &output)) return status;
  call(api, kTensorData, input, &self->x);
  call(api, kTensorData, output, &self->y);
  self->x_at_capture.assign(self->x, self->x + count);
  for (size_t i = 0; i < count; ++i) self->y[i] = is("wrong") ? self->x[i] : -self->x[i];
  return nullptr;
}

void* replay(Provider* self, int) {
  if (is("fails on replay")) return failure("the graph is gone");
  const float* x = is("stale") ? self->x_at_capture.data() : self->x;
  for (size_t i = 0; i < self->x_at_capture.size(); ++i)
    if (x[i] != 0 || !is("skips zeros")) self->y[i] = is("wrong") ? x[i] : -x[i];
  return nullptr;
}

// The greedy one takes the nodes that a function expands to.
void* claim(Provider* self, void* graph, void* claims) {
  size_t count;
  call(api, kNodeCount, graph, &count);
  std::vector<void*> nodes(count);
  call(api, kNodes, graph, nodes.data(), count);
  for (void*& node : nodes) {
    const char* op;
    call(api, kOperatorType, node, &op);
    self->has_claimed = is("greedy") ? strcmp(op, "Mish") : !strcmp(op, "Neg");
    if (self->has_claimed) call(provider_api(), kAddNodesToFuse, claims, &node, size_t{1}, nullptr);
  }
  return nullptr;
}

void* compile(Provider* self, void*, void*, size_t count, Kernel** kernels, void*) {
  self->kernel = {24, (void*)nothing, (void*)compute, (void*)nothing, self};
  for (size_t i = 0; i < count; ++i) kernels[i] = &self->kernel;
  return nullptr;
}

bool captures(Provider* self) {
  return self->wants_graph && !is("ignores the option") && !(is("changes its mind") && self->has_claimed);
}
bool has_captured(Provider* self, int) { return self->runs >= 2; }

void* create_provider(void*, void*, void*, size_t, void* options, void*, Provider** out) {
  if (is("makes no session")) return failure("the licence has run out");
  int wants_graph;
  call(api, kHasConfigEntry, options, "ep.small.enable_cuda_graph", &wants_graph);
  if (wants_graph && is("refuses the option")) return failure("unknown option");
  Provider* self = *out = new Provider;
  self->wants_graph = wants_graph;
  self->slots[0] = (void*)name, self->slots[1] = (void*)claim, self->slots[2] = (void*)compile;
  self->slots[3] = (void*)nothing;
  self->slots[16] = (void*)captures, self->slots[17] = (void*)has_captured, self->slots[18] = (void*)replay;
  return nullptr;
}

void release_provider(void*, Provider* self) { delete self; }
const char* version(void*) { return "1.2.3"; }

void* supported_devices(void* factory, void** hardware, size_t count, void** out, size_t, size_t* taken) {
  int wanted = is("for a GPU") ? 1 : is("for absent hardware") ? -1 : 0;
  *taken = 0;
  for (size_t i = 0; i < count && !*taken; ++i)
    if (call<int>(api, kHardwareType, hardware[i]) == wanted)
      call(provider_api(), kCreateEpDevice, factory, hardware[i], nullptr, nullptr, &out[(*taken)++]);
  return nullptr;
}

void* no_allocator(void*, void*, void*, void** out) { return *out = nullptr; }
void* no_transfer(void*, void** out) { return *out = nullptr; }

struct Factory {
  uint32_t ort_version = 24;
  void* slots[32] = {(void*)name,    (void*)name,    (void*)supported_devices, (void*)create_provider,
                     (void*)release_provider, (void*)nothing, (void*)version,  nullptr,
                     (void*)no_allocator,     (void*)nothing, (void*)no_transfer, (void*)nothing};
};

}  // namespace

extern "C" void* CreateEpFactories(const char*, void* const* base, void*, Factory** out, size_t, size_t* count) {
  api = call<void* const*>(base, 0, 24u);
  if (is("does not start")) return failure("no driver");
  *out = new Factory, *count = 1;
  return nullptr;
}

extern "C" void* ReleaseEpFactory(Factory* factory) {
  delete factory;
  return nullptr;
}
