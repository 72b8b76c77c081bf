// A launcher converts candidates and starts their workers. It alone falls back from one route to the next.
#pragma once

#include <functional>

#include "pipeline/launch/worker.hpp"

namespace bakeoff {

struct Launcher {
  Engine& engine;
  const RunSettings& settings;
  const FileWatch& files;
  Deadline deadline;

  /// Returns one result for each conversion. Throws InputError if one of `files` has changed.
  std::vector<Converted> convert(const std::vector<Conversion>& conversions) const {
    return bakeoff::convert(engine, conversions, files, settings.convert_timeout_s, deadline);
  }
  /// Gets each candidate its artifact and its adapter, or marks its row with the fault.
  void build(std::vector<Candidate*> candidates) const;
  void build(Plan& plan) const;

  /// Calls `attempt` on a built candidate, and again after converting it by each later route, until that
  /// returns true. If no route is left before then, it returns why, which is empty if all of them were tried.
  std::optional<std::string> try_routes(Candidate& candidate, const std::function<bool()>& attempt) const;
  /// Loads a built candidate into `worker`, starting one if need be, and calls `use` with the adapter's
  /// facts. After a Fault that may be the artifact's it tries the next route, and if none works it throws the
  /// first Fault.
  void load(Candidate& candidate, std::optional<Worker>& worker,
            const std::function<void(const StringMap&)>& use) const;
};

}  // namespace bakeoff
