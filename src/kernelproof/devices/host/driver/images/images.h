// From what NVRTC gave a program, back to the source, and on to kernels that the host can run.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "../../core/core.h"
#include "../../core/handles.h"

namespace kp::images {

// This thread is inside the real NVRTC.
inline thread_local bool is_compiling = false;

std::optional<std::string> read_file(const std::string& path);

// Of a parameter, as a GPU lays them out.
struct Slot {
    size_t offset, bytes;
};

class Module;

struct Kernel {
    Module* module;
    size_t number;  // Among the module's.
    std::string name, signature;
    unsigned static_shared;
    std::vector<Slot> parameters;
    Function function = {};
    int carveout = -1;
};

// Each function that fails for a lack of the host device has reported that.
class Module {
public:
    core::Error load(const void* image);
    // Fills in the kernel's entry, unless that is done.
    core::Error build(Kernel& kernel);
    void unload();
    core::Error find_variable(const std::string& name, core::Span& variable);

    std::map<std::string, Kernel> kernels;

private:
    struct Library {
        std::string obstacle;
        std::vector<Entry> entries;
        std::map<std::string, core::Span> variables;
        std::map<char*, std::string> first_values;
    };

    // Of unloaded modules, by source. A library is never closed, so each new copy would cost a descriptor for good.
    static auto& spare_copies() { return core::lasting<std::multimap<std::string, Library>>(); }
    Library open(const std::string& request, size_t entries, bool is_private = false) const;
    const Library& whole();

    std::string source, tree;
    std::vector<std::string> variables;
    std::optional<Library> built;
};

}  // namespace kp::images
