// Loads what the tool has built of a module. It is built at the first launch, since programs load more than they use.
#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "store.h"

namespace kp::images {
namespace {

constexpr size_t copies_left_dead = 4;  // So that a stale pointer to a variable is still caught for a while.
constexpr char fat_binary[] = "\x50\xed\x55\xba", fat_binary_wrapper[] = "\xb1\x43\x62\x46";
constexpr char unknown_image[] =
    "the program loads PTX or a cubin whose source kernelproof has not seen. The host device runs only what NVRTC "
    "compiles under kernelproof: if the program keeps a compile cache, empty it or point the program to a new one. "
    "Prebuilt, linked and hand-written images cannot run";

// Each load of a module has variables of its own, and a file is loaded only once.
std::string private_copy(const std::string& path) {
    const std::string bytes = read_file(path).value_or("");
    const int file = memfd_create("kernelproof-module", MFD_CLOEXEC);
    write(file, bytes.data(), bytes.size());
    return "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(file);
}

bool has_same_parameters(const Kernel& kernel, const Entry& entry) {
    const Parameter* built = entry.parameters;
    for (const Slot& slot : kernel.parameters)
        if (slot.bytes != size_t((built++)->size)) return false;
    return !built->size;
}

}  // namespace

core::Error Module::load(const void* image) {
    const char* start = static_cast<const char*>(image);
    const bool is_fat = !strncmp(start, fat_binary, 4) || !strncmp(start, fat_binary_wrapper, 4);
    if (!is_fat && bytes_of(image).empty()) return cudaErrorInvalidKernelImage;
    if (is_fat || (source = source_of(bytes_of(image))).empty()) return core::report_not_run(unknown_image);
    tree = source + "/tree";
    for (const Row& row : ask(source, "describe")) {
        if (row[0] == "obstacle") return core::report_not_run(row[1]);
        if (row[0] == "variable") variables.push_back(row[1]);
        if (row[0] != "kernel") continue;
        const Kernel described = {this, kernels.size(), row[1], row[2], unsigned(std::stoul(row[4]))};
        Kernel& kernel = kernels[row[1]] = described;
        for (size_t column = 5; column < row.size(); column += 2)
            kernel.parameters.push_back({std::stoul(row[column]), std::stoul(row[column + 1])});
        kernel.function = {kernel.signature.c_str(), unsigned(std::stoul(row[3])),
                           int(max_static_shared - kernel.static_shared)};
        kernel.function.source_folder = tree.c_str();
    }
    return cudaSuccess;
}

Module::Library Module::open(const std::string& request, size_t entries, bool is_private) const {
    const std::vector<Row> rows = ask(source, request);
    if (rows[0][0] != "library") return {rows[0][1]};
    const std::string path = is_private ? private_copy(rows[0][1]) : rows[0][1];
    kp_lock();
    void* handle = dlopen(path.c_str(), RTLD_NOW);
    kp_unlock();
    if (!handle) return {std::string("its build for the host does not load (") + dlerror() + ")"};
    Library library = {"", std::vector<Entry>(entries)};
    reinterpret_cast<void (*)(Entry*)>(dlsym(handle, "kp_entries"))(library.entries.data());
    const link_map* loaded;
    dlinfo(handle, RTLD_DI_LINKMAP, &loaded);
    for (const Row& row : rows) {
        if (row[0] != "object") continue;
        const core::Span object = {reinterpret_cast<char*>(loaded->l_addr + std::stoul(row[2])), std::stoul(row[3])};
        const auto writers = core::Writers(std::stoi(row[4]));
        if (!core::allocation_at(object.start).start)
            core::add_variable(object.start, object.bytes, strdup(row[1].c_str()), false, writers);
        library.variables[row[1]] = core::find_variable(object.start, true);
        if (is_private && writers != core::Writers::none && std::count(variables.begin(), variables.end(), row[1]))
            library.first_values[object.start].assign(object.start, object.bytes);
    }
    return library;
}

const Module::Library& Module::whole() {
    if (built) return *built;
    auto& spares = spare_copies();
    built = spares.count(source) > copies_left_dead ? std::move(spares.extract(spares.lower_bound(source)).mapped())
                                                    : open("whole", kernels.size(), !variables.empty());
    for (const auto& [start, value] : built->first_values) {
        core::set_variable_live(start, true);
        if (memcmp(start, value.data(), value.size())) value.copy(start, value.size());  // Some pages are read-only.
    }
    return *built;
}

core::Error Module::build(Kernel& kernel) {
    if (kernel.function.entry.call) return cudaSuccess;
    const auto give_up = [&](const std::string& why) {
        return core::report_not_run(why + ", so the host device cannot run the kernel " + kernel.signature);
    };
    Entry entry;
    if (whole().obstacle.empty()) {
        entry = whole().entries[kernel.number];
    } else {
        const Library alone = open(std::to_string(kernel.number), 1);
        if (!alone.obstacle.empty()) return give_up(alone.obstacle);
        entry = alone.entries[0];
    }
    if (!has_same_parameters(kernel, entry)) return give_up("a parameter has another size on the host than on a GPU");
    kernel.function.entry = entry;
    for (const Parameter* parameter = entry.parameters; parameter->size; ++parameter)
        kernel.function.takes_structs |= parameter->kind == 'V';
    return cudaSuccess;
}

void Module::unload() {
    if (!built || variables.empty()) return;
    for (const auto& [start, value] : built->first_values) core::set_variable_live(start, false);
    spare_copies().emplace(source, *built);
}

core::Error Module::find_variable(const std::string& name, core::Span& variable) {
    if (!std::count(variables.begin(), variables.end(), name)) return cudaErrorSymbolNotFound;
    const auto found = whole().variables.find(name);
    if (found == whole().variables.end()) {
        const std::string why = whole().obstacle.empty() ? "the compiler has left it out" : whole().obstacle;
        return core::report_not_run(why + ", so the host device lacks the variable " + name);
    }
    variable = found->second;
    return cudaSuccess;
}

}  // namespace kp::images
