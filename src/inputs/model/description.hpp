// A description gives a model's inputs and outputs, whatever format it came in.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/core/quantisation.hpp"

namespace bakeoff {

struct Dimension {
  std::optional<std::int64_t> size;  ///< An open dimension has none.
  std::string name;                  ///< Open dimensions that share a name have one size. It may be empty.
};

/// What the model does with an input's values, as far as can be told without running it.
struct Usage {
  std::optional<std::int64_t> table_rows;    ///< The smallest table that some values index has this many.
  std::optional<std::int64_t> binding_rows;  ///< The smallest that all of them index has this many.
  std::optional<Tensor> categories;          ///< The values that it looks for.
  std::string decides;  ///< If the values must not be made up, this says why, as in "a shape".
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
  std::optional<DType> dtype;                        ///< It has none if bakeoff cannot hold it.
  std::string kind;                                  ///< Its type, in words.
  std::optional<std::vector<Dimension>> dimensions;  ///< It has none if not even the rank is known.
  std::optional<Tensor> example;                     ///< What the model's author called it with.
  Container container = Container::tensor;
  bool is_optional = false;
  Usage usage;
  Origin origin;
  std::size_t batch_axis = 0;  ///< An input's samples lie side by side on this axis. See find_batch_axes().
  std::optional<Quantisation> quantisation;  ///< It has one if its whole numbers stand for real ones.
};

/// What the model is made of.
struct Inventory {
  std::vector<std::pair<std::string, std::string>> facts;  ///< Examples are its producer and opsets.
  std::map<std::string, std::uint64_t> operators;
  std::uint64_t parameters = 0;
  std::uint64_t parameter_bytes = 0;
  std::uint64_t subnormal_weights = 0;  ///< Only float32 tensors that are small enough to be read count.
};

/// This says how the embeddings of a sample's tokens become one.
struct Pooling {
  std::string kind = "mean";  ///< It is "mean", "cls" or "last".
  bool normalises = true;
  std::string gap;     ///< This clause names a further step that bakeoff cannot take, if there is one.
  std::string prompt;  ///< sentence-transformers puts this before each text.
};

struct ModelDescription {
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;  ///< There are none if only a call can tell.
  /// The sizes and types come from an example and not from the model, which may take others.
  bool from_example = false;
  /// Weights stored outside the model's file, each with the least size that holds them all.
  std::map<std::filesystem::path, std::uint64_t> side_files;
  std::optional<std::uint64_t> file_bytes;  ///< It is set where an import step made several files.
  bool is_quantised = false;                ///< It rounds its activations to integers and goes on computing.
  std::optional<DType> inner_dtype;  ///< A 16-bit float that it computes in, whatever it takes and gives.
  Inventory inventory;
  bool writes_inputs = false;  ///< A call changes its inputs in place.
  std::string narrow_weights;  ///< It is "int8", "int4", "fp16" or "bf16" if the weights are stored so.
  std::vector<std::string> class_names;  ///< They are in order, if the model or its config has them.
  bool is_multi_label = false;           ///< Its config says that each class's logit stands alone.
  bool is_regression =
      false;  ///< Its config says that its outputs are quantities, and not scores of classes.
  std::optional<Pooling> pooling;  ///< It is set if sentence-transformers' files lie beside the model.

  std::optional<std::size_t> context_tokens;  ///< A language model takes at most this many.

  bool has_integer_weights() const { return is_quantised || narrow_weights.starts_with("int"); }
};

std::vector<std::string> names_of(const std::vector<TensorSpec>& specs);
std::string format_dimensions(const TensorSpec& spec);  ///< Returns "[batch, 3, ?, ?]".
std::vector<std::string> open_dimension_names(const ModelDescription& model);
/// Returns the first input or output that is not a tensor of one of NumPy's types, or null.
const TensorSpec* first_beyond_numpy(const ModelDescription& model);

/// Reads the description that an import step wrote into `folder`; docs/adding-a-backend.md has the format.
/// `read_example` opens the example files that it names.
ModelDescription read_description(const std::filesystem::path& folder,
                                  Tensor (*read_example)(const std::filesystem::path&));

}  // namespace bakeoff
