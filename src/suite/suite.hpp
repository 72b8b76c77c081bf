// Runs errands on machines, and keeps a record of each in a folder, from which it can resume.
#pragma once

#include "suite/errand.hpp"

namespace bakeoff {

struct SuiteResult {
  std::vector<Record> records;  ///< Machines outermost.
  std::size_t resumed = 0;
  bool is_unfinished = false;  ///< Running it again would go on from here.
  int signal = 0;
};

/// With several venues, each has a folder within `out`.
SuiteResult run_suite(Context& context, const Catalog& catalog, const std::vector<Errand>& errands,
                      const std::vector<Venue>& venues, const fs::path& out);

/// Whether a suite has written to it.
bool is_suite_folder(const fs::path& folder);

/// Of a suite's folder, those of its last run, and not those that earlier ones left. Of any other, all.
std::vector<fs::path> records_in(const fs::path& folder);

}  // namespace bakeoff
