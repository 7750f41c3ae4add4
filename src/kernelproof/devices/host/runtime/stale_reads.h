// A plain read that races with an atomic may be the start of a compare-and-swap loop, even in a thread that then
// finds nothing to do. So it is only a suspect until the launch ends, and is excused if, in any thread, a
// conditional atomic followed a read on its line.
#pragma once

#include "races.h"

namespace kp::races {

class StaleReads {
public:
    void suspect(const Race& race) {
        for (const Race& other : suspects)
            if (read_of(other).code == read_of(race).code) return;
        suspects.add(race);
    }

    void allow(const Record& read) {
        if (!is_allowed(read)) allowed.add(read);
    }

    const Race* first_unexcused() const {
        for (const Race& race : suspects)
            if (!is_allowed(read_of(race)) && !is_line_allowed(read_of(race), race.code)) return &race;
        return nullptr;
    }

private:
    List<Race> suspects;
    List<Record> allowed;

    static const Record& read_of(const Race& race) { return race.later.kind == Kind::read ? race.later : race.earlier; }

    bool is_allowed(const Record& read) const {
        for (const Record& other : allowed)
            if (other.code == read.code) return true;
        return false;
    }

    // Inlining and unrolling make several reads of one line.
    bool is_line_allowed(const Record& read, const void* nearby) const {
        const char* line = source_line(code_of(read, nearby));
        for (const Record& other : allowed)
            if (*line && !strcmp(line, source_line(code_of(other, nearby)))) return true;
        return false;
    }
};

}  // namespace kp::races
