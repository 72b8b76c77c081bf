#include "inputs/formats/bytes.hpp"

#include <zip.h>
#include <zlib.h>

#include <algorithm>

#include "base/core/error.hpp"
#include "base/os/descriptor.hpp"

namespace bakeoff {
namespace {

constexpr std::size_t block_bytes = 1 << 20;
/// Deflate cannot compress by more than this.
constexpr std::uint64_t max_expansion = 1032;

/// Grows the result as data arrives, so that a false size in a header costs no memory.
template <typename ReadSome>
std::string read_blocks(std::size_t count, ReadSome read_some) {
  std::string bytes;
  for (std::int64_t got = 1; got > 0 && bytes.size() < count;) {
    const std::size_t at = bytes.size();
    bytes.resize(at + std::min(count - at, block_bytes));
    got = read_some(&bytes[at], bytes.size() - at);
    if (got < 0) throw InputError("its compressed data is damaged");
    bytes.resize(at + static_cast<std::size_t>(got));
  }
  return bytes;
}

class Memory final : public Bytes {
 public:
  explicit Memory(std::string bytes) : bytes_(std::move(bytes)) {}
  std::string read(std::uint64_t offset, std::size_t count) override {
    return offset < most() ? bytes_.substr(static_cast<std::size_t>(offset), count) : "";
  }
  std::uint64_t most() const override { return bytes_.size(); }

 private:
  std::string bytes_;
};

/// zlib reads a file that is not compressed as it is, and then seeks directly.
class File final : public Bytes {
 public:
  explicit File(const std::filesystem::path& path) {
    std::error_code error;
    most_ = std::filesystem::file_size(path, error);
    if (error)
      throw InputError("{}",
                       error == std::errc::not_supported ? "it is not a regular file" : error.message());
    file_.reset(gzopen(path.c_str(), "rbe"));
    if (!file_) throw InputError("{}", last_os_error());
    if (gzdirect(file_.get()) == 0) most_ *= max_expansion;
  }

  std::string read(std::uint64_t offset, std::size_t count) override {
    if (gzseek64(file_.get(), static_cast<z_off64_t>(offset), SEEK_SET) < 0)
      throw InputError("its compressed data is damaged");
    return read_blocks(count, [&](char* to, std::size_t bytes) {
      return gzread(file_.get(), to, static_cast<unsigned>(bytes));
    });
  }
  std::uint64_t most() const override { return most_; }

 private:
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file_{nullptr, gzclose};
  std::uint64_t most_ = 0;
};

class ZipMember final : public Bytes {
 public:
  ZipMember(std::shared_ptr<zip_t> archive, const zip_stat_t& facts)
      : archive_(std::move(archive)), index_(facts.index), size_(facts.size) {}

  std::string read(std::uint64_t offset, std::size_t count) override {
    if (!file_ || offset < position_) {
      file_.reset(zip_fopen_index(archive_.get(), index_, 0));
      if (!file_) throw InputError("{}", zip_strerror(archive_.get()));
      position_ = 0;
    }
    while (position_ < offset) {
      if (next(static_cast<std::size_t>(std::min<std::uint64_t>(offset - position_, block_bytes))).empty())
        return "";
    }
    std::string bytes = next(count);
    if (position_ == size_) next(1);  // Reading past the end is what makes libzip verify the checksum.
    return bytes;
  }
  std::uint64_t most() const override { return size_; }

 private:
  std::string next(std::size_t count) {
    std::string bytes =
        read_blocks(count, [&](char* to, std::size_t wanted) { return zip_fread(file_.get(), to, wanted); });
    position_ += bytes.size();
    return bytes;
  }

  std::shared_ptr<zip_t> archive_;
  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file_{nullptr, zip_fclose};
  std::uint64_t index_, size_, position_ = 0;
};

}  // namespace

std::shared_ptr<Bytes> bytes_in_memory(std::string bytes) {
  return std::make_shared<Memory>(std::move(bytes));
}
std::shared_ptr<Bytes> open_bytes(const std::filesystem::path& path) { return std::make_shared<File>(path); }

std::vector<Member> open_archive(const std::filesystem::path& path) {
  zip_t* opened = zip_open(path.c_str(), ZIP_RDONLY, nullptr);
  if (opened == nullptr) throw InputError("the archive is damaged or cut off");
  const std::shared_ptr<zip_t> archive(opened, zip_discard);
  std::vector<Member> members;
  zip_stat_t facts{};
  for (zip_uint64_t index = 0; zip_stat_index(opened, index, 0, &facts) == 0; ++index)
    members.push_back({facts.name, std::make_shared<ZipMember>(archive, facts)});
  return members;
}

}  // namespace bakeoff
