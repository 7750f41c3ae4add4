#include "reports.h"

#include <execinfo.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <set>

namespace kp::core {
namespace {

constexpr size_t most_lines = 20;

struct Said {
    std::set<std::string> lines, unsupported;
    bool has_faulted = false, lacks_check = false, lacks_results = false;
    struct {
        std::string reason;
        Trace trace;
        size_t count = 0;
        bool loses_work = false;
    } unread;  // Of the refused launches that the program does not know of, the first that matters most.
};

// False if it has been said before, as in a loop.
bool say(const std::string& line, bool is_urgent = false) {
    auto& lines = lasting<Said>().lines;
    if ((lines.size() >= most_lines && !is_urgent) || !lines.insert(line).second) return false;
    dprintf(STDERR_FILENO, "kernelproof: %s\n", line.c_str());
    return true;
}

const char* listeners() {
    static const char* const paths = strdup(getenv("KERNELPROOF_REPORTS") ?: "");
    return paths;
}

}  // namespace

std::string text(const char* format, ...) {
    char buffer[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(buffer, sizeof buffer, format, arguments);
    va_end(arguments);
    return buffer;
}

std::string amount(size_t bytes) { return text("%zu byte%s", bytes, bytes == 1 ? "" : "s"); }

Trace Trace::here(const void* innermost) {
    void* found[4 * capacity];
    const int count = backtrace(found, 4 * capacity);
    int first = 0;
    while (first < count && found[first] != innermost) ++first;
    Trace trace;
    trace.calls[0] = innermost;  // For a launch, that call has returned already.
    if (!innermost) first = 0;
    for (int number = 0; number < capacity && first + number < count; ++number)
        trace.calls[number] = found[first + number];
    return trace;
}

std::string Trace::at() const {
    std::string inner;
    for (const void* call : calls) {
        const char* line = call ? source_line(static_cast<const char*>(call) - 1) : "";
        if (inner.empty()) inner = line;
        else if (*line && inner != line) return " at " + inner + " (from " + line + ")";
    }
    return inner.empty() ? inner : " at " + inner;
}

// Runs may be nested, so the variable names a file on each line.
void record(const char* kind, const char* symptom, const std::string& message) {
    std::string line = text("%s\t%s\t", kind, symptom);
    for (const char letter : message) line += letter == '\n' ? ' ' : letter;
    line += '\n';
    for (const char* path = listeners(); *path; path += *path == '\n') {
        const size_t length = strcspn(path, "\n");
        if (const int file = open(std::string(path, length).c_str(), O_WRONLY | O_APPEND | O_CLOEXEC); file >= 0) {
            write(file, line.data(), line.size());
            close(file);
        }
        path += length;
    }
}

void report_fault(const char* symptom, const std::string& finding) {
    const char* doubt = lasting<Said>().lacks_results ? ". An earlier launch was not run, which may be the cause" : "";
    const std::string message = finding + doubt;
    const bool is_first = !lasting<Said>().has_faulted;
    lasting<Said>().has_faulted = true;
    if (say(symptom + (": " + message), is_first)) record("fault", symptom, message);
    signal(SIGABRT, [](int) { _exit(1); });  // Many programs abort on CUDA's error.
}

void report_unchecked(const std::string& reason) {
    lasting<Said>().lacks_check = true;
    say("not checked: " + reason);
    record("unchecked", "", reason);
}

Error report_not_run(const std::string& reason) {
    lasting<Said>().lacks_check = lasting<Said>().lacks_results = true;
    say("not run: " + reason);
    record("not run", "", reason);
    return cudaErrorNotSupported;
}

Error refuse_call(const char* symptom, const std::string& message) {
    if (results_are_read) say("refused: " + message);
    else report_fault(symptom, message);
    return cudaErrorInvalidValue;
}

void remark(const std::string& message) {
    if (lasting<Said>().lines.size() < most_lines) say(message + Trace::here().at());
}

Error refuse_launch(Error error, const std::string& reason, bool loses_work) {
    if (results_are_read) return remark("a launch was refused, since " + reason), error;
    auto& unread = lasting<Said>().unread;
    if (!unread.count || (loses_work && !unread.loses_work)) unread = {reason, Trace::here(), unread.count, loses_work};
    ++unread.count;
    return error;
}

void refusal_was_read() { lasting<Said>().unread.count = 0; }

Error not_supported(const std::string& what) {
    if (*listeners()) record("unsupported", "", what);
    else lasting<Said>().unsupported.insert(what);
    return cudaErrorNotSupported;
}

int final_status(int status) {
    const Said& said = lasting<Said>();
    if (const size_t count = said.unread.count) {
        const std::string others = count > 1 ? text(". So were %zu more", count - 1) : "";
        const std::string message = text("a launch%s was refused, and the program never read the error: %s%s",
                                         said.unread.trace.at().c_str(), said.unread.reason.c_str(), others.c_str());
        if (said.unread.loses_work) report_fault("invalid launch", message);
        else say(message, true);
    }
    for (const std::string& what : said.unsupported) say("the host device does not support " + what, true);
    return said.has_faulted ? 1 : said.lacks_check ? 2 : status;
}

}  // namespace kp::core
