// What the core tells the user, and whoever started the process. host/reports.py reads the records.
#pragma once

#include "state.h"

namespace kp::core {

[[gnu::format(printf, 1, 2)]] std::string text(const char* format, ...);
std::string amount(size_t bytes);

// Where the program was. Its lines are looked up only for a report.
class Trace {
public:
    static Trace here(const void* innermost = api_caller);
    // Such as " at buffer.h:9 (from main.cu:31)", or empty.
    std::string at() const;

private:
    static constexpr int capacity = 8;
    const void* calls[capacity] = {};
};

// The process will end with status 1.
void report_fault(const char* symptom, const std::string& message);
// The process will end with status 2, unless it has a fault.
void report_unchecked(const std::string& reason);
// For a call that CUDA refuses, and whose work the program may go on without. Returns cudaErrorInvalidValue.
Error refuse_call(const char* symptom, const std::string& message);
// For a call that CUDA refuses, and that does no harm.
void remark(const std::string& message);
// If the program never reads the error, it is told as it ends, and with `loses_work` that is a fault.
Error refuse_launch(Error error, const std::string& reason, bool loses_work);

}  // namespace kp::core
