// This file does a run on another machine, through the user's own OpenSSH client.
#pragma once

#include "base/core/error.hpp"
#include "commands/remote/remote_job.hpp"
#include "commands/settings/settings.hpp"
#include "pipeline/catalog/catalog.hpp"
#include "pipeline/open/settings.hpp"
#include "results/record/record.hpp"

namespace bakeoff {

/// A destination is one item of --on.
struct Destination {
  enum class Kind { local, ssh, slurm };
  Kind kind = Kind::local;
  std::string name;                    ///< Reports and files use this name. No two are the same.
  std::string address, program;        ///< These are "ssh://user@host:port", and bakeoff's path there.
  std::vector<std::string> arguments;  ///< ssh takes these for the address, since it cannot parse every URI.
};

/// The other machine was reached, and this run is past its limits. Trying again would not help.
class RefusedThere : public Error {
 public:
  using Error::Error;
};

/// Throws InputError.
std::vector<Destination> parse_destinations(const std::vector<std::string>& words);

/// This is what the other machine says of itself.
struct FarEnd {
  Destination destination;
  Machine machine;
  std::vector<std::string> backends;  ///< These can run there.
};

/// Throws Error if the machine cannot be reached.
FarEnd meet(Context& context, const Destination& destination, double timeout_s);

/// Throws Error if the machine cannot do it.
Record send_job(Context& context, const Destination& destination, const RemoteJob& job, double timeout_s);

/// Throws InputError for a wrong call, and Error if the machine cannot do it.
Record run_over_ssh(Engine& engine, const Settings& settings, const Destination& destination);

}  // namespace bakeoff
