// Puts a race into words.
#include "block.h"
#include "faults.h"
#include "ordering.h"
#include "races.h"
#include "shared.h"

namespace kp::races {

bool report(const Race& race) {
    static constexpr const char* names[] = {"read",           "volatile read", "write",
                                            "volatile write", "atomic",        "block-scope atomic"};
    const char* line = source_line(code_of(race.earlier, race.code));
    const uint3 other_block = ordering.block_of(race.earlier), other = block.threads[race.earlier.thread].index;
    const shared::Slot* slot = shared::slot_of(race.address);
    char place[256] = "", detail[sizeof Fault::detail];
    if (slot) shared::describe(*slot, race.address, place, sizeof place);
    snprintf(detail, sizeof detail, "this %s%s%s races with the %s at %s by block (%u, %u, %u), thread (%u, %u, %u)",
             names[int(race.later.kind)], slot ? " of " : "", place, names[int(race.earlier.kind)],
             *line ? line : "an unknown line", other_block.x, other_block.y, other_block.z, other.x, other.y, other.z);
    position.block = ordering.block_of(race.later);
    position.thread = block.threads[race.later.thread].index;
    Calls calls;
    calls.add(race.code);
    if (slot) return fail("sanitizer: shared memory race", detail, {}, nullptr, calls);
    return fail("sanitizer: global memory race", detail, {}, race.address, calls);
}

}  // namespace kp::races
