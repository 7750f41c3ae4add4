// The part of the build cache that holds sources, and the Python process that builds them: see ../tool.py.
#pragma once

#include <string_view>

#include "images.h"

namespace kp::images {

// PTX or a cubin, whose size the driver API leaves unsaid. Empty for anything else.
std::string_view bytes_of(const void* image);

// Returns why it could not.
std::string keep_source(const std::string& record, const std::vector<std::string_view>& images);
// The folder of the source that gave this image, or empty.
std::string source_of(std::string_view image);

// The rows of the tool's answer. A failure is the one row {"obstacle", reason}.
using Row = std::vector<std::string>;
std::vector<Row> ask(const std::string& source, const std::string& request);

}  // namespace kp::images
