#include "inputs/workload/photo_samples.hpp"

#include "base/core/lists.hpp"
#include "inputs/image/pipeline.hpp"
#include "inputs/workload/split.hpp"

namespace bakeoff {
namespace {

/// The first samples are asked for again by every candidate.
constexpr std::size_t max_kept_photo_bytes = 32 << 20;

/// It decodes whole photos, so that the reference's answers also check the workers' decoding of windows.
class PhotoSamples {
 public:
  PhotoSamples(std::vector<std::string> files, const Preprocessing& settings, int threads)
      : files_(std::move(files)), settings_(settings), threads_(threads) {}

  /// Always of whole samples.
  Tensor read(std::size_t first, std::size_t count) {
    if (const auto kept = kept_.find({first, count}); kept != kept_.end()) return kept->second;
    const std::size_t width = element_count(settings_.shape(1));
    Tensor values = Tensor::zeros(settings_.dtype, {static_cast<std::int64_t>(count)});
    FusedPipeline(settings_, Decoding::whole, threads_)
        .prepare(std::span(files_).subspan(first / width, count / width), values.data);
    kept_bytes_ += values.data.size();
    if (kept_bytes_ <= max_kept_photo_bytes) kept_[{first, count}] = values;
    return values;
  }

 private:
  std::vector<std::string> files_;
  Preprocessing settings_;
  int threads_;
  std::map<std::pair<std::size_t, std::size_t>, Tensor> kept_;
  std::uint64_t kept_bytes_ = 0;
};

}  // namespace

Array photo_samples(const std::vector<std::string>& paths, const PixelSettings& settings, int threads) {
  const Preprocessing preprocessing = parse_preprocessing(settings);
  return {"", preprocessing.dtype, preprocessing.shape(paths.size()),
          [samples = std::make_shared<PhotoSamples>(paths, preprocessing, threads)](
              std::size_t first, std::size_t count) { return samples->read(first, count); }};
}

Given with_photos(Given given, const std::vector<PhotoFile>& photos,
                  const std::vector<std::size_t>& positions, const PhotoInputs& inputs,
                  const PixelSettings& settings, int threads) {
  const Preprocessing preprocessing = parse_preprocessing(settings);
  std::vector<std::string> paths;
  std::vector<double> sizes;
  for (const std::size_t position : positions) {
    paths.push_back(photos[position].path);
    const auto [width, height] = photos[position].size;
    sizes.push_back(preprocessing.swaps_size ? width : height);
    sizes.push_back(preprocessing.swaps_size ? height : width);
  }
  given = pick_samples(std::move(given), positions);
  given.photos = {inputs.pixels, settings, Array::of(Tensor::of_strings({std::ssize(paths)}, paths)),
                  mapped(photos, &PhotoFile::size)};

  GivenInput& pixels = given.inputs[inputs.pixels];
  pixels.dtype = preprocessing.dtype;
  pixels.samples = photo_samples(paths, settings, threads);
  if (inputs.size) {
    GivenInput& size = given.inputs[*inputs.size];
    size.samples = Array::of(Tensor::of(size.dtype, {std::ssize(paths), 2}, sizes));
  }
  return given;
}

}  // namespace bakeoff
