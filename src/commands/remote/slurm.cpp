#include "commands/remote/slurm.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "pipeline/context/error_file.hpp"

namespace bakeoff {
namespace {

constexpr double command_limit_s = 120, most_poll_s = 10;
/// A controller that restarts is silent for a while.
constexpr int most_failed_polls = 10;

class Queue {
 public:
  explicit Queue(Context& context) : context_(context) {}

  void submit(const SlurmJob& job) {
    // --output would read "%" in a path as a pattern.
    const std::string script =
        fmt::format("export {}={}; exec {} >{} 2>&1", error_file_variable, shell_word(job.error_file),
                    shell_line(job.command), shell_word(job.log));
    std::vector<std::string> arguments{"--parsable",
                                       "--exclusive",
                                       "--nodes=1",
                                       "--ntasks=1",
                                       "--no-requeue",
                                       "--output=/dev/null",
                                       "--job-name=bakeoff-" + job.name,
                                       "--wrap=" + script};
    // --exclusive gives all of a node's CPUs, and only the default memory.
    const auto is_set = [](const char* name) { return environment_variable(name).has_value(); };
    if (std::ranges::none_of(std::array{"SBATCH_MEM_PER_NODE", "SBATCH_MEM_PER_CPU", "SBATCH_MEM_PER_GPU"},
                             is_set))
      arguments.emplace_back("--mem=0");
    const std::string said = ask("sbatch", arguments);
    // The cluster's name follows the number if the job went to another.
    const auto parts = split(split(trim(said), '\n').back(), ';');
    if (!parse_integer(parts.front())) throw Error("sbatch gave no job number: {}", one_line(said, 300));
    ids_[parts.size() > 1 ? parts[1] : ""].push_back(parts.front());
  }

  void await() {
    const std::size_t total = unfinished();
    int failures = 0;
    double pause_s = 0.5;
    while (unfinished() > 0) {
      context_.progress.detail(fmt::format("{} of {} done", total - unfinished(), total));
      for (Deadline pause(context_.supervisor, pause_s); pause.remaining_s() > 0;)
        context_.supervisor.wait(-1, 0, pause.remaining_s());
      pause_s = std::min(pause_s * 1.2, most_poll_s);
      try {
        // Asked for a job by a number that it has forgotten, squeue fails.
        for (auto& [cluster, ids] : ids_) {
          const auto live =
              split(ask("squeue", at(cluster, {"--me", "--all", "--noheader", "--format=%i"})), '\n');
          std::erase_if(ids, [&](const std::string& id) { return !contains(live, id); });
        }
        failures = 0;
      } catch (const Error&) {
        if (++failures == most_failed_polls) throw;
      }
      pass_on_signal();
    }
  }

  void cancel() {
    std::vector<std::string> failures;
    for (const auto& [cluster, ids] : ids_) {
      try {
        if (!ids.empty()) ask("scancel", at(cluster, ids));
      } catch (const Error& error) {
        failures.push_back(fmt::format("{}; run: scancel {}", error.what(), join(at(cluster, ids), " ")));
      }
    }
    if (!failures.empty()) throw Error("{}", join(failures, "; "));
  }

  /// The signal that came while a command was waited for, if one did.
  void pass_on_signal() {
    if (signal_ != 0) throw Interrupted{std::exchange(signal_, 0)};
  }

 private:
  static std::vector<std::string> at(const std::string& cluster, std::vector<std::string> arguments) {
    if (!cluster.empty()) arguments.insert(arguments.begin(), "--clusters=" + cluster);
    return arguments;
  }

  std::size_t unfinished() const {
    std::size_t count = 0;
    for (const auto& cluster : ids_) count += cluster.second.size();
    return count;
  }

  /// It is never cut short, since a job that was submitted unseen could not be cancelled.
  std::string ask(const std::string& program, std::vector<std::string> arguments) {
    const auto path = find_on_path(program);
    if (!path) throw Error("there is no {} on the PATH; --on slurm needs a cluster's login node", program);
    arguments.insert(arguments.begin(), *path);
    const fs::path log = context_.scratch.fresh(".log");
    // Variables such as SQUEUE_PARTITION would hide jobs from these two programs.
    const char* filters = program == "squeue" ? "SQUEUE_" : program == "scancel" ? "SCANCEL_" : "";
    const Process process(context_.supervisor, {arguments, {}, log, false, filters});
    std::optional<Exit> exit;
    for (Deadline deadline(context_.supervisor, command_limit_s); !exit && deadline.remaining_s() > 0;) {
      try {
        exit = process.wait(deadline.remaining_s());
      } catch (const Interrupted& interrupted) {
        signal_ = interrupted.signal;
      }
    }
    std::string said = read_text(log).value_or("");
    if (!exit || !exit->succeeded())
      throw Error("{} failed: {}", program, exit ? one_line(trim(said), 300) : "no answer");
    return said;
  }

  Context& context_;
  std::map<std::string, std::vector<std::string>> ids_;  ///< The key is the cluster, or empty for this one.
  int signal_ = 0;
};

}  // namespace

void run_on_slurm(Context& context, const std::vector<SlurmJob>& jobs) {
  Queue queue(context);
  try {
    for (const SlurmJob& job : jobs) {
      queue.submit(job);
      queue.pass_on_signal();
    }
    context.progress.begin("waiting for Slurm");
    queue.await();
  } catch (...) {
    queue.cancel();
    throw;
  }
}

}  // namespace bakeoff
