// One candidate's life in a race: its launches, its checks and its slices. It keeps its row up to date.
#pragma once

#include "engine/exam.hpp"
#include "stats/referee.hpp"

namespace bakeoff {

/// What the entrants of one workload share.
struct Course {
  Launcher launcher;
  Preparer preparer;
  Effort effort;
  Paper paper;
  Scenario scenario;
  double device_warm_s = 1;  ///< How long a device rests to be cold, and works to be warm.
};

/// No method throws a Fault: it marks the row, ends the worker, and makes every later call do nothing.
class Entrant {
 public:
  Entrant(Course& course, Candidate& candidate, Row& row);

  /// The first launch. It runs alone, so its costs are recorded, and it answers as many calls as time allows.
  /// If the runtime refuses the artifact, or a converted one gives wrong answers, the other routes are tried.
  void qualify();

  /// A later launch, in three parts so that several can load side by side.
  void begin_launch();
  void await_load();
  void get_ready();

  /// `turn` picks the inputs. A candidate with one thread begins on `cpu`, unless that is -1. `seed` makes a
  /// server's trace.
  std::optional<Slice> slice(std::size_t turn, int cpu, std::uint64_t seed);
  /// Checks the outputs of each lane's last timed call, and ends the worker.
  void finish();
  void dismiss();

  bool can_run() const { return row_.status == Status::ok || row_.status == Status::mismatch; }
  bool is_reference() const { return is_reference_; }
  bool is_faithful() const { return candidate_.is_faithful && !candidate_.is_lowered(); }
  double call_s() const { return call_s_; }
  /// What the first launch took, without the work that later ones do not repeat: routes that failed, and
  /// labels.
  double first_launch_s() const { return first_launch_s_; }
  Row& row() { return row_; }
  const Course& course() const { return course_; }

 private:
  template <typename Action>
  void attempt(Action action);
  void first_launch();
  bool try_other_routes(const Row& untried, std::string& last_word);
  void read_back(Settings facts);
  void keep_facts(Settings facts);
  void judge(const std::string& stage, const std::string& lead_in = "");
  void warm_up(bool is_first);
  Slice timed_slice(const SliceRequest& request);
  Slice traffic_slice(std::uint64_t seed);

  // In entrant_device.cpp.
  void meet_device(Settings& facts);
  double warming_s() const;
  void check_placements();
  void weigh_on_device(const std::vector<Gpu>& before);
  Slice device_slice(SliceRequest request);
  void leave_device(Slice& slice);

  Course& course_;
  Candidate& candidate_;
  Row& row_;
  fs::path log_;
  Exam exam_;
  std::optional<Worker> worker_;
  std::optional<std::size_t> last_timed_;
  std::vector<TensorPlace> placements_;  ///< Those that it is timed in besides.
  double call_s_ = 0, first_launch_s_ = 0;
  bool is_reference_ = false;
};

}  // namespace bakeoff
