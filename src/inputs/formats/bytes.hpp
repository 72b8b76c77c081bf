// Bytes reads a data file alike whether it is plain, gzipped or a member of a zip archive.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace bakeoff {

/// Reading onwards is cheap. Going back in compressed data starts over from the beginning.
class Bytes {
 public:
  virtual ~Bytes() = default;
  /// Returns fewer than `count` only at the end. Throws InputError if the data is damaged.
  virtual std::string read(std::uint64_t offset, std::size_t count) = 0;
  /// An upper bound, where compression hides the size.
  virtual std::uint64_t most() const = 0;
};

std::shared_ptr<Bytes> bytes_in_memory(std::string bytes);
/// Sees through gzip.
std::shared_ptr<Bytes> open_bytes(const std::filesystem::path& path);

struct Member {
  std::string name;
  std::shared_ptr<Bytes> bytes;
};
std::vector<Member> open_archive(const std::filesystem::path& path);

}  // namespace bakeoff
