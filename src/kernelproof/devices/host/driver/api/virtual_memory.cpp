// Virtual memory management.
#include "api.h"

namespace {

constexpr int pinned_backing = 1;

struct BackingProperties {
    int type, handle_types;
    cudaMemLocation location;
    u64 options[2];
};

struct Grant {
    cudaMemLocation location;
    core::Permission permission;
};

Error check_location(cudaMemLocation location) {
    if (location.type > cudaMemLocationTypeDevice) return core::not_supported("virtual memory on the host");
    return require(location.type) ?: check_device(location.id);
}

Error check_properties(const BackingProperties* wanted) {
    return require(wanted && wanted->type == pinned_backing) ?: check_location(wanted->location);
}

}  // namespace

KP_API cuMemGetAllocationGranularity(size_t* bytes, const BackingProperties* wanted, unsigned option) {
    return query([&] { return require(option < 2) ?: check_properties(wanted) ?: give(bytes, core::granule); });
}

// The address is a hint, which is not taken.
KP_API cuMemAddressReserve(void** start, size_t bytes, size_t alignment, void*, u64 flags) {
    return by_handle([&] { return require(!flags) ?: core::reserve_addresses(start, bytes, alignment); });
}

KP_API cuMemCreate(core::Backing* backing, size_t bytes, const BackingProperties* wanted, u64 flags) {
    return by_handle([&] {
        return require(!flags) ?: check_properties(wanted) ?: core::create_backing(backing, bytes);
    });
}

// No handle can be shared, whatever was asked for.
KP_API cuMemGetAllocationPropertiesFromHandle(BackingProperties* answer, core::Backing backing) {
    const BackingProperties of_all = {pinned_backing, 0, {cudaMemLocationTypeDevice, 0}};
    return by_handle([&] { return core::check_backing(backing) ?: give(answer, of_all); });
}

KP_API cuMemMap(char* start, size_t bytes, size_t offset, core::Backing backing, u64 flags) {
    return by_handle([&] {
        return require(!flags) ?: require(!offset, cudaErrorNotSupported) ?: core::map({start, bytes}, backing);
    });
}

KP_API cuMemSetAccess(char* start, size_t bytes, const Grant* grants, size_t count) {
    return by_handle([&] {
        Error error = require(grants && count);
        for (const Grant* grant = grants; !error && grant < grants + count; ++grant)
            error = check_location(grant->location) ?:
                    require(unsigned(grant->permission) < 2 || grant->permission == core::Permission::read_and_write) ?:
                    core::set_permission({start, bytes}, grant->permission);
        return error;
    });
}

KP_API cuMemGetAccess(u64* flags, const cudaMemLocation* location, void* address) {
    core::Permission permission;
    return by_handle([&] {
        return require(location) ?: check_location(*location) ?: core::permission_at(address, permission) ?:
               give(flags, permission);
    });
}

KP_API cuMemRetainAllocationHandle(core::Backing* backing, void* address) {
    return by_handle([&] { return core::retain_backing(backing, address); });
}

KP_API cuMemUnmap(char* start, size_t bytes) { return by_handle([&] { return core::unmap({start, bytes}); }); }
KP_API cuMemRelease(core::Backing backing) { return by_handle([&] { return core::release_backing(backing); }); }

KP_API cuMemAddressFree(char* start, size_t bytes) {
    return by_handle([&] { return core::free_addresses({start, bytes}); });
}
