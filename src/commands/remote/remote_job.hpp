// A remote job is all that another machine needs for a run: its settings, its files, what was converted for
// it, and the reference's answers. Both sides have the same version of bakeoff.
#pragma once

#include "commands/remote/channel.hpp"
#include "commands/settings/settings.hpp"
#include "pipeline/evaluate/evaluator.hpp"
#include "pipeline/evaluate/model_problem.hpp"

namespace bakeoff {

struct RemoteJob {
  std::string contents;
  std::vector<JobFile> files;
  std::map<std::string, fs::path> origins;  ///< The key is a file's hash.
};

/// Converts as far as results do not depend on the machine, and has the reference answer. `backends` are
/// those that can run on the `far` one. Throws InputError for a wrong call.
RemoteJob pack(Engine& engine, Settings settings, const Machine& far,
               const std::vector<std::string>& backends);

/// Does the same for one race of a tuning. `problem` is one of the SampleParts of `settings`, in an engine
/// that plans for the far machine, and the evaluator is its own. `plan` is left as it was built.
RemoteJob pack_race(const Settings& settings, const ModelProblem& problem, Evaluator& evaluator, Plan& plan,
                    const RaceRules& rules);

/// `folder` holds the files.
Record run_remote_job(Engine& engine, const std::string& contents, const fs::path& folder);

}  // namespace bakeoff
