// What the user said about the inputs, matched against the model's names and types.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/labels.hpp"
#include "data/array.hpp"
#include "data/photo_input.hpp"

namespace bakeoff {

/// The flags, as typed.
struct InputFlags {
  std::vector<std::int64_t> batches;
  std::vector<std::string> dimensions;  ///< NAME=16,128
  std::vector<std::string> shapes;      ///< NAME=1x3x224x224
  std::vector<std::string> inputs;      ///< NAME=FILE.npy or NAME=3,4
  std::optional<std::filesystem::path> data, labels, class_names, tokenizer;
  std::vector<std::string> photos;  ///< Files and folders, in place of `data`.
  PixelFlags pixels;
  bool reads_all = false;  ///< Every sample is of use, as it is with labels.
};

/// At most one of `calls`, `samples` and `fill` is set; with none, values are generated.
struct GivenInput {
  DType dtype = DType::float32;
  std::optional<Shape> shape;
  Tensors calls;                 ///< Whole calls' tensors of one shape, used in turn.
  std::optional<Array> samples;  ///< Along axis 0, to be batched.
  std::optional<Tensor> fill;    ///< One value for every element.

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
};

struct Given {
  std::vector<std::int64_t> batches;
  std::vector<GivenDimension> dimensions;
  std::vector<GivenInput> inputs;  ///< One for each of the model's.
  std::vector<Tensors> expected;   ///< For each call, the outputs that the user vouches for; or none.
  std::optional<Labels> labels;
  std::optional<GivenPhotos> photos;
  std::vector<std::string> notes;
};

/// Opens the files that the flags name, and reads once through the samples that the run will use, so that a
/// bad one is found now. Throws InputError for anything that cannot take effect. The caller has values for
/// the inputs in `reserved`.
Given read_given(const ModelDescription& model, const InputFlags& flags,
                 const std::vector<std::size_t>& reserved = {});

}  // namespace bakeoff
