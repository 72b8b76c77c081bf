// The commands. Each returns the exit status; only main.cpp and flags.cpp see CLI11.
#pragma once

#include <optional>
#include <string>

#include "cli/outputs.hpp"
#include "compare/compare.hpp"
#include "engine/settings.hpp"
#include "record/record.hpp"

namespace bakeoff {

struct RunCommand {
  RunSettings settings;
  ScenarioFlags scenario;  ///< `settings` has what they imply.
  Outputs outputs;
  std::vector<std::string> on;
  std::optional<std::string> config;  ///< Its settings have been merged in.
  bool quiet = false;
  bool explains = false;  ///< `bakeoff explain` is a run that goes on to ask why.
};
int execute(const RunCommand& command);
/// Throws InputError unless they can be written without loss.
void require_outputs(const RunCommand& command);

struct SuiteCommand {
  std::string file;
  std::optional<std::string> out, effort;
  std::vector<std::string> on;
  Outputs outputs;
  bool quiet = false;
};
int execute(const SuiteCommand& command);

struct RaceCommand {
  RunCommand run;
  std::vector<std::int64_t> sizes;
};
int execute(const RaceCommand& command);

struct TuneCommand {
  RunCommand run;
  Limits limits;
  std::string host, out;
};
int execute(const TuneCommand& command);

struct VerifyCommand {
  std::string folder;
  bool quiet = false;
};
int execute(const VerifyCommand& command);

struct PredictCommand {
  RunSettings settings;
  std::size_t top = 5;
  bool as_json = false;
  bool quiet = false;
};
int execute(const PredictCommand& command);

struct PrepCommand {
  std::vector<std::string> photos;
  std::vector<std::string> outs;
  std::optional<std::string> model;
  PixelFlags pixels;
  bool is_reduced = false;
  bool trust_pickle = false;
};
int execute(const PrepCommand& command);

struct InspectCommand {
  std::string source;
  bool trust_pickle = false;
};
int execute(const InspectCommand& command);

struct ReportCommand {
  std::vector<std::string> records;  ///< "-" is stdin.
  bool recompute = false;
  Outputs outputs;
};
int execute(const ReportCommand& command);

struct CompareCommand {
  std::vector<std::string> runs;
  CompareSettings settings;
  Outputs outputs;
};
int execute(const CompareCommand& command);

struct InstallCommand {
  std::vector<std::string> backends;
};
int execute(const InstallCommand& command);

struct CacheCommand {
  std::optional<std::uint64_t> max_bytes;
};
int execute(const CacheCommand& command);

struct DoctorCommand {
  bool noise = false;
};
int execute(const DoctorCommand& command);

}  // namespace bakeoff
