// A model's inputs and outputs, whatever format it came in.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/tensor.hpp"

namespace bakeoff {

struct Dimension {
  std::optional<std::int64_t> size;  ///< Nothing if it is open.
  std::string name;                  ///< Open dimensions that share a name have one size. May be empty.
};

struct TensorSpec {
  std::string name;
  std::optional<DType> dtype;  ///< Nothing if bakeoff cannot hold it; `kind` then says what it is.
  std::string kind;
  std::optional<std::vector<Dimension>> dimensions;  ///< Nothing if not even the rank is known.
  std::optional<Tensor> example;                     ///< What the model's author called it with.
};

struct ModelDescription {
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;  ///< Empty if only a call can tell.
  /// The sizes and types come from an example and not from the model, which may take others.
  bool from_example = false;
  std::vector<std::filesystem::path> side_files;  ///< Weights stored outside the model's file.
};

std::vector<std::string> names_of(const std::vector<TensorSpec>& specs);
std::string format_dimensions(const TensorSpec& spec);  ///< "[batch, 3, ?, ?]".

/// Reads the description that an import step wrote into `folder`; docs/backends.md has the format.
/// `read_example` opens the example files that it names.
ModelDescription read_description(const std::filesystem::path& folder,
                                  Tensor (*read_example)(const std::filesystem::path&));

}  // namespace bakeoff
