// Given holds what the user said about the inputs, matched against the model's names and types.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <memory>
#include "base/core/labels.hpp"
#include "inputs/formats/array.hpp"
#include "inputs/formats/class_names.hpp"
#include "inputs/formats/label_table.hpp"
#include "inputs/workload/photo_input.hpp"

namespace bakeoff {

struct StreamFlags {
  std::vector<std::string> states;  ///< Each is like INPUT=OUTPUT.
  std::optional<std::int64_t> hop, overlap;
  std::optional<int> sample_rate;
};

/// These are the flags for inputs, as they were typed.
struct InputFlags {
  std::vector<std::int64_t> batches;
  std::vector<std::string> dimensions;  ///< Each is like NAME=16,128.
  std::vector<std::string> shapes;      ///< Each is like NAME=1x3x224x224.
  std::vector<std::string> inputs;      ///< Each is like NAME=FILE.npy or NAME=3,4.
  std::optional<std::filesystem::path> data, labels, class_names, tokenizer;
  std::vector<std::string> text_columns;
  std::vector<std::string> photos;  ///< These files, folders or texts stand in place of `data`.
  PixelFlags pixels;
  StreamFlags stream;
  std::optional<LabelKind> label_kind;  ///< The task that was asked for takes such labels.
  bool reads_all = false;               ///< Every sample is of use, as it is with labels.

  bool has_labels_in_data() const;
};

/// At most one of `calls`, `samples` and `fill` is set; with none, values are generated.
struct GivenInput {
  DType dtype = DType::float32;
  std::optional<Shape> shape;
  Tensors calls;                    ///< Whole calls' tensors of one shape, used in turn.
  std::optional<Array> samples;     ///< They lie along axis 0, and are yet to be batched.
  std::optional<Tensor> fill;       ///< Every element gets this one value.
  std::vector<double> byte_values;  ///< If the samples were bytes, they took these: 256 for each channel.

  bool has_values() const { return !calls.empty() || samples || fill; }
};

struct GivenDimension {
  std::string name;
  std::vector<std::int64_t> sizes;
};

/// The files behind an input's samples.
struct GivenPhotos {
  std::size_t input = 0;
  PixelSettings preprocessing;
  Array files;
  std::vector<Size> sizes;  ///< These are the upright sizes of all photos, by Given::position_of.
};

/// Preprocessing that nothing vouches for. It is good enough for timing, and for nothing else.
struct Guess {
  std::string question;  ///< What is not known, and the flags that would tell it.
  /// It is set if only the normalisation is in doubt. It gives the samples of `input` under a preset's
  /// values, and nothing for a preset that does not suit them.
  std::function<std::optional<Array>(const std::string& preset)> samples_under;
  std::size_t input = 0;
  bool is_of_bytes = false;  ///< They are from an array, and were taken as they are.
};

/// In a stream, this output is that input's next value.
struct StateLink {
  std::size_t input = 0, output = 0;
};

/// Each frame of sound is `hop` new samples after the `overlap` before them.
struct Framing {
  std::size_t input = 0;
  int sample_rate = 0;
  std::int64_t hop = 0, overlap = 0;

  double hop_s() const { return static_cast<double>(hop) / sample_rate; }
};

/// The calls are the frames of one or more streams, and their order counts.
struct GivenStream {
  std::vector<StateLink> states;
  std::optional<Framing> framing;
  std::set<std::size_t> starts;  ///< A further stream begins at each of these positions.
};

struct Given {
  std::vector<std::int64_t> batches;
  std::vector<GivenDimension> dimensions;
  std::vector<GivenInput> inputs;  ///< Each of the model's inputs has one.
  std::vector<Tensors> expected;   ///< The user may vouch for these outputs of each call.
  std::optional<Labels> labels;
  std::optional<GivenPhotos> photos;
  std::optional<GivenStream> stream;
  std::optional<Guess> guess;
  bool has_pixels = false;  ///< The values come from photos, or from an array of bytes.
  std::vector<std::string> notes;
  /// What was read besides the files that the flags name: a folder's samples, a config, a tokenizer.
  std::vector<std::filesystem::path> opened;
  /// These say where each sample stands in the user's data. There are none if no sample was left out.
  std::vector<std::size_t> positions;
  /// If the data is text, this has each position's one text or two.
  std::shared_ptr<const std::vector<std::vector<std::string>>> texts;

  std::size_t position_of(std::size_t sample) const { return positions.empty() ? sample : positions[sample]; }
  std::span<const StateLink> states() const {
    return stream ? std::span(stream->states) : std::span<const StateLink>();
  }
  bool has_pairs() const { return texts && texts->front().size() == 2; }
};

/// Returns those of --class-names, or else the model's own. Throws InputError.
ClassNames class_names_for(const ModelDescription& model, const InputFlags& flags);

/// Says how to read the labels of `samples` samples, each of which may be one of `files`. Throws InputError.
LabelRequest label_request(const ModelDescription& model, const InputFlags& flags, std::size_t samples,
                           std::vector<std::string> files);

/// Opens the files that the flags name, and reads once through the samples that the run will use, so that a
/// bad one is found now. Throws InputError for anything that cannot take effect. The caller has values for
/// the inputs in `reserved`.
Given read_given(const ModelDescription& model, const InputFlags& flags,
                 const std::vector<std::size_t>& reserved = {});

}  // namespace bakeoff
