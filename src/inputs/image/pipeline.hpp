// A pipeline turns photos' files into a batch, and says how long each stage took.
#pragma once

#include "inputs/image/photo.hpp"

namespace bakeoff {

inline constexpr std::size_t max_photo_bytes = 1 << 30;

struct StageSeconds {
  double read = 0, decode = 0, preprocess = 0;
};

/// A photo is a file if it has a path, rows of RGB bytes if it has a stride, and else the bytes of a file.
struct PhotoSource {
  std::string_view path, bytes;
  std::size_t stride = 0;
  Size size;  ///< Pixels come with it. Preparing any photo sets it to the upright size.
};

/// A pipeline is bakeoff's own, or a user's in Python.
class Pipeline {
 public:
  virtual ~Pipeline() = default;
  /// `batch` has room for a sample of each file. Throws InputError naming the file.
  virtual StageSeconds prepare(std::span<const std::string> files, std::span<std::byte> batch) = 0;

  std::vector<PhotoSource> photos;  ///< bakeoff's own pipeline keeps those of its last files here.
};

/// Each thread takes a photo through all stages while it is in the cache. With several, the wall time is
/// divided among the stages as the threads' time is.
class FusedPipeline final : public Pipeline {
 public:
  FusedPipeline(const Preprocessing& settings, Decoding decoding, int threads);
  StageSeconds prepare(std::span<const std::string> files, std::span<std::byte> batch) override;
  StageSeconds prepare_sources(std::span<PhotoSource> sources, std::span<std::byte> batch);

 private:
  struct Lane {
    PhotoStages stages;
    std::string file;
    StageSeconds spent;
  };

  std::vector<Lane> lanes_;
};

}  // namespace bakeoff
