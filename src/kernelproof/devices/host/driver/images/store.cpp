#include "store.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "../../runtime/child.h"

namespace kp::images {
namespace {

std::string setting(const char* name) { return getenv(name) ?: ""; }
std::string store() { return setting("KERNELPROOF_STAND_IN_SOURCES"); }

std::string digest(std::string_view bytes) {
    return std::to_string(std::hash<std::string_view>()(bytes)) + "-" + std::to_string(bytes.size());
}

std::vector<std::string> split(const std::string& text, char separator) {
    std::vector<std::string> parts;
    for (size_t start = 0, end; start < text.size(); start = end + 1) {
        end = std::min(text.find(separator, start), text.size());
        parts.push_back(text.substr(start, end - start));
    }
    return parts;
}

std::optional<std::string> read_and_close(int file) {
    std::string bytes;
    std::vector<char> buffer(1 << 16);
    ssize_t count;
    while ((count = TEMP_FAILURE_RETRY(read(file, buffer.data(), buffer.size()))) > 0)
        bytes.append(buffer.data(), count);
    close(file);
    return count ? std::nullopt : std::optional(bytes);
}

// Other processes never see half of it.
bool write_file(const std::string& path, const std::string& bytes) {
    if (read_file(path) == bytes) return true;
    std::string partial = path + ".XXXXXX";
    const int file = mkostemp(partial.data(), O_CLOEXEC);
    const bool is_whole = write(file, bytes.data(), bytes.size()) == ssize_t(bytes.size()) && !fchmod(file, 0644);
    return !close(file) && is_whole && !rename(partial.c_str(), path.c_str());
}

std::string output_of(std::vector<std::string> command) {
    std::vector<char*> words;
    for (std::string& word : command) words.push_back(word.data());
    words.push_back(nullptr);
    const Child child(words.data(), environ, STDIN_FILENO);
    return read_and_close(child.output).value_or("");
}

std::vector<Row> rows_of(const std::string& answer) {
    std::vector<Row> rows;
    for (const std::string& line : split(answer, '\n'))
        if (!line.empty()) rows.push_back(split(line, '\t'));
    return rows;
}

// It covers the library that the answer names, which may since have been deleted or damaged.
std::string seal(const std::string& answer) {
    std::string sealed = answer;
    for (const Row& row : rows_of(answer))
        if (row[0] == "library") sealed += read_file(row.back()).value_or("");
    return digest(sealed) + "\n" + answer;
}

}  // namespace

std::optional<std::string> read_file(const std::string& path) {
    return read_and_close(open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

std::string_view bytes_of(const void* image) {
    const char* start = static_cast<const char*>(image);
    if (strncmp(start, ELFMAG, SELFMAG)) return strstr(start, ".version") ? start : "";
    Elf64_Ehdr header;
    memcpy(&header, image, sizeof header);
    return {start, std::max(header.e_shoff + size_t(header.e_shnum) * header.e_shentsize,
                            header.e_phoff + size_t(header.e_phnum) * header.e_phentsize)};
}

std::string keep_source(const std::string& record, const std::vector<std::string_view>& images) {
    const std::string name = digest(record), folder = store() + "/" + name;
    mkdir(store().c_str(), 0777), mkdir(folder.c_str(), 0777);
    bool is_written = write_file(folder + "/compiled", record);
    for (const std::string_view image : images)
        is_written = is_written && write_file(store() + "/image-" + digest(image), name);
    if (!is_written) return "cannot write to " + store() + " (" + strerror(errno) + ")";
    ask(folder, "describe");  // Now, while the headers on disk are those that NVRTC saw.
    return "";
}

std::string source_of(std::string_view image) {
    const std::string name = read_file(store() + "/image-" + digest(image)).value_or(""), folder = store() + "/" + name;
    return digest(read_file(folder + "/compiled").value_or("")) == name ? folder : "";
}

std::vector<Row> ask(const std::string& source, const std::string& request) {
    const std::string memo = source + "/" + request + "-" + setting("KERNELPROOF_STAND_IN_STAMP");
    const std::string kept = read_file(memo).value_or("");
    if (const std::string answer = kept.substr(kept.find('\n') + 1); kept == seal(answer)) return rows_of(answer);
    std::vector<std::string> command = split(setting("KERNELPROOF_STAND_IN_TOOL"), '\n');
    command.insert(command.end(), {source, request});
    core::record("building");
    const std::string answer = output_of(command);
    core::record("built");
    const std::vector<Row> rows = rows_of(answer);
    if (!rows.empty() && rows.back()[0] == "end") write_file(memo, seal(answer));
    else if (rows.empty() || rows[0][0] != "obstacle") return {{"obstacle", "the process that builds kernels failed"}};
    return rows;
}

}  // namespace kp::images
