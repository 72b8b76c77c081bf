// What the user gave to be raced, described and ready to convert.
#pragma once

#include <set>

#include "engine/artifact.hpp"
#include "engine/opener.hpp"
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
  bool is_snapshot = false;             ///< The artifact's whole folder was made by an import step.
  bool is_ready = false;                ///< It is a bundle's artifact, which its backend loads as it is.
  fs::path folder;                      ///< Where its configs would be.
  std::optional<fs::path> tokenizer;
  std::vector<std::string> notes;
  Wiring wiring;
  std::set<std::string> sent_steps;  ///< Those that another machine has run for it.
};

/// "hf:OWNER/MODEL" or "timm:MODEL".
bool is_hub_name(const std::string& path);

/// Throws InputError unless the file or folder exists and can be read. Quick, so that it can come before any
/// slow work.
void require_source(const std::string& path);
/// The same, where it must be a file.
void require_file(const fs::path& path);

/// A manifest claims a file by the end of its name and a folder by what it holds, and its import step
/// snapshots and describes it. Any other file must be ONNX. Throws InputError.
Source describe_source(const Opener& opener, const std::string& path);
/// Also hashes it, makes sure that runtimes can read it, and sets apart the outputs that cannot be compared.
Source open_source(const Opener& opener, const std::string& path);

/// Describes one that another machine has opened and sent.
void reopen_source(const Catalog& catalog, Source& source);

/// By name where both have the same names, else by position. Throws InputError if they cannot be paired.
Wiring wire(const Source& source, const Source& first);
/// Empty unless the wiring of its inputs had to be guessed.
std::string pairing_note(const Source& source, const Source& first);

}  // namespace bakeoff
