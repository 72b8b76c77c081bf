// This file has a tokenizer turn texts into the values of a model's inputs.
#pragma once

#include "inputs/shipped/task_file.hpp"
#include "inputs/workload/given.hpp"
#include "pipeline/open/source.hpp"

namespace bakeoff {

/// Each sample is one text, or a pair.
using TextSamples = std::vector<std::vector<std::string>>;

struct Tokens {
  /// It is an .npz with an array for each input, as that takes it. Beside it lies tokenizer.json, as the
  /// configs have set it up.
  fs::path file;
  StringMap parts;  ///< Each of those inputs takes this part of an encoding; see TaskInput::takes.
  TextSettings settings;
  std::vector<std::string> notes;
  std::vector<fs::path> opened;
};

/// Returns whether the input has the shape of a batch of tokens.
bool takes_tokens(const TensorSpec& spec);
/// Returns whether the model has a tokenizer and an input for it, or looks its input up in a table of words.
bool takes_text(const Source& source, const InputFlags& flags);

/// Fills the inputs in `wanted` whose names say what they take. Without a `length`, all are padded to the
/// longest. Throws InputError about `subject`.
Tokens tokenise(const Opener& opener, const fs::path& tokenizer, const std::vector<TensorSpec>& wanted,
                const TextSamples& samples, std::optional<std::int64_t> length, const std::string& subject);

}  // namespace bakeoff
