#include "shared.h"

#include "accesses.h"
#include "block.h"
#include "faults.h"

namespace kp {
namespace shared {
namespace {

constexpr size_t end_in_slot = slot_bytes * 3 / 4;  // What lies after it is never mapped.
constexpr char too_much[] = "too much shared memory";

// Shared memory that is declared outside any function.
SharedVariable* file_scope_variables;
struct Follower {
    void** pointer;
    Follower* next;
}* followers;

Slot* dynamic;
size_t static_bytes, total_limit;
u64 first_block;

char* end_of(const Slot& slot) { return range + (&slot - slots) * slot_bytes + end_in_slot; }

char* page_of(char* address) { return reinterpret_cast<char*>(size_t(address) & -sysconf(_SC_PAGESIZE)); }

Slot& new_slot(size_t capacity, const char* name) {
    const size_t affordable = address_limit() / 16 / slot_bytes;
    static const size_t slots_reserved = affordable < slot_count ? affordable : slot_count;
    if (!range) range = reserve(slot_bytes * slots_reserved);
    if (slots_used == slots_reserved) out_of_memory();
    Slot& slot = slots[slots_used++] = {nullptr, 0, name};
    char* first_page = page_of(end_of(slot) - capacity);
    make_usable(first_page, end_of(slot) - first_page);
    return slot;
}

// As close to the guard page as alignment allows. AddressSanitizer is told of the slack.
void* place(Slot& slot, size_t bytes, size_t alignment) {
    slot.start = end_of(slot) - ((bytes + alignment - 1) & -alignment);
    slot.bytes = bytes;
    if (__asan_poison_memory_region) {
        __asan_poison_memory_region(page_of(slot.start), end_of(slot) - page_of(slot.start));
        __asan_unpoison_memory_region(slot.start, bytes);
    }
    return slot.start;
}

// Null, or what is wrong.
const char* excess(size_t dynamic_bytes) {
    static char text[160];
    if (static_bytes > max_static_shared)
        snprintf(text, sizeof text, "%zu bytes of static shared memory exceed %u", static_bytes, max_static_shared);
    else if (static_bytes + dynamic_bytes > total_limit)
        snprintf(text, sizeof text, "%zu bytes of static and %zu of dynamic shared memory exceed %zu", static_bytes,
                 dynamic_bytes, total_limit);
    else return nullptr;
    return text;
}

}  // namespace

void describe(const Slot& slot, const void* address, char* text, size_t size) {
    snprintf(text, size, "byte %td of %s%s (%zu bytes)", static_cast<const char*>(address) - slot.start,
             slot.name ? "the shared variable " : "dynamic shared memory", slot.name ? slot.name : "", slot.bytes);
}

bool start_launch(unsigned dynamic_bytes, unsigned limit) {
    static_bytes = first_block = 0;
    total_limit = limit < max_block_shared ? limit : max_block_shared;
    if (const char* problem = excess(dynamic_bytes)) return fail(too_much, problem);
    if (!dynamic) dynamic = &new_slot(max_block_shared, nullptr);
    position.dynamic_shared = place(*dynamic, dynamic_bytes, 16);
    for (Follower* follower = followers; follower; follower = follower->next) *follower->pointer = dynamic->start;
    return true;
}

void start_block() {
    if (!first_block) first_block = position.block_serial;
    memset(dynamic->start, block.poison, dynamic->bytes);
    for (SharedVariable* variable = file_scope_variables; variable; variable = variable->next)
        memset(variable->data, block.poison, variable->bytes);
}

}  // namespace shared

SharedVariable::SharedVariable(u64 bytes, u64 alignment, const char* name) : bytes(bytes) {
    if (alignment < 16) alignment = 16;
    data = shared::place(shared::new_slot((bytes + alignment - 1) & -alignment, name), bytes, alignment);
    // What the compiler writes to set up its statics, from here to `use`, is not the kernel's doing.
    if (in_kernel()) tracing.paused = true;
}

void SharedVariable::use() {
    if (!in_kernel()) {
        next = shared::file_scope_variables;
        shared::file_scope_variables = this;
        return;
    }
    tracing.paused = false;
    if (used_by < shared::first_block) shared::static_bytes += bytes;
    if (const char* problem = shared::excess(shared::dynamic->bytes)) fault(shared::too_much, problem, {});
    used_by = position.block_serial;
    memset(data, block.poison, bytes);
}

void use_dynamic_shared(void** pointer) {
    *pointer = position.dynamic_shared;
    if (in_kernel()) return;
    auto* follower = static_cast<shared::Follower*>(malloc(sizeof(shared::Follower)));
    *follower = {pointer, shared::followers};
    shared::followers = follower;
}

bool is_shared(const void* address) { return shared::slot_of(address); }
bool is_local(const void* address) { return Fiber::is_running(address); }

}  // namespace kp
