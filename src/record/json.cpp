#include "core/json.hpp"

#include <algorithm>
#include <cmath>
#include <ostream>

#include "core/error.hpp"
#include "core/json_stream.hpp"
#include "record/record.hpp"

namespace bakeoff {
namespace {

constexpr Pattern last_of(Pattern /*any*/) { return Pattern::sustained; }
constexpr Goal last_of(Goal /*any*/) { return Goal::throughput; }
constexpr Task last_of(Task /*any*/) { return Task::other; }
constexpr Status last_of(Status /*any*/) { return Status::timeout; }
constexpr Rank last_of(Rank /*any*/) { return Rank::slower; }
constexpr Verdict last_of(Verdict /*any*/) { return Verdict::inconclusive; }

template <typename Enum>
std::vector<std::string> words_of() {
  std::vector<std::string> words;
  for (int value = 0; value <= static_cast<int>(last_of(Enum{})); ++value)
    words.emplace_back(name_of(static_cast<Enum>(value)));
  return words;
}

template <typename Enum>
Enum parse_name(const Json& json) {
  const auto words = words_of<Enum>();
  const auto found = std::ranges::find(words, json.get<std::string>());
  if (found == words.end()) throw InputError("it holds the unknown word {}", dump(json));
  return static_cast<Enum>(found - words.begin());
}

}  // namespace

void to_json(Json& json, Status value) { json = name_of(value); }
void to_json(Json& json, Rank value) { json = name_of(value); }
void to_json(Json& json, Verdict value) { json = name_of(value); }
void to_json(Json& json, Task value) { json = name_of(value); }
void to_json(Json& json, Pattern value) { json = name_of(value); }
void to_json(Json& json, Goal value) { json = name_of(value); }
void from_json(const Json& json, Pattern& value) { value = parse_name<Pattern>(json); }
void from_json(const Json& json, Goal& value) { value = parse_name<Goal>(json); }
void from_json(const Json& json, Task& value) { value = parse_name<Task>(json); }
void from_json(const Json& json, Status& value) { value = parse_name<Status>(json); }
void from_json(const Json& json, Rank& value) { value = parse_name<Rank>(json); }
void from_json(const Json& json, Verdict& value) { value = parse_name<Verdict>(json); }

// The key is the member's name.
#define FIELD(member) field(#member, value.member)

// clang-format off
void fields(auto& field, Machine& value) {
  FIELD(cpu); FIELD(architecture); FIELD(word_bits); FIELD(instruction_sets); FIELD(os); FIELD(kernel);
  FIELD(cpus); FIELD(allowed_cpus); FIELD(quota_cpus); FIELD(usable_cpus); FIELD(memory_bytes); FIELD(governor);
}
void fields(auto& field, Conditions& value) {
  FIELD(other_load_cpus); FIELD(steal_share); FIELD(pressure_share); FIELD(throttled_share);
  FIELD(temperature_c); FIELD(board_throttle_flags);
}
void fields(auto& field, Gpu& value) {
  FIELD(uuid); FIELD(name); FIELD(driver); FIELD(clock_mhz); FIELD(max_clock_mhz); FIELD(temperature_c);
  FIELD(memory_bytes); FIELD(free_bytes); FIELD(processes); FIELD(throttles);
}
void fields(auto& field, Judging& value) {
  FIELD(margin); FIELD(launch_spread); FIELD(turn_spread); FIELD(early_half_width);
  FIELD(first_verdict_generation);
}
void fields(auto& field, TaskFigures& value) {
  FIELD(task); FIELD(samples); FIELD(centred_cosine); FIELD(unrelated_l2); FIELD(flips); FIELD(confident_flips);
  FIELD(cosine_mean); FIELD(cosine_min); FIELD(same_neighbours); FIELD(collapsed);
}
void fields(auto& field, OutputAgreement& value) {
  FIELD(name); FIELD(limit); FIELD(max_abs); FIELD(relative_max); FIELD(relative_l2);
  FIELD(labels); FIELD(same_labels); FIELD(problem); FIELD(task);
}
void fields(auto& field, Agreement& value) {
  FIELD(verdict); FIELD(max_abs); FIELD(calls); FIELD(reason); FIELD(gate); FIELD(limits); FIELD(outputs);
}
void fields(auto& field, Interval& value) { FIELD(value); FIELD(low); FIELD(high); }
void fields(auto& field, Flip& value) { FIELD(sample); FIELD(label); FIELD(reference); FIELD(answer); }
void fields(auto& field, AccuracyChange& value) {
  FIELD(reference_top1); FIELD(top1); FIELD(top5); FIELD(loss); FIELD(flipped); FIELD(lost); FIELD(gained);
  FIELD(flips);
}
void fields(auto& field, Accuracy& value) {
  FIELD(top1); FIELD(top5); FIELD(loss); FIELD(samples); FIELD(change); FIELD(wall_s); FIELD(inference_s);
}
void fields(auto& field, OperatorTime& value) {
  FIELD(name); FIELD(op); FIELD(role); FIELD(precision); FIELD(seconds); FIELD(undelegated);
}
void fields(auto& field, TensorError& value) {
  FIELD(tensor); FIELD(layer); FIELD(op); FIELD(error); FIELD(inherited); FIELD(overflows); FIELD(peak);
}
void fields(auto& field, Divergence& value) {
  FIELD(baseline); FIELD(tensors); FIELD(limit); FIELD(first); FIELD(worst); FIELD(plain_error);
  FIELD(exposed_error); FIELD(vanishes); FIELD(worsens);
}
void fields(auto& field, LayerError& value) { FIELD(layers); FIELD(error); }
void fields(auto& field, WayOut& value) {
  FIELD(kept); FIELD(obstacle); FIELD(row); FIELD(layers); FIELD(trials); FIELD(samples); FIELD(errors);
}
void fields(auto& field, Explanation& value) { FIELD(operators); FIELD(divergence); FIELD(way_out); FIELD(gaps); }
void fields(auto& field, Peak& value) {
  FIELD(threads); FIELD(flops_per_s); FIELD(memory_bytes_per_s); FIELD(model_bytes_per_s);
}
void fields(auto& field, Roofline& value) { FIELD(flops); FIELD(bytes); FIELD(peaks); FIELD(is_fp64); }
void fields(auto& field, Scenario& value) {
  FIELD(pattern); FIELD(goal); FIELD(rate); FIELD(p99_bound_s); FIELD(duration_s); FIELD(picks_batch);
}
void fields(auto& field, SliceTraffic& value) {
  FIELD(rate); FIELD(window_s); FIELD(completed); FIELD(arrivals_ns); FIELD(busy_ns); FIELD(temperature_c);
  FIELD(board_throttle_flags);
}
void fields(auto& field, Service& value) {
  FIELD(samples_per_s); FIELD(held_per_s); FIELD(offered_per_s); FIELD(busy_share); FIELD(late_share);
  FIELD(early_median_s); FIELD(temperature_c); FIELD(was_throttled);
}
void fields(auto& field, Limits& value) { FIELD(latency_s); FIELD(memory_bytes); FIELD(file_bytes); }
void fields(auto& field, Finalist& value) { FIELD(parent); FIELD(choice); }
void fields(auto& field, Trial& value) {
  FIELD(name); FIELD(cost); FIELD(rejection); FIELD(peak_bytes); FIELD(file_bytes);
}
void fields(auto& field, Tuning& value) {
  FIELD(limits); FIELD(trials); FIELD(resumed_races); FIELD(cut_short); FIELD(finalists); FIELD(winner);
}
void fields(auto& field, SliceOnDevice& value) {
  FIELD(pinned_ns); FIELD(resident_ns); FIELD(clock_mhz); FIELD(throttles);
}
void fields(auto& field, DeviceUse& value) {
  FIELD(hardware); FIELD(uuid); FIELD(is_software); FIELD(cold_s); FIELD(memory_bytes); FIELD(with_transfers_s);
  FIELD(pinned_s); FIELD(compute_s); FIELD(transfer_share); FIELD(clock_mhz); FIELD(throttles);
}
void fields(auto& field, Slice& value) {
  FIELD(generation); FIELD(round); FIELD(position); FIELD(cpu); FIELD(group); FIELD(cpu_s); FIELD(samples_ns);
  FIELD(call); FIELD(stages_ns); FIELD(traffic); FIELD(on_device); FIELD(start_s); FIELD(wall_s);
}
void fields(auto& field, StageTime& value) { FIELD(seconds); FIELD(low); FIELD(high); FIELD(share); }
void fields(auto& field, PixelChoice& value) { FIELD(name); FIELD(value); FIELD(origin); }
void fields(auto& field, SkippedPhoto& value) { FIELD(file); FIELD(reason); }
void fields(auto& field, PhotoRecord& value) { FIELD(preprocessing); FIELD(found); FIELD(used); FIELD(skipped); }
void fields(auto& field, Effective& value) { FIELD(precision); FIELD(device); FIELD(threads); }
void fields(auto& field, Latency& value) {
  FIELD(median_s); FIELD(per_sample_s); FIELD(min_s); FIELD(mean_s); FIELD(p90_s); FIELD(p99_s);
  FIELD(cpu_s); FIELD(calls);
}
void fields(auto& field, Ratio& value) {
  FIELD(value); FIELD(low); FIELD(high); FIELD(generations); FIELD(load_dependent);
}
void fields(auto& field, Setup& value) {
  FIELD(route); FIELD(convert_s); FIELD(cached); FIELD(start_s); FIELD(load_s); FIELD(first_call_s);
  FIELD(artifact_bytes); FIELD(installed_bytes);
}
void fields(auto& field, BreakEven& value) { FIELD(against); FIELD(launch_calls); FIELD(convert_calls); }
void fields(auto& field, Row& value) {
  FIELD(name); FIELD(source); FIELD(backend); FIELD(host); FIELD(precision); FIELD(device); FIELD(threads);
  FIELD(concurrency); FIELD(service); FIELD(function); FIELD(suspicion); FIELD(on_device); FIELD(sketch);
  FIELD(options); FIELD(copy); FIELD(effective); FIELD(computed); FIELD(workload); FIELD(batch); FIELD(shapes);
  FIELD(status); FIELD(stage); FIELD(reason); FIELD(log); FIELD(notes); FIELD(facts); FIELD(agreement); FIELD(accuracy);
  FIELD(latency); FIELD(ratio); FIELD(versus_best); FIELD(rank); FIELD(setup); FIELD(peak_bytes);
  FIELD(break_even); FIELD(pipeline); FIELD(stages); FIELD(end_to_end); FIELD(explanation); FIELD(longer_sketches);
  FIELD(slices);
}
void fields(auto& field, WorkloadRecord& value) {
  FIELD(batch); FIELD(dimensions); FIELD(inputs); FIELD(reference); FIELD(interleaved); FIELD(cut_short);
  FIELD(held_out); FIELD(ranks_total); FIELD(work); FIELD(sketch); FIELD(longer_sketches);
}
void fields(auto& field, SourceRecord& value) { FIELD(path); FIELD(format); FIELD(hash); }
void fields(auto& field, Method& value) {
  FIELD(effort); FIELD(seed); FIELD(judging); FIELD(scenario); FIELD(max_slowdown);
}
// Without `results`, which are written one by one.
void fields(auto& field, Record& value) {
  FIELD(schema); FIELD(version); FIELD(build); FIELD(created); FIELD(command); FIELD(exit_code);
  FIELD(interrupted); FIELD(machine); FIELD(conditions); FIELD(method); FIELD(runtimes); FIELD(sources);
  FIELD(workloads); FIELD(wall_s); FIELD(notes); FIELD(warnings); FIELD(roofline); FIELD(photos);
  FIELD(tuning); FIELD(gpus); FIELD(name); FIELD(on); FIELD(labels);
}
// clang-format on

void write_json(std::ostream& out, const Record& record) {
  const Json head = record;
  out << "{\n";
  for (const auto& item : head.items()) out << '"' << item.key() << "\": " << dump(item.value()) << ",\n";
  out << "\"results\": [";
  for (const Row& row : record.results) out << (&row == record.results.data() ? "\n" : ",\n") << dump(row);
  out << "\n]}\n";
}

namespace {

template <typename Value>
Json schema_of(const Value& value) {
  if constexpr (std::is_enum_v<Value>) {
    return {{"enum", words_of<Value>()}};
  } else if constexpr (std::is_floating_point_v<Value>) {
    return {{"type", {"number", "null"}}};  // JSON has no infinity and no NaN.
  } else if constexpr (std::is_integral_v<Value>) {
    return {{"type", std::is_same_v<Value, bool> ? "boolean" : "integer"}};
  } else if constexpr (std::is_same_v<Value, std::string>) {
    return {{"type", "string"}};
  } else if constexpr (json_stream::IsOptional<Value>) {
    Json schema = schema_of(typename Value::value_type{});
    if (schema.contains("enum")) {
      schema["enum"].push_back(nullptr);
    } else if (schema["type"].is_string()) {
      schema["type"] = Json::array({schema["type"], "null"});
    }
    return schema;
  } else if constexpr (json_stream::IsMap<Value>) {
    return {{"type", "object"}, {"additionalProperties", schema_of(typename Value::mapped_type{})}};
  } else if constexpr (json_stream::IsList<Value>) {
    return {{"type", "array"}, {"items", schema_of(typename Value::value_type{})}};
  } else {
    Json properties;
    auto add = [&](const char* key, const auto& member) { properties[key] = schema_of(member); };
    Value copy = value;
    fields(add, copy);
    return {{"type", "object"}, {"properties", properties}};
  }
}

bool suits(const Scenario& scenario, const Slice& slice) {
  const auto is_time = [](std::int64_t time_ns) { return time_ns > 0; };
  if (slice.on_device && !(std::ranges::all_of(slice.on_device->pinned_ns, is_time) &&
                           std::ranges::all_of(slice.on_device->resident_ns, is_time)))
    return false;
  if (scenario.pattern == Pattern::back_to_back) return true;
  if (!slice.traffic) return false;
  const SliceTraffic& traffic = *slice.traffic;
  if (scenario.pattern != Pattern::server) return scenario.rate || traffic.window_s > 0;
  return traffic.rate > 0 && traffic.busy_ns.size() == slice.samples_ns.size() &&
         traffic.busy_ns.front() > 0 && traffic.arrivals_ns.size() == slice.samples_ns.size() &&
         traffic.arrivals_ns.front() >= 0 && std::ranges::is_sorted(traffic.arrivals_ns);
}

void require_consistent_method(const Record& record) {
  const Scenario& scenario = record.method.scenario;
  if ((scenario.p99_bound_s && scenario.pattern != Pattern::server) ||
      (scenario.goal == Goal::throughput) !=
          (scenario.pattern == Pattern::throughput || scenario.p99_bound_s))
    throw InputError("its goal does not suit its scenario");
  if (!record.tuning) return;
  const auto& finalists = record.tuning->finalists;
  bool is_whole = finalists.size() == record.results.size() && !finalists.empty();
  for (std::size_t row = 0; row < finalists.size(); ++row) is_whole = is_whole && finalists[row].parent < row;
  if (const auto winner = record.tuning->winner)
    is_whole = is_whole && *winner < finalists.size() && record.results[*winner].latency &&
               record.results[*winner].agreement;
  if (!is_whole) throw InputError("its finalists do not match its rows");
}

void require_consistent(const Record& record) {
  require_consistent_method(record);
  for (const Row& row : record.results) {
    if (row.workload >= record.workloads.size())
      throw InputError("row \"{}\" names a workload that is not there", row.name);
    if (row.concurrency < 1 || row.concurrency > 1024)
      throw InputError("row \"{}\" has an impossible concurrency", row.name);
    if (row.rank && !row.latency) throw InputError("row \"{}\" has a rank and no time", row.name);
    const auto lacks_stage = [&](const char* stage) { return !row.stages.contains(stage); };
    if (!row.stages.empty() && (lacks_stage("total") || std::ranges::any_of(stage_names, lacks_stage)))
      throw InputError("row \"{}\" lacks one of its stages", row.name);
    for (const Slice& slice : row.slices) {
      const auto are_times = [&](const std::vector<std::int64_t>& times_ns) {
        return !times_ns.empty() && times_ns.size() == slice.samples_ns.size() &&
               std::ranges::min(times_ns) > 0 && std::ranges::max(times_ns) < INT64_MAX / 8;
      };
      const auto has_stage = [&](const char* stage) {
        return slice.stages_ns.contains(stage) && are_times(slice.stages_ns.at(stage));
      };
      const bool timed =
          slice.group > 0 && are_times(slice.samples_ns) && suits(record.method.scenario, slice) &&
          (row.pipeline.empty()
               ? slice.stages_ns.empty()
               : slice.stages_ns.size() == stage_names.size() && std::ranges::all_of(stage_names, has_stage));
      // Rounds can be missing only where they were void, so their numbers stay near the count of slices.
      if (!timed || std::max(slice.generation, slice.round) > row.slices.size() + 10'000) {
        throw InputError("row \"{}\" has a damaged slice", row.name);
      }
    }
  }
}

/// All that a record of any schema is sure to share with this one.
struct Head {
  std::optional<int> schema;
};
void fields(auto& field, Head& value) { FIELD(schema); }

/// Tells a missing `schema` or `results` from a default one.
struct StoredRecord {
  Head head;
  std::optional<std::vector<Row>> results;
  Record record;
};
void fields(auto& field, StoredRecord& value) {
  fields(field, value.head);
  FIELD(results);
  fields(field, value.record);
}

void require_known_schema(const Head& head) {
  if (head.schema > record_schema) {
    throw InputError("it has schema {} and this bakeoff reads up to {}; upgrade bakeoff", *head.schema,
                     record_schema);
  }
}

StoredRecord read_stored(std::string_view text) {
  try {
    return read_json<StoredRecord>(text);
  } catch (const std::exception&) {
    require_known_schema(read_json<Head>(text));  // What was refused may only be newer.
    throw;
  }
}

}  // namespace

std::string record_json_schema() {
  Json row = schema_of(Row{});
  row["required"] = {"name",      "source",    "backend", "host",   "precision", "device",
                     "threads",   "effective", "batch",   "shapes", "status",    "reason",
                     "agreement", "accuracy",  "latency", "ratio",  "rank"};
  row["properties"]["ratio"]["required"] = {"value", "low", "high"};
  Json schema{{"$schema", "https://json-schema.org/draft/2020-12/schema"},
              {"title", "A bakeoff record"},
              {"description", "record.md says what each field means. Later versions may add fields."},
              {"required", {"schema", "machine", "workloads", "results"}}};
  schema.update(schema_of(Record{}));
  schema["properties"]["schema"] = {{"const", record_schema}};
  schema["properties"]["results"] = {{"type", "array"}, {"items", row}};
  return schema.dump(1) + '\n';
}

Record parse_record(std::string_view text) {
  try {
    StoredRecord stored = read_stored(text);
    if (!stored.head.schema || !stored.results) throw InputError("it is not a bakeoff record");
    require_known_schema(stored.head);
    Record record = std::move(stored.record);
    record.schema = *stored.head.schema;
    record.results = std::move(*stored.results);
    require_consistent(record);
    return record;
  } catch (const Json::exception& error) {
    throw InputError("it is not a bakeoff record: {}", error.what());
  }
}

}  // namespace bakeoff
