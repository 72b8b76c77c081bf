#include "remote/slurm.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"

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
    const std::string script = fmt::format("exec {} >{} 2>&1", shell_line(job.command), shell_word(job.log));
    const std::string said =
        ask("sbatch", {"--parsable", "--exclusive", "--nodes=1", "--ntasks=1", "--no-requeue",
                       "--output=/dev/null", "--job-name=bakeoff-" + job.name, "--wrap=" + script});
    const std::string id = split(split(trim(said), '\n').back(), ';').front();
    if (!parse_integer(id)) throw Error("sbatch gave no job number: {}", one_line(said, 300));
    ids_.push_back(id);
  }

  void await() {
    const std::size_t total = ids_.size();
    int failures = 0;
    double pause_s = 0.5;
    while (!ids_.empty()) {
      context_.progress.detail(fmt::format("{} of {} done", total - ids_.size(), total));
      for (Deadline pause(context_.supervisor, pause_s); pause.remaining_s() > 0;)
        context_.supervisor.wait(-1, 0, pause.remaining_s());
      pause_s = std::min(pause_s * 1.2, most_poll_s);
      try {
        // Asked for a job by a number that it has forgotten, squeue fails.
        const auto live = split(ask("squeue", {"--me", "--all", "--noheader", "--format=%i"}), '\n');
        std::erase_if(ids_, [&](const std::string& id) { return std::ranges::count(live, id) == 0; });
        failures = 0;
      } catch (const Error&) {
        if (++failures == most_failed_polls) throw;
      }
      pass_on_signal();
    }
  }

  void cancel() {
    if (ids_.empty()) return;
    try {
      ask("scancel", ids_);
    } catch (const Error& error) {
      throw Error("{}; run: scancel {}", error.what(), join(ids_, " "));
    }
  }

  /// The signal that came while a command was waited for, if one did.
  void pass_on_signal() {
    if (signal_ != 0) throw Interrupted{std::exchange(signal_, 0)};
  }

 private:
  /// It is never cut short, since a job that was submitted unseen could not be cancelled.
  std::string ask(const std::string& program, std::vector<std::string> arguments) {
    const auto path = find_on_path(program);
    if (!path) throw Error("there is no {} on the PATH; --on slurm needs a cluster's login node", program);
    arguments.insert(arguments.begin(), *path);
    const fs::path log = context_.scratch.fresh(".log");
    const Process process(context_.supervisor, {arguments, {}, log});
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
  std::vector<std::string> ids_;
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
