// This file settles how photos are preprocessed, from the flags, the model, its config and the presets.
#pragma once

#include "base/core/photos.hpp"
#include "inputs/formats/hub_config.hpp"
#include "inputs/model/description.hpp"

namespace bakeoff {

struct PixelFlags {
  PixelSettings typed;
  std::optional<std::string> preset;
  /// The preset whose values the labels bore out, where nothing else tells them.
  std::optional<std::string> tried;

  /// Returns one of the flags that were given, with its dashes. It is empty if none was.
  std::string any() const { return preset ? "--preset" : typed.empty() ? "" : "--" + typed.begin()->first; }
};

/// Which of a model's inputs the photos feed.
struct PhotoInputs {
  std::size_t pixels = 0;
  std::optional<std::size_t> size;  ///< This input takes each photo's own height and width.
};

/// Returns whether the input is one for each photo's own height and width.
bool takes_photo_size(const TensorSpec& spec);

/// It looks only among the inputs in `open`, and throws InputError.
PhotoInputs find_photo_inputs(const ModelDescription& model, const std::vector<std::size_t>& open);

/// Every setting that takes effect, each with its origin. `shape` is the input's, if --shape or --dim gave
/// one. Throws InputError for a flag that contradicts the model or has no effect.
std::vector<PixelChoice> choose_preprocessing(const PixelFlags& flags, const ModelDescription& model,
                                              const PhotoInputs& inputs, const HubConfig& config,
                                              const std::optional<Shape>& shape);
/// This does the same without a model.
std::vector<PixelChoice> choose_preprocessing(const PixelFlags& flags);

/// This does the same for an array of bytes, of which only the scale, the mean and the std can be chosen. The
/// result is empty if nothing tells them.
PixelSettings choose_values(const PixelFlags& flags, const TensorSpec& spec);

/// A preset's scale, mean and std, and its colour if it has one.
PixelSettings values_of_preset(const std::string& name);

PixelSettings settings_of(const std::vector<PixelChoice>& choices);

}  // namespace bakeoff
