// Does a run on another machine, through the user's own OpenSSH client.
#pragma once

#include "core/error.hpp"
#include "engine/catalog.hpp"
#include "engine/settings.hpp"
#include "record/record.hpp"

namespace bakeoff {

/// One item of --on.
struct Venue {
  enum class Kind { local, ssh, slurm };
  Kind kind = Kind::local;
  std::string name;                  ///< For reports and files. No two are the same.
  std::string destination, program;  ///< "ssh://user@host:port", and bakeoff's path there.
};

/// The other machine was reached, and this run is past its limits. Trying again would not help.
class RefusedThere : public Error {
 public:
  using Error::Error;
};

/// Throws InputError.
std::vector<Venue> parse_venues(const std::vector<std::string>& words);

/// Throws InputError for a wrong call, and Error if the machine cannot do it.
Record run_over_ssh(Context& context, const Catalog& catalog, const RunSettings& settings,
                    const Venue& venue);

}  // namespace bakeoff
