#include "inputs/image/pipeline.hpp"

#include "base/core/error.hpp"
#include "base/core/stopwatch.hpp"
#include "base/os/files.hpp"
#include "base/os/threads.hpp"

namespace bakeoff {

FusedPipeline::FusedPipeline(const Preprocessing& settings, Decoding decoding, int threads) {
  for (int thread = 0; thread < threads; ++thread) lanes_.push_back({PhotoStages(settings, decoding)});
}

StageSeconds FusedPipeline::prepare(std::span<const std::string> files, std::span<std::byte> batch) {
  photos.clear();
  for (const std::string& file : files) photos.push_back({file});
  return prepare_sources(photos, batch);
}

StageSeconds FusedPipeline::prepare_sources(std::span<PhotoSource> sources, std::span<std::byte> batch) {
  const Stopwatch wall;
  const std::size_t sample_bytes = batch.size() / sources.size();
  for (Lane& lane : lanes_) lane.spent = {};
  share_out(sources.size(), lanes_.size(), [&](std::size_t photo, std::size_t thread) {
    Lane& lane = lanes_[thread];
    PhotoSource& source = sources[photo];
    try {
      Stopwatch watch;
      const std::string_view bytes =
          source.path.empty() ? source.bytes : read_into(lane.file, source.path, max_photo_bytes);
      lane.spent.read += watch.lap();
      source.stride > 0 ? lane.stages.take_pixels(bytes, source.size, source.stride)
                        : lane.stages.decode(bytes);
      source.size = lane.stages.photo_size();
      lane.spent.decode += watch.lap();
      lane.stages.preprocess(batch.subspan(photo * sample_bytes, sample_bytes));
      lane.spent.preprocess += watch.lap();
    } catch (const InputError& error) {
      throw InputError("cannot use {}: {}", source.path.empty() ? "the photo" : source.path, error.what());
    }
  });
  StageSeconds sum;
  for (const Lane& lane : lanes_)
    sum = {sum.read + lane.spent.read, sum.decode + lane.spent.decode,
           sum.preprocess + lane.spent.preprocess};
  const double share = wall.seconds() / (sum.read + sum.decode + sum.preprocess);
  return {sum.read * share, sum.decode * share, sum.preprocess * share};
}

}  // namespace bakeoff
