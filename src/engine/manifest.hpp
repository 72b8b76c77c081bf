// A backend's backend.toml. docs/adding-a-backend.md describes each key.
#pragma once

#include <algorithm>
#include <filesystem>
#include <optional>

#include "worker/protocol.hpp"

namespace bakeoff {

struct Option {
  std::string name;
  std::string help;
  std::string fallback;             ///< The default.
  std::vector<std::string> values;  ///< Empty if any text will do.
  bool is_for_converting = false;   ///< Only steps read it.
  std::string host;                 ///< The only one that it acts on; empty for both.
  std::vector<std::string> tuned;   ///< The values that `bakeoff tune` tries.
  std::string device;               ///< The only one that it acts on; empty for all.
};

/// What `bakeoff install` sets up.
struct Venv {
  std::string python;  ///< A request as uv takes it; empty for the main interpreter.
  std::vector<std::string> packages;
};

struct Adapter {
  std::string host;     ///< "native" or "python".
  std::string file;     ///< Either this,
  std::string step;     ///< or the step that builds it.
  std::string runtime;  ///< The runtime's library, as a pattern relative to the package's site folder.
  std::vector<std::string> devices;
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
  bool takes_samples = false;    ///< It is given inputs to run the model on.
  bool is_faithful = false;      ///< It changes no arithmetic, so its result can stand for the source.
  std::string backend;           ///< Empty for one of bakeoff's own.
  std::optional<Venv> venv;

  /// Its result suits only the machine that it ran on.
  bool is_for_hardware() const { return std::ranges::count(options, "hardware") > 0; }
};

/// A kind of source for which the backend is the reference.
struct Format {
  std::string name;
  std::vector<std::string> extensions;  ///< How its files' names end.
  std::vector<std::string> holds;       ///< Patterns, one of which a folder of this format has a match for.
  std::string import_step;              ///< Empty for a format that the driver reads itself.
  Settings reference_options;
  std::string count_step;  ///< Counts a model's arithmetic and bytes. May be empty.
};

/// Step names, in order. An empty route loads the source as it is.
using Route = std::vector<std::string>;

/// By source format, in order of preference.
using Routes = std::map<std::string, std::vector<Route>>;

/// Turns one source format into another, for every backend that takes the second.
struct Bridge {
  std::string from;
  std::string to;
  std::vector<Route> routes;
};

/// How a backend serves several calls at once: not at all, by one model, or by a copy for each.
enum class Concurrency { none, shared, copies };

/// What `bakeoff tune` needs of a backend. Its programs for a bundle are in its folder "ship".
struct Shipping {
  std::vector<std::string> packages;  ///< What they import.
  std::vector<std::string> steps;     ///< Values of the option "route" that are worth trying.
  Settings options;                   ///< Set, so that what is timed is what they do.
  bool joins = false;                 ///< It is tuned without being named, whatever its `default_for`.
};

struct Manifest {
  std::string name;
  std::filesystem::path folder;
  std::string summary;
  std::int64_t order = 100;
  std::string install;
  std::string package;  ///< Alternatives separated by '|'; empty if it needs none.
  std::vector<std::string> precisions;
  std::vector<std::string> devices;
  std::map<std::string, std::vector<std::string>> precisions_on;  ///< By device, for those that differ.
  Settings environment;
  /// The source formats, besides its own, that it races without being asked to. Nothing for all.
  std::optional<std::vector<std::string>> default_for;
  std::optional<Venv> venv;

  std::vector<Adapter> adapters;  ///< One for each host; the first is the default.
  std::vector<Option> options;
  std::vector<Step> steps;
  std::vector<Format> formats;
  Routes routes;
  std::map<std::string, Routes> routes_at;  ///< By precision, for those that take others than `routes`.
  std::map<std::string, Routes>
      routes_on_request;  ///< By precision. Taken only if the option "route" names one of their steps.
  Concurrency concurrency = Concurrency::none;
  std::optional<Shipping> shipping;
  std::vector<Bridge> bridges;
  Settings dl_benchmark;  ///< Its names for this backend's framework, each with the options that it means.
  std::string profile_step, trace_step;  ///< For `bakeoff explain`. Either may be empty.

  const Routes& routes_for(const std::string& precision) const {
    return routes_at.contains(precision) ? routes_at.at(precision) : routes;
  }

  const std::vector<std::string>& precisions_for(const std::string& device) const {
    return precisions_on.contains(device) ? precisions_on.at(device) : precisions;
  }
  /// Those that were asked for, or else its first.
  std::vector<std::string> devices_for(const std::vector<std::string>& asked) const {
    return asked.empty() ? std::vector{devices.front()} : asked;
  }

  /// "backend.step", for a step of its own or one that is so named already.
  std::string qualified(const std::string& step) const;
  /// `given` on top of the defaults.
  Settings with_defaults(Settings given) const;
};

/// The folder's name is the backend's. Throws InputError naming the file and the key.
Manifest parse_manifest(std::string_view text, const std::filesystem::path& folder);

}  // namespace bakeoff
