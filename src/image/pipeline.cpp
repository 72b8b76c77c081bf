#include "image/pipeline.hpp"

#include "core/error.hpp"
#include "core/stopwatch.hpp"
#include "os/files.hpp"
#include "os/threads.hpp"

namespace bakeoff {

FusedPipeline::FusedPipeline(const Preprocessing& settings, Decoding decoding, int threads) {
  for (int thread = 0; thread < threads; ++thread) lanes_.push_back({PhotoStages(settings, decoding)});
}

StageSeconds FusedPipeline::prepare(std::span<const std::string> files, std::span<std::byte> batch) {
  const Stopwatch wall;
  const std::size_t sample_bytes = batch.size() / files.size();
  for (Lane& lane : lanes_) lane.spent = {};
  share_out(files.size(), lanes_.size(), [&](std::size_t photo, std::size_t thread) {
    Lane& lane = lanes_[thread];
    try {
      Stopwatch watch;
      const std::string_view bytes = read_into(lane.file, files[photo], max_photo_bytes);
      lane.spent.read += watch.lap();
      lane.stages.decode(bytes);
      lane.spent.decode += watch.lap();
      lane.stages.preprocess(batch.subspan(photo * sample_bytes, sample_bytes));
      lane.spent.preprocess += watch.lap();
    } catch (const InputError& error) {
      throw InputError("cannot use {}: {}", files[photo], error.what());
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
