// From a code address to a source line, through binutils' addr2line.
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "child.h"
#include "launch.h"

namespace kp {
namespace {

struct Known {
    const void* code;
    const char* line;
    const Known* next;
};

// addr2line prints "file:line", perhaps with a remark after it, and "??:0" or "file:?" where it does not know.
const char* first_users(FILE* frames) {
    for (char text[4096]; fgets(text, sizeof text, frames);) {
        char* colon = strrchr(text, ':');
        if (!colon || !strtoul(colon + 1, nullptr, 10) || !is_users(text)) continue;
        colon[1 + strspn(colon + 1, "0123456789")] = 0;
        const char* file = text;
        while (!strncmp(file, "./", 2)) file += 2;
        return strdup(file);
    }
    return "";
}

const char* ask_addr2line(const char* binary, size_t offset) {
    char address[32];
    snprintf(address, sizeof address, "%#zx", offset);
    const char* command[] = {"addr2line", "-i", "-e", binary, address, nullptr};
    char* no_variables[] = {nullptr};  // Above all, no preloaded sanitizer.
    const Child child(command, no_variables, STDERR_FILENO);
    FILE* frames = fdopen(child.output, "r");
    if (!frames) return "";
    const char* line = first_users(frames);
    fclose(frames);
    return line;
}

const link_map* binary_of(const void* code) {
    Dl_info symbol;
    link_map* binary;
    return dladdr1(code, &symbol, reinterpret_cast<void**>(&binary), RTLD_DL_LINKMAP) ? binary : nullptr;
}

// Most libraries of a process have none, and addr2line would take long to say so.
bool has_line_table(const char* path) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    const auto read_at = [&](auto& place, size_t offset) { return pread(file, &place, sizeof place, offset) > 0; };
    ElfW(Ehdr) header;
    ElfW(Shdr) names, section;
    bool found = false;
    if (read_at(header, 0) && read_at(names, header.e_shoff + header.e_shstrndx * sizeof names)) {
        for (size_t number = 0; number < header.e_shnum && !found; ++number) {
            char name[sizeof ".debug_line"];
            found = read_at(section, header.e_shoff + number * sizeof section) &&
                    read_at(name, names.sh_offset + section.sh_name) && !memcmp(name, ".debug_line", sizeof name);
        }
    }
    close(file);
    return found;
}

// The C of an interpreter, and of what it loads, says nothing of where a script was.
bool is_pythons(const link_map* binary) {
    const bool is_interpreter = !*binary->l_name && dlsym(RTLD_DEFAULT, "Py_BytesMain");
    return is_interpreter || strstr(binary->l_name, "/libpython3") || strstr(binary->l_name, "/lib-dynload/") ||
           strstr(binary->l_name, "/site-packages/");
}

const char* look_up(const void* code) {
    const link_map* binary = binary_of(code);
    if (!binary || !is_users(binary->l_name) || is_pythons(binary)) return "";
    if (*binary->l_name && binary == binary_of(reinterpret_cast<void*>(look_up))) return "";  // The runtime's library.
    char executable[64];
    snprintf(executable, sizeof executable, "/proc/%d/exe", getpid());
    const char* path = *binary->l_name ? binary->l_name : executable;
    return has_line_table(path) ? ask_addr2line(path, size_t(code) - binary->l_addr) : "";
}

}  // namespace

bool is_users(const char* path) {
    static constexpr const char* system_folders[] = {"/usr/include/", "/usr/lib/", "/usr/lib64/",
                                                     "/lib/",         "/lib64/",   "/rustc/"};
    for (const char* folder : system_folders)
        if (!strncmp(path, folder, strlen(folder))) return false;
    return !strstr(path, "/kernelproof/devices/host/") && !strstr(path, "/include/c++/") &&
           !strstr(path, "/.cargo/registry/");
}

const char* source_line(const void* code) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static const Known* latest;
    pthread_mutex_lock(&lock);
    const Known* known = latest;
    while (known && known->code != code) known = known->next;
    if (!known) known = latest = &(*static_cast<Known*>(malloc(sizeof(Known))) = {code, look_up(code), latest});
    pthread_mutex_unlock(&lock);
    return known->line;
}

}  // namespace kp
