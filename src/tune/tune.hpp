// The whole of `bakeoff tune`: search, confirm, write the bundle and verify it.
#pragma once

#include "engine/job.hpp"

namespace bakeoff {

struct TuneSettings {
  RunSettings run;
  Limits limits;
  std::string host;  ///< Empty for Python's where it can be had.
  fs::path out;
  bool is_single = false;  ///< The caller can take only one record.
};

struct Tuned {
  std::vector<Record> records;  ///< One for each workload that was tuned.
  int exit_code = 0;
  std::string failure;  ///< What the records do not say about why there is no bundle.
};

/// Throws InputError for a wrong call, before converting anything.
Tuned tune(Context& context, const Catalog& catalog, TuneSettings settings);

}  // namespace bakeoff
