// A suite does its runs on machines, and keeps a record of each in a folder, from which it can resume.
#pragma once

#include "commands/suite/suite_run.hpp"

namespace bakeoff {

struct SuiteResult {
  std::vector<Record> records;  ///< They are grouped by machine.
  std::size_t resumed = 0;
  bool is_unfinished = false;  ///< Running it again would go on from here.
  int signal = 0;
};

/// With several destinations, each has a folder within `out`.
SuiteResult run_suite(Engine& engine, const std::vector<SuiteRun>& runs,
                      const std::vector<Destination>& destinations, const fs::path& out);

/// A suite's folder gives those of its last run, without what earlier ones left. Any other gives all.
std::vector<fs::path> records_in(const fs::path& folder);
/// Returns whether it is the folder of a suite that stopped before its end.
bool is_unfinished_suite(const fs::path& folder);

}  // namespace bakeoff
