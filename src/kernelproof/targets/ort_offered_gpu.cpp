// onnxruntime offers a plugin only the hardware that it finds in the machine. This library poses as the
// plugin, forwards to it, and offers it one NVIDIA GPU in place of any that the machine has.
//
// onnxruntime's wheel has no headers. Its tables only grow, so the places below hold from API version 24 on.
#include <stddef.h>
#include <stdint.h>

namespace {

constexpr uint32_t kApiVersion = 24, kNvidia = 0x10de;
constexpr int kGpu = 1;  // An OrtHardwareDeviceType.
// Slots of OrtApi, and one of OrtEpApi.
constexpr size_t kHardwareType = 307, kHardwareVendorId = 308, kGetEpApi = 317;
constexpr size_t kCreateHardwareDevice = 16;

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

// What a factory's own plugin does.
struct Original {
  Factory* factory;
  Supported* supported_devices;
  Release* release;
  Original* earlier;
};

Create* plugin_create;
Release* plugin_release;
Table api;
Hardware* gpu;
Original* latest;

Original* original_of(Factory* factory) {
  Original* original = latest;
  while (original->factory != factory) original = original->earlier;
  return original;
}

bool is_nvidia_gpu(const Hardware* device) {
  return reinterpret_cast<int (*)(const Hardware*)>(api[kHardwareType])(device) == kGpu &&
         reinterpret_cast<uint32_t (*)(const Hardware*)>(api[kHardwareVendorId])(device) == kNvidia;
}

Status* supported_devices(Factory* factory, const Hardware* const* found, size_t found_count, void** out,
                          size_t room, size_t* count) {
  auto offered = new const Hardware*[found_count + 1]{gpu};
  size_t offered_count = 1;
  for (size_t i = 0; i < found_count; ++i)
    if (!is_nvidia_gpu(found[i])) offered[offered_count++] = found[i];
  Status* status = original_of(factory)->supported_devices(factory, offered, offered_count, out, room, count);
  delete[] offered;
  return status;
}

Status* make_gpu() {
  Table provider_api = reinterpret_cast<Table (*)()>(api[kGetEpApi])();
  auto create = reinterpret_cast<Status* (*)(int, uint32_t, uint32_t, const char*, const void*, Hardware**)>(
      provider_api[kCreateHardwareDevice]);
  return create(kGpu, kNvidia, 0, "NVIDIA", nullptr, &gpu);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

// Names the plugin that the next registration is for.
void kp_forward_to(Create* create, Release* release) { plugin_create = create, plugin_release = release; }

Status* CreateEpFactories(const char* name, const ApiBase* base, const void* logger, Factory** factories,
                          size_t room, size_t* count) {
  api = base->api(kApiVersion);
  if (Status* failure = gpu ? nullptr : make_gpu()) return failure;
  if (Status* failure = plugin_create(name, base, logger, factories, room, count)) return failure;
  for (size_t i = 0; i < *count; ++i) {
    Factory* factory = factories[i];
    if (factory->supported_devices == supported_devices) continue;  // It was given out before.
    latest = new Original{factory, factory->supported_devices, plugin_release, latest};
    factory->supported_devices = supported_devices;
  }
  return nullptr;
}

Status* ReleaseEpFactory(Factory* factory) { return original_of(factory)->release(factory); }
}
#pragma GCC visibility pop
