#include "inputs/formats/picture_labels.hpp"

#include <set>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "base/os/files.hpp"
#include "inputs/formats/file_join.hpp"
#include "inputs/image/pipeline.hpp"

namespace bakeoff {
namespace {

/// Pascal VOC, Cityscapes and most tools mark the pixels that do not count with this.
constexpr std::int32_t void_pixel = 255;

std::span<std::int32_t> pixels_of(Tensor& mask) {
  return {reinterpret_cast<std::int32_t*>(mask.data.data()), mask.size()};
}

void require_proportions(const Shape& shape, Size photo) {
  const auto height = static_cast<double>(shape[0]), width = static_cast<double>(shape[1]);
  if (photo.width > 0 && std::abs(width * photo.height / photo.width - height) > 1.5 + 0.02 * height)
    throw InputError("it is {}x{}, and its photo is {}x{}", shape[1], shape[0], photo.width, photo.height);
}

}  // namespace

Labels masks_from(const std::function<Tensor(std::size_t)>& read,
                  const std::function<std::string(std::size_t)>& name_of, const LabelRequest& request,
                  std::vector<std::string>& notes) {
  const std::vector<Size> sizes =
      request.photo_sizes ? request.photo_sizes() : std::vector<Size>(request.samples);
  std::set<std::int32_t> present;
  for (std::size_t sample = 0; sample < request.samples; ++sample) {
    try {
      Tensor mask = read(sample);
      require_proportions(mask.shape, sizes[sample]);
      std::int32_t last = -1;
      for (const std::int32_t pixel : pixels_of(mask)) {
        if (std::exchange(last, pixel) != pixel && pixel >= 0) present.insert(pixel);
      }
    } catch (const InputError& error) {
      throw InputError("cannot use {}: {}", name_of(sample), error.what());
    }
  }
  const bool is_binary = present == std::set{0, void_pixel};
  const bool has_void = !is_binary && !present.empty() && *present.rbegin() == void_pixel;
  if (is_binary) notes.emplace_back("The masks are black and white, so white is class 1.");
  if (has_void) notes.emplace_back("Pixels that a mask marks with 255 do not count.");
  const std::int32_t meaning = is_binary ? 1 : has_void ? -1 : void_pixel;

  const auto read_classes = [read, meaning](std::size_t position) {
    Tensor mask = read(position);
    std::ranges::replace(pixels_of(mask), void_pixel, meaning);
    return mask;
  };
  Labels labels = labels_of_kind(LabelKind::masks, read_classes, request);
  for (const std::int32_t number : present)
    labels.categories.try_emplace(number == void_pixel ? meaning : number);
  labels.categories.erase(-1);
  if (labels.categories.empty()) throw InputError("the masks have no pixel that counts");
  return labels;
}

std::optional<Labels> read_masks(const fs::path& folder, const LabelRequest& request,
                                 std::vector<std::string>& notes) {
  if (!request.may_be_masks) return std::nullopt;
  const auto files =
      std::make_shared<const std::vector<fs::path>>(label_files(folder, ".png", request.files));
  if (std::ranges::all_of(*files, &fs::path::empty)) return std::nullopt;
  if (const auto lacking = std::ranges::find_if(*files, &fs::path::empty); lacking != files->end())
    throw InputError("{} has no mask for {}", folder.string(),
                     request.files[static_cast<std::size_t>(lacking - files->begin())]);
  const auto read = [files](std::size_t sample) {
    std::string bytes;
    return decode_mask(read_into(bytes, files->at(sample), max_photo_bytes));
  };
  Labels labels = masks_from(
      read, [&](std::size_t sample) { return files->at(sample).string(); }, request, notes);
  labels.opened = *files;
  return labels;
}

}  // namespace bakeoff
