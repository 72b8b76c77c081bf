// A SuiteRun is one model of a suite, which can be run on any machine.
#pragma once

#include "commands/remote/ssh.hpp"

namespace bakeoff {

struct SuiteRun {
  std::string name;
  Settings settings;               ///< A reader fills in only those that are typed.
  std::vector<std::string> notes;  ///< These go into its record, as do the labels.
  StringMap labels;
  std::string refusal;  ///< This says why it cannot be run at all, if so.
};

/// A record of one row that says why there are no others.
Record failed_record(const RunSettings& settings, Status status, const std::string& reason);

/// Runs here or over ssh. A machine that cannot gives a failed record, and a wrong call InputError.
Record run_at(Engine& engine, const Settings& settings, const Destination& destination);

}  // namespace bakeoff
