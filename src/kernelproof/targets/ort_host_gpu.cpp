// onnxruntime offers a plugin only the hardware that it finds in the machine. This library poses as the
// plugin, forwards to it, and offers it one NVIDIA GPU in place of the machine's own.
//
// onnxruntime's wheel has no headers. Its tables only grow, so the places below hold from API version 24 on.
#include <stddef.h>
#include <stdint.h>

namespace {

constexpr uint32_t kApiVersion = 24, kNvidia = 0x10de;
constexpr int kGpu = 1;  // OrtHardwareDeviceType
constexpr size_t kGetEpApi = 317;  // A slot of OrtApi.
constexpr size_t kCreateHardwareDevice = 16;  // A slot of OrtEpApi.
constexpr size_t kMostFactories = 16;

struct Status;
struct Hardware;
struct Factory;
using Table = void* const*;
using Supported = Status*(Factory*, const Hardware* const*, size_t, void**, size_t, size_t*);

struct ApiBase {
  Table (*api)(uint32_t version);
};

// The start of OrtEpFactory.
struct Factory {
  uint32_t version;
  void *name, *vendor;
  Supported* supported_devices;
};

using Create = Status*(const char*, const ApiBase*, const void*, Factory**, size_t, size_t*);
using Release = Status*(Factory*);

Create* plugin_create;
Release* plugin_release;
Hardware* gpu;
struct {
  Factory* factory;
  Supported* supported_devices;
} originals[kMostFactories];

Status* supported_devices(Factory* factory, const Hardware* const*, size_t, void** out, size_t room,
                          size_t* count) {
  auto* original = originals;
  while (original->factory != factory) ++original;
  return original->supported_devices(factory, &gpu, 1, out, room, count);
}

Status* make_gpu(Table api) {
  Table provider_api = reinterpret_cast<Table (*)()>(api[kGetEpApi])();
  auto create = reinterpret_cast<Status* (*)(int, uint32_t, uint32_t, const char*, const void*, Hardware**)>(
      provider_api[kCreateHardwareDevice]);
  return create(kGpu, kNvidia, 0, "NVIDIA", nullptr, &gpu);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void kp_forward_to(Create* create, Release* release) { plugin_create = create, plugin_release = release; }

Status* CreateEpFactories(const char* name, const ApiBase* base, const void* logger, Factory** factories,
                          size_t room, size_t* count) {
  if (Status* failure = gpu ? nullptr : make_gpu(base->api(kApiVersion))) return failure;
  room = room < kMostFactories ? room : kMostFactories;
  if (Status* failure = plugin_create(name, base, logger, factories, room, count)) return failure;
  for (size_t i = 0; i < *count; ++i) {
    // A plugin may give out the same factory each time.
    if (factories[i]->supported_devices == supported_devices) continue;
    originals[i] = {factories[i], factories[i]->supported_devices};
    factories[i]->supported_devices = supported_devices;
  }
  return nullptr;
}

Status* ReleaseEpFactory(Factory* factory) { return plugin_release(factory); }
}
#pragma GCC visibility pop
