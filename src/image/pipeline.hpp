// From photos' files to a batch, with the time that each stage took.
#pragma once

#include "image/photo.hpp"

namespace bakeoff {

inline constexpr std::size_t max_photo_bytes = 1 << 30;

struct StageSeconds {
  double read = 0, decode = 0, preprocess = 0;
};

/// bakeoff's own way, or a user's in Python.
class Pipeline {
 public:
  virtual ~Pipeline() = default;
  /// `batch` has room for a sample of each file. Throws InputError naming the file.
  virtual StageSeconds prepare(std::span<const std::string> files, std::span<std::byte> batch) = 0;
};

/// Each thread takes a photo through all stages while it is in the cache. With several, the wall time is
/// divided among the stages as the threads' time is.
class FusedPipeline final : public Pipeline {
 public:
  FusedPipeline(const Preprocessing& settings, Decoding decoding, int threads);
  StageSeconds prepare(std::span<const std::string> files, std::span<std::byte> batch) override;

 private:
  struct Lane {
    PhotoStages stages;
    std::string file;
    StageSeconds spent;
  };

  std::vector<Lane> lanes_;
};

}  // namespace bakeoff
