// This trial settles how labels that are classes bind to the model, and which preprocessing they bear out.
#pragma once

#include "pipeline/evaluate/model_trial.hpp"

namespace bakeoff {

struct Settled {
  Binding binding;
  std::optional<std::string> preset;  ///< It is set where the pixels' normalisation was a guess.
};

/// Has the reference answer some of the labelled samples, if the files leave a choice. Throws InputError,
/// with the flags to type, where the answers leave it open too.
Settled try_labels(ModelTrial& trial);

/// The note is empty if the binding goes without saying.
std::string binding_note(const Binding& binding, const ModelDescription& model);

}  // namespace bakeoff
