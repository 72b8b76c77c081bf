#include "programs/cli/next_command.hpp"

#include <algorithm>

#include "base/core/text.hpp"
#include "results/decide/names.hpp"

namespace bakeoff {
namespace {

/// Returns the arguments that give a command those of these settings which it takes.
std::vector<std::string> arguments_for(const char* name, Commands command, const TypedSettings& typed) {
  std::vector<std::string> arguments{fmt::format("bakeoff {}", name)};
  for (const Setting& setting : settings_of(command)) {
    if (!typed.contains(setting.name) || setting.is(Setting::local)) continue;
    for (const std::string& value : typed.at(setting.name)) {
      const std::string flag = "--" + setting.name;
      if (setting.is(Setting::operand)) {
        arguments.push_back(shell_word(value.starts_with('-') ? "./" + value : value));
      } else if (setting.form.empty()) {
        arguments.push_back(value == "true" ? flag : flag + '=' + shell_word(value));
      } else {
        arguments.push_back(flag + (value.starts_with('-') ? '=' : ' ') + shell_word(value));
      }
    }
  }
  return arguments;
}

std::optional<NextCommand> tuning_of(TypedSettings typed, const Record& record, const Catalog& catalog) {
  std::vector<std::string> worthy{"all"}, backends;
  for (const Row& row : record.results) {
    if (row.rank && catalog.backend(row.backend).manifest.shipping) worthy.push_back(row.backend);
  }
  // A bundle is for one rate, and cannot rest on a guess.
  if (typed["source"].size() != 1 || worthy.size() == 1 || record.workloads.front().rate ||
      (record.photos && has_guessed_values(record.photos->preprocessing)) ||
      (record.method.scenario.frame_s && !typed.contains("sample-rate") && !typed.contains("input")))
    return std::nullopt;
  for (const std::string& choice : typed["backend"]) {
    if (contains(worthy, choice.substr(0, choice.find(':')))) add_once(backends, choice);
  }
  typed["backend"] = backends;
  // A tuning takes these as limits on what it ships or on its whole search.
  for (const char* name : {"effort", "time-limit", "max-memory"}) typed.erase(name);
  NextCommand next{"To tune it and get a bundle that is ready to use:",
                   arguments_for("tune", commands::tune, typed)};
  next.arguments.push_back("--out " + file_name_for(fs::path(typed["source"].front()).stem().string()) +
                           "-bundle");
  return next;
}

std::optional<NextCommand> handing_over_of(TypedSettings typed, const Record& record) {
  const auto shipped = record.decisions.back().ship;
  if (!shipped || typed["source"].size() > 1 || record.method.gate.any()) return std::nullopt;
  const Row& row = record.results[*shipped];
  typed["backend"] = {with_options(row.backend, row.options)};
  typed["precision"] = {row.precision};
  if (typed.contains("threads")) typed["threads"] = {std::to_string(row.threads)};
  if (row.precision == "fp32") typed.erase("max-kl");
  NextCommand next{"To get its files and the lines that run them:",
                   arguments_for("run", commands::run, typed)};
  next.arguments.emplace_back("--out shipped");
  return next;
}

/// `explain` takes one workload, called back to back on the model alone.
std::optional<NextCommand> explanation_of(TypedSettings typed, const Record& record, const Row& row) {
  if (row.concurrency > 1 || typed.contains("pipeline")) return std::nullopt;
  const auto narrow = [&](const char* name, std::vector<std::string> values) {
    if (typed.contains(name)) typed[name] = std::move(values);
  };
  typed["backend"] = {with_options(row.backend, row.options)};
  narrow("precision", {row.precision});
  narrow("batch", {std::to_string(row.batch)});
  narrow("dim", mapped(record.workloads[row.workload].dimensions,
                       [](const auto& each) { return fmt::format("{}={}", each.first, each.second); }));
  narrow("goal", {});
  for (const char* name : {"calibration", "calibration-samples"}) {
    if (row.precision != "int8") typed.erase(name);
  }
  for (const char* name : {"max-kl", "min-agreement", "max-accuracy-drop"}) {
    if (row.precision == "fp32") typed.erase(name);
  }
  return NextCommand{fmt::format("To see where {} goes wrong:", Names(record).candidate(row)),
                     arguments_for("explain", commands::explain, typed)};
}

}  // namespace

std::optional<NextCommand> next_command(Commands which, const Settings& settings, const Record& record,
                                        const Catalog& catalog) {
  if (record.interrupted || record.decisions.empty()) return std::nullopt;
  const Decision& decision = record.decisions.back();
  TypedSettings typed = settings.typed;
  if (record.is_of_generation()) return handing_over_of(std::move(typed), record);
  const auto wrong = std::ranges::find(record.results, Status::mismatch, &Row::status);
  if (which == commands::run && wrong != record.results.end() && typed["source"].size() == 1) {
    return explanation_of(std::move(typed), record, *wrong);
  }
  const bool lacks_runtimes =
      decision.ground == Ground::nothing_ran
          ? contains(record.results, Status::unavailable, &Row::status)
          : record.results.size() == record.workloads.size() && !typed.contains("backend");
  if (which != commands::race && lacks_runtimes)
    return NextCommand{"To see which runtimes could be installed:", {"bakeoff doctor"}};
  if (which != commands::race && !record.method.gate.any() &&
      (decision.ship || decision.ground == Ground::by_workload))
    return tuning_of(std::move(typed), record, catalog);
  if (which != commands::race || record.method.effort == "thorough" ||
      !contains(decision.caveats, CaveatKind::unsettled, &Caveat::kind))
    return std::nullopt;
  typed["effort"] = {"thorough"};
  return NextCommand{"To settle it:", arguments_for("race", which, typed)};
}

std::string render_next(const NextCommand& next, const Style& style) {
  std::string text = style.paragraph("", next.purpose, Tone::faint), line = " ";
  for (const std::string& argument : next.arguments) {
    // A path with a control character cannot be shown as it would have to be typed.
    if (printable(argument) != argument) return "";
    if (line.size() > 3 && display_width(line) + display_width(argument) + 3 > style.columns) {
      text += line + " \\\n";
      line = "   ";
    }
    line += ' ' + argument;
  }
  return text + line + '\n';
}

}  // namespace bakeoff
