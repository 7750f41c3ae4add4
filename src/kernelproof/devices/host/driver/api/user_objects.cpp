// A program's own resources, which live for as long as it or a graph refers to them.
#include <climits>

#include "api.h"

namespace {

using UserObject = struct UserObjectTag*;

auto& user_objects() { return lasting<Handles<UserObject, std::weak_ptr<void>>>(); }
auto& programs_references() { return lasting<core::References>(); }

// Moves references between two holders, either of which may be none.
Error transfer(UserObject handle, unsigned count, core::References* from, core::References* to) {
    const std::weak_ptr<void>* known = user_objects().find(handle);
    if (!known || !count || count > INT_MAX) return cudaErrorInvalidValue;
    const std::shared_ptr<void> object = known->lock();
    if (from && (!from->count(object) || from->at(object) < count)) return cudaErrorInvalidValue;
    if (from && !(from->at(object) -= count)) from->erase(object);
    if (to) (*to)[object] += count;
    return cudaSuccess;
}

}  // namespace

KP_API cuUserObjectCreate(UserObject* handle, void* data, cudaHostFn_t destroy, unsigned count, unsigned flags) {
    constexpr unsigned needs_no_wait = 1;
    return by_handle([&] {
        if (!handle || !destroy || !count || count > INT_MAX || flags != needs_no_wait) return cudaErrorInvalidValue;
        const UserObject made = *handle = user_objects().add({});
        const std::shared_ptr<void> object(made, [=](void*) { user_objects().items.erase(made), destroy(data); });
        *user_objects().find(made) = object;
        return transfer(made, count, nullptr, &programs_references());
    });
}

KP_API cuUserObjectRetain(UserObject object, unsigned count) {
    return by_handle([&] { return transfer(object, count, nullptr, &programs_references()); });
}

KP_API cuUserObjectRelease(UserObject object, unsigned count) {
    return by_handle([&] { return transfer(object, count, &programs_references(), nullptr); });
}

KP_API cuGraphRetainUserObject(cudaGraph_t graph, UserObject object, unsigned count, unsigned moves) {
    return by_handle([&] {
        core::References* own = core::references_of(graph);
        return require(own && moves < 2) ?: transfer(object, count, moves ? &programs_references() : nullptr, own);
    });
}

KP_API cuGraphReleaseUserObject(cudaGraph_t graph, UserObject object, unsigned count) {
    return by_handle([&] {
        core::References* own = core::references_of(graph);
        return require(own) ?: transfer(object, count, own, nullptr);
    });
}
