// This file turns a file of text and a model that takes tokens into workloads.
#pragma once

#include "inputs/formats/texts.hpp"
#include "pipeline/open/inputs.hpp"

namespace bakeoff {

/// Returns nothing unless the samples are text and the model takes tokens. Throws InputError.
std::optional<Inputs> read_text_inputs(const Opener& opener, const Source& source, const InputFlags& flags);

/// Returns the samples that were typed in place of files, or none if one names a file. A tab parts the two
/// texts of a pair. Throws InputError.
Texts typed_texts(const std::vector<std::string>& operands);

}  // namespace bakeoff
