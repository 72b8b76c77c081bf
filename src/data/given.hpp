// What the user said about the inputs, matched against the model's names and types.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "model/description.hpp"

namespace bakeoff {

/// The flags, as typed.
struct InputFlags {
  std::vector<std::int64_t> batches;
  std::vector<std::string> dimensions;  ///< NAME=16,128
  std::vector<std::string> shapes;      ///< NAME=1x3x224x224
  std::vector<std::string> inputs;      ///< NAME=FILE.npy or NAME=3,4
  std::optional<std::filesystem::path> data;
};

/// At most one of `tensor`, `samples` and `fill` is set; with none, values are generated.
struct GivenInput {
  DType dtype = DType::float32;
  std::optional<Shape> shape;
  std::optional<Tensor> tensor;   ///< The same for every call.
  std::optional<Tensor> samples;  ///< Along axis 0, to be batched.
  std::optional<double> fill;
};

struct GivenDimension {
  std::string name;
  std::vector<std::int64_t> sizes;
};

struct Given {
  std::vector<std::int64_t> batches;
  std::vector<GivenDimension> dimensions;
  std::vector<GivenInput> inputs;   ///< One for each of the model's.
  std::optional<Tensors> expected;  ///< The outputs that the user vouches for.
  std::vector<std::string> notes;
};

/// Reads the files that the flags name. Throws InputError for anything that cannot take effect.
Given read_given(const ModelDescription& model, const InputFlags& flags);

}  // namespace bakeoff
