// What the user gave to be raced, described and ready to convert.
#pragma once

#include "engine/artifact.hpp"
#include "engine/catalog.hpp"
#include "model/description.hpp"

namespace bakeoff {

/// How a source's tensors line up with those of the run's first source.
struct Wiring {
  std::vector<std::size_t> inputs;  ///< For each of its inputs, the first source's.
  std::vector<std::size_t>
      outputs;  ///< For each of the first source's outputs, its own. Empty for "in order".
};

struct Source {
  std::string path;  ///< As typed.
  std::string format;
  BackendChoice reference;              ///< Its `backend` is null if no backend vouches for the format.
  ModelDescription description;         ///< Without the outputs that cannot be compared;
  std::vector<std::string> uncompared;  ///< those are named here.
  Artifact artifact;                    ///< Where every route starts.
  Wiring wiring;
};

/// Throws InputError unless the file exists and can be read. Quick, so that it can come before any slow work.
void require_source(const std::string& path);

/// A manifest claims a file by its extension, and its import step snapshots and describes it. Any other file
/// must be ONNX. Throws InputError.
Source open_source(Context& context, const Catalog& catalog, const std::string& path, double limit_s);

/// By name where both have the same names, else by position. Throws InputError if they cannot be paired.
Wiring wire(const Source& source, const Source& first);

}  // namespace bakeoff
