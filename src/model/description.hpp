// A model's inputs and outputs, whatever format it came in.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/tensor.hpp"

namespace bakeoff {

struct Dimension {
  std::optional<std::int64_t> size;  ///< Nothing if it is open.
  std::string name;                  ///< Open dimensions that share a name have one size. May be empty.
};

/// What the model does with an input's values, as far as can be told without running it.
struct Usage {
  std::optional<std::int64_t> table_rows;    ///< Of the smallest table that some of them index.
  std::optional<std::int64_t> binding_rows;  ///< Of the smallest that all of them index.
  std::optional<Tensor> categories;          ///< The values that it looks for.
  std::string decides;                       ///< Such as "a shape", if the values must not be made up.
};

/// Where an output's values come from.
struct Origin {
  double step = 0;          ///< Its quantisation step, if it has one.
  bool is_sigmoid = false;  ///< Some of its values come straight from one.
  std::string chosen_by;    ///< An operator before it that has to break ties.
  std::string scores;       ///< The output that holds the values which that operator chose.
};

/// A sequence or a map is held as one tensor of its values; see Tensor::structure.
enum class Container { tensor, sequence, maps };

struct TensorSpec {
  std::string name;
  std::optional<DType> dtype;                        ///< Nothing if bakeoff cannot hold it.
  std::string kind;                                  ///< Its type, in words.
  std::optional<std::vector<Dimension>> dimensions;  ///< Nothing if not even the rank is known.
  std::optional<Tensor> example;                     ///< What the model's author called it with.
  Container container = Container::tensor;
  bool is_optional = false;
  Usage usage;
  Origin origin;
};

/// What the model is made of.
struct Inventory {
  std::vector<std::pair<std::string, std::string>> facts;  ///< Such as its producer and opsets.
  std::map<std::string, std::uint64_t> operators;
  std::uint64_t parameters = 0;
  std::uint64_t parameter_bytes = 0;
  std::uint64_t subnormal_weights = 0;  ///< In the float32 tensors that are small enough to be read.
};

struct ModelDescription {
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;  ///< Empty if only a call can tell.
  /// The sizes and types come from an example and not from the model, which may take others.
  bool from_example = false;
  /// Weights stored outside the model's file, each with the least size that holds them all.
  std::map<std::filesystem::path, std::uint64_t> side_files;
  std::optional<std::uint64_t> file_bytes;  ///< Of all its files, where an import step made several.
  bool is_quantised = false;                ///< It rounds its activations to integers and goes on computing.
  std::optional<DType> inner_dtype;  ///< A 16-bit float that it computes in, whatever it takes and gives.
  std::optional<double>
      rounding;  ///< The least limit on relative error, where its inputs' types do not tell it.
  Inventory inventory;
};

std::vector<std::string> names_of(const std::vector<TensorSpec>& specs);
std::string format_dimensions(const TensorSpec& spec);  ///< "[batch, 3, ?, ?]".
std::vector<std::string> open_dimension_names(const ModelDescription& model);

/// Reads the description that an import step wrote into `folder`; docs/adding-a-backend.md has the format.
/// `read_example` opens the example files that it names.
ModelDescription read_description(const std::filesystem::path& folder,
                                  Tensor (*read_example)(const std::filesystem::path&));

}  // namespace bakeoff
