// A source is what the user gave to be raced, described and ready to convert.
#pragma once

#include <set>

#include "base/os/file_watch.hpp"
#include "inputs/model/description.hpp"
#include "pipeline/convert/artifact.hpp"
#include "pipeline/open/opener.hpp"
#include "pipeline/open/wiring.hpp"

namespace bakeoff {

struct Source {
  std::string path;  ///< This is the path as it was typed.
  std::string format;
  BackendChoice reference;              ///< Its `backend` is null if no backend vouches for the format.
  ModelDescription description;         ///< It leaves out the outputs that cannot be compared,
  std::vector<std::string> uncompared;  ///< which are named here.
  Artifact artifact;                    ///< Every route starts from this.
  bool is_snapshot = false;             ///< The artifact's whole folder was made by an import step.
  fs::path folder;                      ///< Its configs would be here.
  std::vector<fs::path> configs;        ///< Its class names and its pooling are from these.
  std::optional<fs::path> tokenizer;
  std::vector<std::string> notes;
  Wiring wiring;
  FileWatch files;  ///< Its hash is of these, unless it is a snapshot, which nothing else can change.
  std::set<std::string> sent_steps;  ///< Another machine has run these for it.
  std::string tokenizer_step;        ///< Only a language model has this; see Format::tokenizer_step.

  bool generates() const { return !tokenizer_step.empty(); }
};

/// A hub name is "hf:OWNER/MODEL" or "timm:MODEL".
bool is_hub_name(const std::string& path);

/// Throws InputError unless the file or folder exists and can be read. Quick, so that it can come before any
/// slow work.
void require_source(const std::string& path);
/// The same, where it must be a file.
void require_file(const fs::path& path);

/// A manifest claims a file by the end of its name and a folder by what it holds, and its import step
/// snapshots and describes it. Any other file must be ONNX. Throws InputError.
Source describe_source(const Opener& opener, const std::string& path);
/// Describes the source, hashes it, makes sure that runtimes can read it, and sets apart the outputs that
/// cannot be compared.
Source open_source(const Opener& opener, const std::string& path);

/// Takes the classes that a config beside it names, unless the model names its own. Throws InputError.
void take_config_classes(Source& source);

/// Describes one that another machine has opened and sent.
void reopen_source(const Catalog& catalog, Source& source);

}  // namespace bakeoff
