// A bundle's task.json says how a sample becomes the model's inputs, and how its outputs become an answer.
#pragma once

#include "inputs/image/class_map.hpp"

namespace bakeoff {

struct TaskInput {
  /// It is "pixels" or "size" for a photo; "ids", "attention_mask", "type_ids" or "positions" for a text;
  /// "sound" or "state" for a stream; "array"; or "constant".
  std::string takes;
  std::string dtype;
  Shape shape;
  std::optional<std::size_t> batch_axis;
  std::vector<double> values;       ///< A constant has all of its values, or one that fills it.
  std::vector<double> byte_values;  ///< An array of bytes takes these values: 256 for each channel.
};

/// python/bakeoff/bundle/text.py encodes by these.
struct TextSettings {
  std::int64_t limit = 0;     ///< Longer texts are cut to this many tokens.
  std::int64_t length = 0;    ///< Unless it is 0, the tokenizer's own files pad every text to this many.
  std::int64_t multiple = 1;  ///< Other lengths are rounded up to one of this.
  std::int64_t pad_id = 0, pad_type_id = 0;
  std::string padding_side, truncation_side, truncation_strategy;
  bool lower_case = false;
  bool takes_pairs = true, needs_pairs = false;
  bool may_pad = false;  ///< The model's answers were seen not to change with padding.
};

/// Each frame is `hop` new samples after the `overlap` before them.
struct SoundSettings {
  int sample_rate = 0;
  std::int64_t hop = 0, overlap = 0;
};

struct TaskFile {
  std::string task;
  std::string sample;  ///< It is "photo", "text", "sound" or "array".
  std::vector<TaskInput> inputs;
  PixelSettings preprocessing;
  std::optional<TextSettings> text;
  std::optional<SoundSettings> sound;

  std::size_t output = 0;                   ///< It holds the answer, unless a head reads several.
  std::vector<Quantisation> quantisations;  ///< Each output has one.
  std::vector<std::string> class_names;
  std::string activation;       ///< A classifier's is "softmax", "sigmoid" or "none".
  bool is_multi_label = false;  ///< Each class's probability stands alone.
  std::size_t width = 0;        ///< An embedding has this many values.
  std::string pooling;          ///< "mean", "cls" or "last" makes them from those of each token.
  bool normalises = false;      ///< They are then scaled to a length of 1.
  std::optional<Head> head;
  Suppression suppression;
  std::optional<MapLayout> map;

  /// Returns the place of the first input that takes this, or the number of inputs if none does.
  std::size_t input_for(std::string_view what) const;
};

std::string task_json(const TaskFile& file);
/// Both throw InputError.
TaskFile parse_task_file(std::string_view text);
TextSettings parse_text_settings(std::string_view text);

}  // namespace bakeoff
