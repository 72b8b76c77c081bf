// These are the settings of every command. table.cpp declares each of them once, for flags, settings files,
// suites, ssh, resume keys and Python.
#pragma once

#include <functional>

#include "pipeline/open/settings.hpp"
#include "results/record/tuning.hpp"
#include "worker/protocol/protocol.hpp"

namespace bakeoff {

/// Each command is one bit, so that a setting can list those that take it.
using Commands = unsigned;
namespace commands {
inline constexpr Commands run = 1U << 0, explain = 1U << 1, tune = 1U << 2, race = 1U << 3, predict = 1U << 4,
                          prep = 1U << 5, suite = 1U << 6, report = 1U << 7, compare = 1U << 8,
                          verify = 1U << 9, inspect = 1U << 10, install = 1U << 11, doctor = 1U << 12,
                          cache = 1U << 13, completions = 1U << 14;
}

/// Each setting that was given has its values here, as they would be typed after its flag.
using TypedSettings = std::map<std::string, std::vector<std::string>>;

struct Settings {
  TypedSettings typed;  ///< All that follows was made from these.
  RunSettings run;
  ScenarioFlags scenario;  ///< `run` has what these imply.
  std::vector<std::string> operands, on, prepared_files;
  StringMap outputs;  ///< The key is a flag's name, such as "html". The path "-" stands for stdout.
  std::string out, model;
  ShippingLimits shipping;
  std::vector<std::int64_t> sizes;
  std::size_t top = 5;
  std::optional<std::size_t> pick;  ///< It counts from 1.
  std::optional<double> run_noise;
  std::optional<std::uint64_t> max_cache_bytes;
  bool quiet = false, verbose = false, as_json = false, recomputes = false, is_reduced = false,
       measures_noise = false;
};

/// This says where in a setting's value there are paths.
enum class Paths { none, source, input, named_input, script, scripts, interpreters, output };

struct Value;

struct Setting {
  enum Trait : unsigned {
    repeats = 1,
    operand = 2,  ///< It is given without a flag, and help shows `form` in its place.
    local =
        4,  ///< It affects no result, so it is not sent to another machine and is no part of a resume key.
    generative = 8,  ///< It applies to language models too.
  };

  std::string name;
  std::string form;  ///< Help shows this for the value, and Python's type follows from it. A switch has none.
  Commands commands = 0;
  std::string help;
  std::function<void(Settings&, const Value&)> take;
  unsigned traits = 0;
  Paths paths = Paths::none;
  std::map<Commands, std::string> other_help;  ///< These commands describe it differently.
  std::string group;

  bool is(Trait trait) const { return (traits & trait) != 0; }
};

/// Returns the settings that a command takes, in the order of its help.
std::vector<Setting> settings_of(Commands command);

/// Merges in the "config" file, parses every value and works out what they imply. Throws
/// InputError.
Settings parse_settings(Commands command, TypedSettings typed);

/// Passes each path in a value through `edit`. Relative ones start at `folder`.
std::string edit_paths(Paths paths, const std::string& value, const std::filesystem::path& folder,
                       const std::function<std::string(const std::filesystem::path&)>& edit);

/// Returns the files and folders that a run reads by its settings.
std::vector<std::filesystem::path> input_files(const Settings& settings);

/// Returns the arguments that would give these settings, without the local ones.
std::vector<std::string> command_line(const Settings& settings);

}  // namespace bakeoff
