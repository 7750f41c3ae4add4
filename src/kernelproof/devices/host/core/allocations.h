// Every piece of memory that the device knows, and what to say of an address that lies in none.
#pragma once

#include "arena.h"
#include "reports.h"

namespace kp::core {

constexpr int poison = 0xff;  // NaN as any float, -1 as an integer, and no address as a pointer.

struct Allocation {
    char* start;
    size_t bytes;
    Kind kind;
    bool is_live = true;
    bool is_graphs = false;    // Each replay allocates it again, at the same address.
    bool is_revealed = false;  // Of a variable: the program has asked for its address.
    bool is_read_only = false;
    bool takes_copies = false;  // Though it is read-only, as a __constant__ variable is.
    bool is_closed = false;    // Of a mapping: the device has not been given access to it.
    const char* name = nullptr;
    Trace made, freed;

    bool holds(const void* address, size_t count = 1) const {
        const size_t offset = size_t(address) - size_t(start);
        return offset < bytes && count <= bytes - offset;
    }
    bool is_on_device() const { return kind != Kind::pinned && kind != Kind::registered; }
    bool is_variable() const { return kind == Kind::variable || kind == Kind::managed_variable; }
    std::string describe() const;
};

struct Diagnosis {
    const char* symptom;
    std::string message;
};

// For the address that host code has of a __device__ variable.
Diagnosis hidden_variable(const std::string& access, const Allocation& variable);

struct Allocations {
    // Device memory, with room for reservations of terabytes. Between launches it is closed to host code.
    Arena hidden{size_t(1) << 45};
    Arena shared{size_t(1) << 42};  // Pinned and managed memory.
    std::map<const void*, Allocation> known;
    size_t used = 0;

    Allocation* add(size_t bytes, Kind kind);
    bool revive(Allocation& allocation);
    void retire(Allocation& allocation, const Trace& trace);
    Allocation* starting_at(const void* address);
    Allocation* live(const void* address, size_t bytes = 1);
    // The allocation that an access most likely meant, or null for the host's own memory.
    Allocation* meant_by(const void* address);
    // `access` says what was done, such as "write of 4 bytes".
    Diagnosis diagnose(const void* address, const std::string& access, bool writes);

private:
    Arena& arena_of(Kind kind) { return kind == Kind::pinned || kind == Kind::managed ? shared : hidden; }
};

inline Allocations& memory() { return lasting<Allocations>(); }

// Lets the core itself touch these bytes.
class Exposed {
public:
    Exposed(const void* start, size_t bytes) : start(start), bytes(bytes) { set(true); }
    ~Exposed() { set(false); }

private:
    void set(bool accessible) {
        if (memory().hidden.holds(start)) memory().hidden.protect(start, bytes, accessible);
    }
    const void* start;
    size_t bytes;
};

}  // namespace kp::core
