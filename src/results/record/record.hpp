// The record holds all of a run. Every report is a function of it; docs/record.md describes its JSON.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/core/device.hpp"
#include "base/core/gate_limits.hpp"
#include "base/core/machine.hpp"
#include "base/core/photos.hpp"
#include "base/core/scenario.hpp"
#include "base/stats/standings.hpp"
#include "results/check/agreement.hpp"
#include "results/check/sketch.hpp"
#include "results/record/explanation.hpp"
#include "results/record/tuning.hpp"

namespace bakeoff {

inline constexpr int record_schema = 1;

enum class Status { ok, mismatch, unsupported, unavailable, failed, crashed, timeout };

inline constexpr std::array<std::string_view, 7> status_names{
    "ok", "mismatch", "unsupported", "unavailable", "failed", "crashed", "timeout"};
inline constexpr std::array<std::string_view, 4> rank_names{"best", "tie", "unresolved", "slower"};
inline constexpr std::array<std::string_view, 3> verdict_names{"pass", "fail", "inconclusive"};

inline std::string_view name_of(Status value) { return status_names.at(static_cast<std::size_t>(value)); }
inline std::string_view name_of(Rank value) { return rank_names.at(static_cast<std::size_t>(value)); }
inline std::string_view name_of(Verdict value) { return verdict_names.at(static_cast<std::size_t>(value)); }

/// What a slice has besides its latencies, in any scenario but back to back.
struct SliceTraffic {
  double rate = 0;       ///< The unit is calls a second, and 0 means that each followed the last at once.
  double window_s = 0;   ///< Without a rate, calls were counted for this long.
  double completed = 0;  ///< This many were, those at the edges in part. The samples are a draw from them.
  /// A server's calls were due at these times, and a lane spent this long on each: 0 if it was still waiting.
  std::vector<std::int64_t> arrivals_ns, busy_ns;
  std::optional<double> temperature_c;  ///< This and the next are read at the end of a sustained window.
  std::optional<std::uint32_t> board_throttle_flags;
};

/// What a slice has besides on an accelerator. Its samples cover `group` calls too.
struct SliceOnDevice {
  std::vector<std::int64_t> pinned_ns, resident_ns;
  std::optional<std::uint32_t> clock_mhz;  ///< This and the next are read at the slice's end.
  std::vector<std::string> throttles;
};

struct Slice {
  std::size_t generation = 0;
  std::size_t round = 0;
  std::size_t position = 0;  ///< This is its place in the round's order.
  int cpu = -1;              ///< The calling thread ended on this CPU, or -1 if that is unknown.
  std::uint64_t group = 1;   ///< Each sample covers this many calls.
  double cpu_s = 0;
  std::vector<std::int64_t> samples_ns;
  std::size_t call = 0;  ///< It timed this one of the workload's calls.
  /// These are each sample's times in each stage, if there are stages. `samples_ns` is then what is ranked:
  /// inference, or the total.
  std::map<std::string, std::vector<std::int64_t>> stages_ns;

  std::optional<SliceTraffic> traffic;
  std::optional<SliceOnDevice> on_device;
  double start_s = 0, wall_s = 0;  ///< These cover its whole turn, and count from the command's start.
  /// Its calls spent about this share of their time waiting for a CPU that the worker did not use itself.
  double preempted_share = 0;

  std::vector<std::int64_t> totals_ns() const;

  double median_s() const;
};

struct Effective {
  std::optional<std::string> precision;
  std::optional<std::string> device;
  std::optional<int> threads;
};

struct Latency {
  double median_s = 0;
  double per_sample_s = 0;
  double min_s = 0;
  double mean_s = 0;
  std::optional<double> p90_s;
  std::optional<double> p99_s;
  double cpu_s = 0;  ///< All threads together spend this on one call.
  std::uint64_t calls = 0;
};

/// How a row bears its scenario's load. Each figure is set where it applies.
struct Service {
  std::optional<double> samples_per_s;
  /// The highest rate of calls whose p99 is within the bound; see Row::rate_trials.
  std::optional<double> held_per_s;
  std::optional<double> offered_per_s;  ///< The rate at which a server's latencies were measured.
  std::optional<double> busy_share;     ///< From 1 on, the row cannot keep up.
  std::optional<double> late_share;     ///< This share of paced calls took longer than their period.
  std::optional<double> early_median_s, temperature_c;
  bool was_throttled = false;
};

struct Ratio {
  double value = 1;
  double low = 1;
  double high = 1;
  int generations = 0;
  bool load_dependent = false;

  /// Returns whether the interval is so wide that reports give only it, and not the value.
  bool is_vague() const { return high > 4 * low; }
  Ratio inverse() const { return {1 / value, 1 / high, 1 / low, generations, load_dependent}; }
};

/// One call spends this in a stage, on average over the timed photos.
struct StageTime {
  double seconds = 0, low = 0, high = 0;
  double share = 0;
};

/// A row's use of an accelerator.
struct DeviceUse {
  std::string hardware, uuid;
  bool is_software = false;      ///< The CPU stands in for it.
  std::optional<double> cold_s;  ///< A call with its transfers, after a rest.
  std::optional<std::uint64_t> memory_bytes;

  // The rest follows from the slices.
  double with_transfers_s = 0;
  std::optional<Interval> pinned_s, compute_s;
  std::optional<double> transfer_share;
  std::optional<Interval> clock_mhz;  ///< The median, the least and the most.
  std::vector<std::string> throttles;
};

/// What it costs to get to the first answer. Times are those of the first launch, which runs alone.
struct Setup {
  std::vector<std::string> route;
  std::optional<double> convert_s;
  bool cached = false;  ///< `convert_s` was spent in an earlier run.
  std::optional<double> start_s;
  std::optional<double> load_s;
  std::optional<double> first_call_s;
  std::optional<std::uint64_t> artifact_bytes;
  std::optional<std::uint64_t> installed_bytes;

  double launch_s() const { return start_s.value_or(0) + load_s.value_or(0) + first_call_s.value_or(0); }
};

/// After how many calls a faster row has made up for its costlier set-up.
struct BreakEven {
  std::string against;
  std::uint64_t launch_calls = 0;   ///< Start, load and first call, paid by every process.
  std::uint64_t convert_calls = 0;  ///< The same with the conversion, paid once.
};

/// What a function did on inputs that were varied from the given ones.
struct VariedInputs {
  double first_s = 0, repeat_s = 0;  ///< A call on an input that it has never seen, and the next on the same.
  bool includes_set_up = false;      ///< The first does, since it takes its inputs only from there.
  bool follows = false;              ///< Its result changed with some input, or none could be changed.

  double ratio() const { return first_s / repeat_s; }
  /// No warm memory or trained branch predictor gains so much.
  bool is_cached() const { return ratio() >= 10 && first_s - repeat_s > 5e-7; }
};

/// A server's run at the rate that it is said to hold.
struct RateTrial {
  double rate = 0, p99_s = 0;
  std::uint64_t calls = 0;
  bool holds = false;
};

/// A language model's row has these. Its call is a query: a prompt, and then the new tokens one by one.
struct TextGeneration {
  std::optional<double> bits_per_weight;  ///< Its stored weights take this much, with their scales.
  std::string cache, activations;         ///< These are the types that the runtime really uses for them.
  std::uint64_t private_bytes = 0;        ///< Its process held this much memory of its own after the race,
  std::uint64_t mapped_bytes = 0;         ///< and this much that files back.
  std::string continuation;               ///< This is bakeoff's own prompt, and what it makes of it greedily.
  // The rest follows from the slices.
  double first_token_s = 0, first_token_low_s = 0, first_token_high_s = 0;
  double tokens_per_s = 0, tokens_per_s_low = 0, tokens_per_s_high = 0;  ///< These are after the first.
};

/// A query's stages. The first ends with the first new token, and the second makes the others.
inline constexpr const char *prefill_stage = "prefill", *steps_stage = "further tokens";

struct Row {
  // These say what was asked for.
  std::string name;
  std::string source;
  std::string backend;
  std::string function;  ///< Its name, in a race of functions. `options` are then its parameters.
  std::string host;
  std::string precision;
  std::string stored_precision;  ///< The source's own, where a lower one runs as it is.
  std::string device;
  int threads = 1;
  int concurrency = 1;
  std::map<std::string, std::string> options;  ///< The user has set these.
  std::string pipeline;                        ///< It is empty unless the row was timed from photos' files.
  int copy = 1;                                ///< The second of two equal rows has 2.
  std::size_t workload = 0;
  std::int64_t batch = 1;
  std::map<std::string, Shape> shapes;
  std::optional<double> rate;  ///< Its workload's, where several are swept.

  // These say what happened.
  Status status = Status::ok;
  std::string stage;
  std::string reason;
  std::string log;
  std::vector<std::string> notes;
  std::vector<std::string> cautions;  ///< Whoever ships the row must know these of its notes.
  Effective effective;
  std::optional<std::string> computed;  ///< What really is in a lower precision, in words.
  std::map<std::string, std::string> facts;
  std::optional<Agreement> agreement;
  std::optional<Accuracy> accuracy;
  std::vector<ChangedSample> changed;
  Sketch sketch;                        ///< It stands for the answers to the first call.
  std::vector<Sketch> longer_sketches;  ///< Sketcher describes these.
  Setup setup;
  std::optional<std::uint64_t> peak_bytes;
  std::optional<Explanation> explanation;
  std::optional<DeviceUse> on_device;
  std::optional<VariedInputs> varied;
  std::optional<TextGeneration> generation;
  std::vector<RateTrial> rate_trials;  ///< Each is slower than the one before, until one holds.
  /// A call that is timed in stages has these, in order. One is "inference", unless it is a query.
  std::vector<std::string> stage_names;
  std::vector<Slice> slices;

  // conclude() derives these from the above.
  std::optional<Latency> latency;
  std::optional<Service> service;
  std::optional<Ratio> ratio;  ///< This is its time over the workload's first timed row.
  std::optional<Ratio> versus_best;
  std::optional<Rank> rank;
  std::optional<BreakEven> break_even;
  std::string suspicion;                    ///< Why a function probably does not do the work in the clock.
  std::map<std::string, StageTime> stages;  ///< The keys are `stage_names` and "total".
  std::optional<Ratio> end_to_end;          ///< Its total over the best row's.

  void add_caution(const std::string& note);
  bool agrees() const { return agreement && agreement->verdict == Verdict::pass; }
  std::optional<double> rate_in(const Scenario& scenario) const { return rate ? rate : scenario.rate; }
  bool has_confirmed_rate() const { return !rate_trials.empty() && rate_trials.back().holds; }
  const std::string& maker() const { return function.empty() ? backend : function; }
  const std::string& precision_label() const {
    return stored_precision.empty() ? precision : stored_precision;
  }
  /// Returns what every report calls its device, so that a CPU's time never carries a GPU's name.
  std::string device_label() const {
    return on_device && on_device->is_software ? "software " + device : device;
  }
};

struct StreamRecord {
  std::vector<std::string> states;  ///< These inputs were fed from the outputs of the call before.
  std::uint64_t frames = 0;         ///< Each row was judged on this many.
};

struct WorkloadRecord {
  std::int64_t batch = 1;
  std::map<std::string, std::int64_t> dimensions;
  std::string inputs;              ///< Where the values came from.
  std::string reference;           ///< Whose answers were taken as right.
  std::optional<TaskRecord> task;  ///< Functions and bundles have none.
  bool interleaved = true;
  bool cut_short = false;      ///< The time limit ended its race.
  std::uint64_t held_out = 0;  ///< Samples of the data that no row was judged on.
  bool ranks_total =
      false;  ///< A call is the whole way from a photo's file, as for a bundle or several pipelines.
  std::optional<Roofline> work;  ///< A race of functions declares this.
  Sketch sketch;                 ///< It stands for the first call's inputs.
  std::vector<Sketch> longer_sketches;
  std::optional<double> rate;  ///< It replaces the scenario's, where several are swept.
  std::optional<StreamRecord> stream;
  std::uint64_t new_tokens = 0;  ///< A query makes this many. Its prompt's length is the dimension "prompt".
};

struct SourceRecord {
  std::string path;
  std::string format;
  std::string hash;
};

struct Method {
  std::string effort;
  std::uint64_t seed = 0;
  Judging judging;
  Scenario scenario;
  GateLimits gate;
};

struct Record {
  int schema = record_schema;
  std::string version;
  std::string build;
  std::string created;  ///< The time is in ISO 8601 and UTC.
  std::vector<std::string> command;
  int exit_code = 0;
  bool interrupted = false;
  Machine machine;
  std::vector<Gpu> gpus;  ///< Rows ran on these. The readings are from before that.
  Conditions conditions;  ///< These held while candidates were launched and timed.
  Method method;
  std::map<std::string, std::string> runtimes;  ///< Each backend has its version here.
  std::vector<SourceRecord> sources;
  std::vector<WorkloadRecord> workloads;
  std::map<std::string, double> wall_s;  ///< Where the run's time went, by stage.
  std::vector<std::string> notes;
  /// Those of the notes that say how the user's files were read, or that could change the decision.
  std::vector<std::string> cautions;
  std::vector<std::string> warnings;  ///< Reasons to trust the timings less; see conclude().
  std::optional<Roofline> roofline;
  std::optional<PhotoRecord> photos;
  std::optional<Tuning> tuning;
  std::vector<Row> results;
  std::vector<Decision> decisions;  ///< The last one is for the whole run; see decide().

  std::string name;                           ///< A suite gives each model one.
  std::string on;                             ///< The machine, as --on named it.
  std::map<std::string, std::string> labels;  ///< What a suite from dl-benchmark says of its test.

  void add_caution(const std::string& note);
  void drop_notes(const std::vector<std::string>& unwanted);
  /// Its name, or else its sources.
  std::string title() const;
  /// It has none if the run never began, as on a machine that could not be reached.
  bool has_machine() const { return !machine.architecture.empty(); }
  bool is_of_generation() const { return !workloads.empty() && workloads.front().new_tokens > 0; }
  bool is_of_functions() const { return !results.empty() && !results.front().function.empty(); }
  /// Returns whether a workload's decision names this one of `results`.
  bool ships(const Row& row) const;
  /// Returns the names of all rows' stages, each once and in the order of a call.
  std::vector<std::string> stage_names() const;
  /// Returns indexes into `results`.
  std::vector<std::size_t> rows_of(std::size_t workload) const;
  /// Rows race each other if this is the same for both. It is their workload, unless batch sizes race.
  std::size_t race_of(const Row& row) const { return method.scenario.picks_batch ? 0 : row.workload; }
};

/// The row that differs from this lower precision in nothing else; null if there is none.
const Row* fp32_twin(const Record& record, const Row& row);

}  // namespace bakeoff
