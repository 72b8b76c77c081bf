// A wiring says how a source's tensors line up with those of the run's first source.
#pragma once

#include "base/core/quantisation.hpp"
#include "pipeline/open/layout.hpp"

namespace bakeoff {

struct Source;

/// An empty wiring hands every tensor over as it is.
struct Wiring {
  std::vector<std::size_t> inputs;   ///< For each of the source's inputs, this is the first source's.
  std::vector<std::size_t> outputs;  ///< For each of the first source's outputs, this is the source's own.
  /// These follow the same orders. They are set where the two hold real values in other types or steps.
  std::vector<std::optional<Recoding>> input_recodings, output_recodings;
  /// Each input has one, which depends on the workload. Without any, it is empty.
  std::vector<ChannelMove> moves;

  bool recodes() const;
  Tensor input_as_taken(std::size_t own, Tensor tensor) const;
  Tensor output_as_judged(std::size_t first, Tensor tensor) const;
};

/// Tensors pair by name where there is a namesake, and else by position. Throws InputError if they cannot.
Wiring wire(const Source& source, const Source& first);
/// The note is empty unless the source's wiring had to be guessed.
std::string pairing_note(const Source& source, const Source& first);

}  // namespace bakeoff
