// A manifest is a backend's backend.toml. examples/backends/every-key.toml describes each key.
#pragma once

#include <filesystem>
#include <optional>

#include "base/core/lists.hpp"
#include "worker/protocol/protocol.hpp"

namespace bakeoff {

struct Option {
  std::string name;
  std::string help;
  std::string default_value;
  std::vector<std::string> values;  ///< If there are none, any text will do.
  bool is_for_converting = false;   ///< Only steps read it.
  std::string host;                 ///< The only one that it acts on; empty for both.
  std::vector<std::string> tuned;   ///< The values that `bakeoff tune` tries.
  std::string device;               ///< The only one that it acts on; empty for all.
};

/// What `bakeoff install` sets up.
struct Venv {
  std::string python;  ///< A request as uv takes it; empty for the main interpreter.
  std::vector<std::string> packages;
  std::string build_step;      ///< This step, if any, then builds the runtime for this CPU.
  bool is_on_request = false;  ///< A step's environment is set up only if the step itself is named.
};

struct Adapter {
  std::string host;     ///< It is "native" or "python".
  std::string file;     ///< An adapter has either a file,
  std::string step;     ///< or a step that builds one.
  std::string runtime;  ///< The runtime's library, as a pattern relative to the package's site folder.
  std::vector<std::string> devices;
  bool is_serial = false;  ///< It makes one call at a time, whatever the backend's concurrency.
};

/// This is how a backend runs language models.
struct TextGenerator {
  Adapter adapter;
  std::vector<std::string> packages;  ///< A Python generator imports these.
  std::vector<std::string> usage;     ///< These commands run a native one's "{file}" on "{threads}".
};

/// How much of the inputs' shapes a step's result depends on.
enum class ShapeUse { none, any_batch, exact };

struct Step {
  std::string name;  ///< Its form is "backend.step".
  std::string label;
  std::filesystem::path script;
  std::vector<std::string> needs;    ///< These are Python packages.
  std::vector<std::string> options;  ///< It is given these of the candidate's options.
  ShapeUse shapes = ShapeUse::none;
  bool takes_constants = false;  ///< It is given the values of the inputs that decide shapes or branches.
  bool takes_samples = false;    ///< It is given inputs to run the model on.
  bool is_faithful = false;      ///< It changes no arithmetic, so its result can stand for the source.
  std::string backend;           ///< It is empty for one of bakeoff's own steps.
  std::optional<Venv> venv;
  std::string pass_format;     ///< A pass takes a model in this format and gives it back in the same.
  bool can_keep_open = false;  ///< It can be told which axes to leave open.
  bool comes_last = false;     ///< Another pass after this one would lose what it made.

  /// Its result can take other sizes than those that it is told.
  bool keeps_open() const { return shapes == ShapeUse::none || can_keep_open; }
  /// Its result suits only the machine that it ran on.
  bool is_for_hardware() const { return contains(options, "hardware"); }
};

/// A kind of source for which the backend is the reference.
struct Format {
  std::string name;
  std::vector<std::string> extensions;  ///< How its files' names end.
  std::vector<std::string> holds;       ///< A folder of this format has a match for one of these patterns.
  std::string import_step;              ///< It is empty for a format that the driver reads itself.
  StringMap reference_options;
  std::string count_step;      ///< This step, if any, counts a model's arithmetic and bytes.
  std::string tokenizer_step;  ///< A format of language models has this, to turn text into tokens and back.
};

/// A route names steps, in order. An empty one loads the source as it is.
using Route = std::vector<std::string>;

/// Each source format has its routes in order of preference.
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
  std::vector<std::string> packages;  ///< Those programs import these.
  std::vector<std::string> steps;     ///< Values of the option "route" that are worth trying.
  StringMap options;        ///< These are always set, so that what is timed is what the programs do.
  bool joins = false;       ///< It is tuned without being named, whatever its `default_for`.
  bool needs_vnni = false;  ///< Its 8-bit weights can overflow on an x86 CPU without.
  bool has_buckets =
      false;              ///< Its runtime is quicker when a file with open shapes is loaded for fixed ones.
  std::string pack_step;  ///< This step, if any, makes an artifact fit to be handed on.
};

/// This says how a backend's int8 can be made to lose less.
struct Int8Repairs {
  std::vector<std::string> passes;  ///< Each is a value of the option "passes" that is worth trying.
  /// Its quantiser puts a channel's largest weight this many steps from zero where 8 bits could overflow. It
  /// is empty if weights always have 8 bits.
  std::string seven_bit_steps;
};

struct Manifest {
  std::string name;
  std::filesystem::path folder;
  std::string summary;
  std::int64_t order = 100;
  std::string install;
  std::string package;  ///< '|' separates alternatives. It is empty if none is needed.
  std::vector<std::string> precisions;
  std::vector<std::string> devices;
  std::map<std::string, std::vector<std::string>> precisions_on;  ///< These devices have other precisions.
  StringMap environment;
  /// It races these source formats, besides its own, without being asked to. If this is unset, it races all.
  std::optional<std::vector<std::string>> default_for;
  std::optional<Venv> venv;

  std::vector<Adapter> adapters;  ///< Each host has one, and the first is the default.
  std::optional<TextGenerator> generator;
  std::vector<Option> options;
  std::vector<Step> steps;
  std::vector<Format> formats;
  Routes routes;
  std::map<std::string, Routes> routes_at;  ///< These precisions take other routes than `routes`.
  /// Each precision takes these only if the option "route" names one of their steps.
  std::map<std::string, Routes> routes_on_request;
  Concurrency concurrency = Concurrency::none;
  bool has_open_shapes = false;  ///< Its adapters can load a model for inputs of any size.
  std::optional<Shipping> shipping;
  Int8Repairs repairs;
  std::vector<Bridge> bridges;
  StringMap dl_benchmark;  ///< Its names for this backend's framework, each with the options that it means.
  std::string profile_step, trace_step;  ///< `bakeoff explain` runs these. Either may be empty.

  bool is_built_here() const { return venv && !venv->build_step.empty(); }
  const Routes& routes_for(const std::string& precision) const {
    return routes_at.contains(precision) ? routes_at.at(precision) : routes;
  }

  const std::vector<std::string>& precisions_for(const std::string& device) const {
    return precisions_on.contains(device) ? precisions_on.at(device) : precisions;
  }
  /// Returns the devices that were asked for, or else its first.
  std::vector<std::string> devices_for(const std::vector<std::string>& asked) const {
    return asked.empty() ? std::vector{devices.front()} : asked;
  }

  /// Returns "backend.step", for a step of its own or one that is so named already.
  std::string qualified(const std::string& step) const;
};

/// The folder's name is the backend's. Throws InputError naming the file and the key.
Manifest parse_manifest(std::string_view text, const std::filesystem::path& folder);

}  // namespace bakeoff
