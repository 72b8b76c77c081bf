// Settles how photos are preprocessed, from the flags, the model's tensors, its config and the presets.
#pragma once

#include "core/photos.hpp"
#include "data/hub_config.hpp"
#include "model/description.hpp"

namespace bakeoff {

struct PixelFlags {
  PixelSettings typed;
  std::optional<std::string> preset;

  /// One of the flags that were given, with its dashes; empty if none was.
  std::string any() const { return preset ? "--preset" : typed.empty() ? "" : "--" + typed.begin()->first; }
};

/// Which of a model's inputs the photos feed.
struct PhotoInputs {
  std::size_t pixels = 0;
  std::optional<std::size_t> size;  ///< Takes each photo's own height and width.
};

/// Among the inputs in `open`. Throws InputError.
PhotoInputs find_photo_inputs(const ModelDescription& model, const std::vector<std::size_t>& open);

/// Every setting that takes effect, each with its origin. `shape` is the input's, if --shape or --dim gave
/// one. Throws InputError for a flag that contradicts the model or has no effect.
std::vector<PixelChoice> choose_preprocessing(const PixelFlags& flags, const ModelDescription& model,
                                              const PhotoInputs& inputs, const HubConfig& config,
                                              const std::optional<Shape>& shape);
/// Without a model.
std::vector<PixelChoice> choose_preprocessing(const PixelFlags& flags);

PixelSettings settings_of(const std::vector<PixelChoice>& choices);

}  // namespace bakeoff
