// The record of a run. Every report is a function of it; docs/record.md describes its JSON.
#pragma once

#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "check/accuracy.hpp"
#include "check/agreement.hpp"
#include "check/sketch.hpp"
#include "core/device.hpp"
#include "core/machine.hpp"
#include "core/photos.hpp"
#include "core/scenario.hpp"
#include "record/explanation.hpp"
#include "record/tuning.hpp"
#include "stats/standings.hpp"

namespace bakeoff {

inline constexpr int record_schema = 1;

enum class Status { ok, mismatch, unsupported, unavailable, failed, crashed, timeout };

std::string_view name_of(Status status);
std::string_view name_of(Rank rank);
std::string_view name_of(Verdict verdict);
std::string_view name_of(Task task);

/// What a slice has besides its latencies, in any scenario but back to back.
struct SliceTraffic {
  double rate = 0;       ///< Calls a second; 0 if each followed the last at once.
  double window_s = 0;   ///< Without a rate: how long calls were counted,
  double completed = 0;  ///< and how many, with those at its edges in part. Its samples are a draw from them.
  /// For a server: when each call was due, and how long a lane spent on it; 0 if it was still waiting.
  std::vector<std::int64_t> arrivals_ns, busy_ns;
  std::optional<double> temperature_c;  ///< At the end of a sustained window, as is the next.
  std::optional<std::uint32_t> board_throttle_flags;
};

/// What a slice has besides on an accelerator. Its samples cover `group` calls too.
struct SliceOnDevice {
  std::vector<std::int64_t> pinned_ns, resident_ns;
  std::optional<std::uint32_t> clock_mhz;  ///< At its end, as is the next.
  std::vector<std::string> throttles;
};

struct Slice {
  std::size_t generation = 0;
  std::size_t round = 0;
  std::size_t position = 0;  ///< In the round's order.
  int cpu = -1;              ///< Where the calling thread was at the end; -1 if unknown.
  std::uint64_t group = 1;   ///< Calls in each sample.
  double cpu_s = 0;
  std::vector<std::int64_t> samples_ns;
  std::size_t call = 0;  ///< Which of the workload's it timed.
  /// From photos: each sample's time in each stage. `samples_ns` is then what is ranked: inference, or the
  /// total.
  std::map<std::string, std::vector<std::int64_t>> stages_ns;

  std::optional<SliceTraffic> traffic;
  std::optional<SliceOnDevice> on_device;
  double start_s = 0, wall_s = 0;  ///< Of its whole turn, from the command's start.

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
  double cpu_s = 0;  ///< Of all threads, for one call.
  std::uint64_t calls = 0;
};

/// How a row bears its scenario's load. Each figure is set where it applies.
struct Service {
  std::optional<double> samples_per_s;
  std::optional<double> held_per_s;     ///< The highest rate of calls whose p99 is within the bound.
  std::optional<double> offered_per_s;  ///< The rate at which a server's latencies were measured.
  std::optional<double> busy_share;     ///< From 1 on, it cannot keep up.
  std::optional<double> late_share;     ///< Of paced calls, those that took longer than their period.
  std::optional<double> early_median_s, temperature_c;
  bool was_throttled = false;
};

struct Ratio {
  double value = 1;
  double low = 1;
  double high = 1;
  int generations = 0;
  bool load_dependent = false;
};

/// For one call, on average over the timed photos.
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

  // What follows from the slices.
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
};

/// After how many calls a faster row has made up for its costlier set-up.
struct BreakEven {
  std::string against;
  std::uint64_t launch_calls = 0;   ///< Start, load and first call, paid by every process.
  std::uint64_t convert_calls = 0;  ///< The same with the conversion, paid once.
};

struct Row {
  // What was asked for.
  std::string name;
  std::string source;
  std::string backend;
  std::string function;  ///< Its name, in a race of functions. `options` are then its parameters.
  std::string host;
  std::string precision;
  std::string device;
  int threads = 1;
  int concurrency = 1;
  std::map<std::string, std::string> options;  ///< Those that the user set.
  std::string pipeline;                        ///< Empty unless it was timed from photos' files.
  int copy = 1;                                ///< 2 for the second of two equal rows.
  std::size_t workload = 0;
  std::int64_t batch = 1;
  std::map<std::string, Shape> shapes;

  // What happened.
  Status status = Status::ok;
  std::string stage;
  std::string reason;
  std::string log;
  std::vector<std::string> notes;
  Effective effective;
  std::optional<std::string> computed;  ///< What really is in a lower precision, in words.
  std::map<std::string, std::string> facts;
  std::optional<Agreement> agreement;
  std::optional<Accuracy> accuracy;
  Sketch sketch;                        ///< Of its answers to the first call.
  std::vector<Sketch> longer_sketches;  ///< See Sketcher.
  Setup setup;
  std::optional<std::uint64_t> peak_bytes;
  std::optional<Explanation> explanation;
  std::optional<DeviceUse> on_device;
  std::vector<Slice> slices;

  // What follows from that; see conclude().
  std::optional<Latency> latency;
  std::optional<Service> service;
  std::optional<Ratio> ratio;  ///< Over the workload's first timed row.
  std::optional<Ratio> versus_best;
  std::optional<Rank> rank;
  std::optional<BreakEven> break_even;
  std::string suspicion;                    ///< Why a function's work was probably removed.
  std::map<std::string, StageTime> stages;  ///< By `stage_names`, and "total".
  std::optional<Ratio> end_to_end;          ///< Its total over the best row's.

  bool agrees() const { return agreement && agreement->verdict == Verdict::pass; }
  const std::string& maker() const { return function.empty() ? backend : function; }
  /// What every report calls its device, so that a CPU's time never carries a GPU's name.
  std::string device_label() const {
    return on_device && on_device->is_software ? "software " + device : device;
  }
};

struct WorkloadRecord {
  std::int64_t batch = 1;
  std::map<std::string, std::int64_t> dimensions;
  std::string inputs;     ///< Where the values came from.
  std::string reference;  ///< Whose answers were taken as right.
  bool interleaved = true;
  bool cut_short = false;        ///< By the time limit.
  std::uint64_t held_out = 0;    ///< Samples of the data that no row was judged on.
  bool ranks_total = false;      ///< Several pipelines race, so a call is the whole way from a photo's file.
  std::optional<Roofline> work;  ///< As a race of functions declares it.
  Sketch sketch;                 ///< Of the first call's inputs.
  std::vector<Sketch> longer_sketches;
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
  std::optional<double> max_slowdown;  ///< As a share. See held_to_baselines().
};

struct Record {
  int schema = record_schema;
  std::string version;
  std::string build;
  std::string created;  ///< ISO 8601, UTC.
  std::vector<std::string> command;
  int exit_code = 0;
  bool interrupted = false;
  Machine machine;
  std::vector<Gpu> gpus;  ///< Those that rows ran on, as they were before that.
  Conditions conditions;  ///< While candidates were launched and timed.
  Method method;
  std::map<std::string, std::string> runtimes;  ///< Backend to version.
  std::vector<SourceRecord> sources;
  std::vector<WorkloadRecord> workloads;
  std::map<std::string, double> wall_s;  ///< Where the run's time went, by stage.
  std::vector<std::string> notes;
  std::vector<std::string> warnings;  ///< Reasons to trust the timings less; see conclude().
  std::optional<Roofline> roofline;
  std::optional<PhotoRecord> photos;
  std::optional<Tuning> tuning;
  std::vector<Row> results;

  std::string name;                           ///< Of a suite's model.
  std::string on;                             ///< The machine, as --on named it.
  std::map<std::string, std::string> labels;  ///< What a suite from dl-benchmark says of its test.

  /// Its name, or else its sources.
  std::string title() const;
  /// False if the run never began, as on a machine that could not be reached.
  bool has_machine() const { return !machine.architecture.empty(); }
  bool is_of_functions() const { return !results.empty() && !results.front().function.empty(); }
  /// Indexes into `results`.
  std::vector<std::size_t> rows_of(std::size_t workload) const;
  /// Rows race each other if this is the same for both. It is their workload, unless batch sizes race.
  std::size_t heat_of(const Row& row) const { return method.scenario.picks_batch ? 0 : row.workload; }
};

/// The row that differs from this lower precision in nothing else; null if there is none.
const Row* fp32_twin(const Record& record, const Row& row);

/// Holds one row's JSON in memory at a time.
void write_json(std::ostream& out, const Record& record);
/// Throws InputError if it is not a record that this version can read.
Record parse_record(std::string_view text);
/// The JSON Schema of what write_json() writes.
std::string record_json_schema();

}  // namespace bakeoff
