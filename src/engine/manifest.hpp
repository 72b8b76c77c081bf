// A backend's backend.toml. docs/backends.md describes each key.
#pragma once

#include <filesystem>

#include "worker/protocol.hpp"

namespace bakeoff {

struct Option {
  std::string name;
  std::string help;
  std::string fallback;             ///< The default.
  std::vector<std::string> values;  ///< Empty if any text will do.
};

/// How much of the inputs' shapes a step's result depends on.
enum class ShapeUse { none, any_batch, exact };

struct Step {
  std::string name;  ///< "backend.step"
  std::string label;
  std::filesystem::path script;
  std::vector<std::string> needs;    ///< Python packages.
  std::vector<std::string> options;  ///< Those of the candidate's that it is given.
  ShapeUse shapes = ShapeUse::none;
  bool takes_constants = false;  ///< It is given the values of the inputs that decide shapes or branches.
  bool is_faithful = false;      ///< It changes no arithmetic, so its result can stand for the source.
};

/// A kind of source for which the backend is the reference.
struct Format {
  std::string name;
  std::vector<std::string> extensions;
  std::string import_step;  ///< Empty for a format that the driver reads itself.
  Settings reference_options;
};

/// Step names, in order. An empty route loads the source as it is.
using Route = std::vector<std::string>;

struct Manifest {
  std::string name;
  std::filesystem::path folder;
  std::string summary;
  std::int64_t order = 100;
  std::string install;
  std::string package;  ///< Alternatives separated by '|'; empty if it needs none.
  std::vector<std::string> precisions;
  std::vector<std::string> devices;
  Settings environment;

  std::string host;          ///< "native" or "python".
  std::string adapter_file;  ///< Either this,
  std::string adapter_step;  ///< or the step that builds the adapter.
  std::string runtime;       ///< The runtime's library, as a pattern relative to the package's site folder.

  std::vector<Option> options;
  std::vector<Step> steps;
  std::vector<Format> formats;
  std::map<std::string, std::vector<Route>> routes;  ///< By source format, in order of preference.

  /// `given` on top of the defaults.
  Settings with_defaults(Settings given) const;
};

/// The folder's name is the backend's. Throws InputError naming the file and the key.
Manifest parse_manifest(std::string_view text, const std::filesystem::path& folder);

}  // namespace bakeoff
