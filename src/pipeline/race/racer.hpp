// A Racer is one candidate during a race: it launches, checks and times it, and keeps its row up to date.
#pragma once

#include "base/stats/referee.hpp"
#include "pipeline/judge/check_plan.hpp"
#include "pipeline/launch/launcher.hpp"

namespace bakeoff {

/// What the racers of one workload share.
struct WorkloadContext {
  Launcher launcher;
  Effort effort;
  CheckPlan checks;
  Scenario scenario;
  double device_warm_s = 1;  ///< How long a device rests to be cold, and works to be warm.
  /// Calls that follow a schedule keep to this, so that the race ends on time.
  double most_slice_s = HUGE_VAL;
  bool threads_differ = false;
};

/// No method throws a Fault: it marks the row, ends the worker, and makes every later call do nothing.
class Racer {
 public:
  Racer(WorkloadContext& workload, Candidate& candidate);
  virtual ~Racer() = default;

  /// The first launch. It runs alone, so its costs are recorded, and it answers as many calls as time allows.
  /// If the runtime refuses the artifact, or a converted one gives wrong answers, the other routes are tried.
  void qualify();

  /// A later launch, in three parts so that several can load side by side.
  void begin_launch();
  void await_load();
  void get_ready();

  /// `turn` picks the inputs. The calling thread begins on `cpu`, unless that is -1. `seed` makes a
  /// server's trace. It first works for `lead_in_s`, untimed.
  std::optional<Slice> slice(std::size_t turn, int cpu, std::uint64_t seed, double lead_in_s = 0);
  /// A slice that is too long for one turn takes several. This takes its next, and returns false if it was
  /// whole already. A fault takes the slice away.
  virtual bool continue_slice(std::optional<Slice>& /*slice*/, int /*cpu*/) { return false; }

  /// Serves calls at this rate until there are enough for a p99, and gives up after `limit_s`.
  virtual std::optional<RateTrial> try_rate(double /*rate*/, std::uint64_t /*seed*/, double /*limit_s*/) {
    return {};
  }

  /// Checks the outputs of each lane's last timed call, and ends the worker.
  void finish();
  void dismiss();

  bool can_run() const { return row_.status == Status::ok || row_.status == Status::mismatch; }
  bool is_reference() const { return is_reference_; }
  bool is_faithful() const { return candidate_.is_faithful && !candidate_.is_lowered(); }
  double call_s() const { return call_s_; }
  /// Returns how many CPUs its calls keep busy, which need not be as many as it has threads.
  double busy_cpus() const { return busy_cpus_; }
  /// Returns what the first launch took, without the work that later ones do not repeat: routes that failed,
  /// and labels.
  double first_launch_s() const { return first_launch_s_; }
  /// Returns how much of its GPU's free memory went during its first launch, to whichever program.
  std::uint64_t device_bytes() const { return device_bytes_; }
  Row& row() { return row_; }
  Candidate& candidate() { return candidate_; }
  const WorkloadContext& workload() const { return workload_; }

 protected:
  /// Checks and warms the loaded worker. Returns the seconds that it spent on what later launches leave out.
  virtual double check_first() = 0;
  /// Does the same after a later launch.
  virtual void check_again() = 0;
  /// Checks the worker once more after its last slice.
  virtual void check_last() = 0;
  virtual Agreement agreement() = 0;
  virtual Slice begin_slice(std::size_t turn, int cpu, std::uint64_t seed, double lead_in_s) = 0;

  /// Removes a fact, and returns it.
  static std::optional<std::string> take(StringMap& facts, const std::string& key);
  void attempt(const std::function<void()>& action);
  void become_reference(Reference own);
  void keep_facts(StringMap facts);
  void judge(const std::string& stage, const std::string& lead_in = "");
  double warming_s() const;

  WorkloadContext& workload_;
  Engine& engine_;
  Candidate& candidate_;
  Row& row_;
  std::optional<Worker> worker_;
  std::vector<TensorPlace> placements_;  ///< The other placements (pinned, resident) in which it is timed.
  double call_s_ = 0, busy_cpus_ = 0;
  bool has_timed_ = false;  ///< It has, since the last launch.

 private:
  void first_launch();
  bool may_be_misconverted() const;
  void read_back(StringMap facts);
  void meet_device(StringMap& facts);
  void weigh_on_device(const std::vector<Gpu>& before);
  void leave_device(Slice& slice);

  fs::path log_;
  double first_launch_s_ = 0;
  std::uint64_t device_bytes_ = 0;
  bool is_reference_ = false;
};

}  // namespace bakeoff
