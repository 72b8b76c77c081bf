// One run of a suite, and doing it on some machine.
#pragma once

#include "remote/ssh.hpp"

namespace bakeoff {

struct Errand {
  std::string name;
  std::vector<std::string> flags, sources;  ///< As `bakeoff run` takes them.
  std::vector<std::string> notes;           ///< For its record, as are the labels.
  std::map<std::string, std::string> labels;
  std::string refusal;   ///< Why it cannot be run at all, if so.
  RunSettings settings;  ///< What the flags say.
};

/// A record of one row that says why there are no others.
Record failed_record(const RunSettings& settings, Status status, const std::string& reason);

/// Locally or over ssh. A machine that cannot do it gives a failed record. Throws InputError for a wrong
/// call.
Record run_at(Context& context, const Catalog& catalog, const RunSettings& settings, const Venue& venue);

}  // namespace bakeoff
