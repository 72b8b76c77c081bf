#include "pipeline/context/error_file.hpp"

#include <fstream>

#include "base/core/json_reader.hpp"

namespace bakeoff {

struct ErrorFile {
  std::optional<std::string> error;
};
BAKEOFF_FIELDS(ErrorFile, error)

bool write_error_file(const fs::path& path, const std::string& message) {
  return static_cast<bool>(std::ofstream(path) << dump(ErrorFile{message}) << std::flush);
}

std::optional<std::string> parse_error_file(std::string_view text) {
  try {
    return read_json<ErrorFile>(text).error;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace bakeoff
