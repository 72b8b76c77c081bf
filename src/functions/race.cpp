#include "functions/race.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "engine/peaks.hpp"
#include "engine/run.hpp"

namespace bakeoff {

/// These three are race.json, as the format's import step writes it.
struct ListedFunction {
  std::string name, key, device = "cpu";
  Settings parameters;
  bool mutates = false, tears_down = false;
  std::string unit, flags;  ///< For C++: the preprocessed file.
  std::string fault;        ///< Why there is none.
  bool is_missing = false;
};
struct ListedSize {
  std::int64_t size = 0;
  double flops = 0, bytes = 0, rounding = 0;
};
struct Listing {
  std::string inputs, dimension, dtype;
  std::vector<ListedSize> workloads;
  std::vector<ListedFunction> candidates;
};

// clang-format off
#define FIELD(member) field(#member, value.member)
void fields(auto& field, ListedFunction& value) {
  FIELD(name); FIELD(key); FIELD(parameters); FIELD(mutates); FIELD(tears_down); FIELD(unit); FIELD(flags);
  FIELD(fault); FIELD(is_missing); FIELD(device);
}
void fields(auto& field, ListedSize& value) { FIELD(size); FIELD(flops); FIELD(bytes); FIELD(rounding); }
void fields(auto& field, Listing& value) {
  FIELD(inputs); FIELD(dimension); FIELD(dtype); FIELD(workloads); FIELD(candidates);
}
// clang-format on

namespace {

constexpr std::size_t max_function_rows = 10'000;

std::pair<const Backend*, const Format*> host_of_functions(const Catalog& catalog) {
  for (const Backend& backend : catalog.backends()) {
    const auto format = std::ranges::find(backend.manifest.formats, "functions", &Format::name);
    if (format != backend.manifest.formats.end()) return {&backend, &*format};
  }
  throw Error("no backend takes functions; reinstall bakeoff");
}

/// The arguments stay in files, since they need not be tensors.
Inputs inputs_of(const Listing& listing) {
  Inputs inputs;
  for (const ListedSize& listed : listing.workloads) {
    Workload& workload = inputs.workloads.emplace_back();
    workload.summation_error = listed.rounding;
    if (!listing.dimension.empty()) workload.dimensions[listing.dimension] = listed.size;
    inputs.given.push_back(std::make_shared<const Given>());
  }
  return inputs;
}

/// Adds a source to the job for each C++ file.
std::vector<Entry> entries_of(Job& job, const Backend& backend, const Listing& listing,
                              const fs::path& folder) {
  const BackendChoice native = parse_choice(job.catalog, backend.manifest.name + ":host=native");
  std::map<std::string, std::size_t> sources{{"", 0}};
  std::vector<Entry> entries;
  for (std::size_t workload = 0; workload < listing.workloads.size(); ++workload) {
    for (const ListedFunction& function : listing.candidates) {
      if (sources.try_emplace(function.unit, job.sources.size()).second) {
        Source unit = job.sources.front();
        unit.format = "native-functions";
        unit.artifact = {folder / function.unit,
                         function.fault.empty() ? job.context.hashes.of_file(folder / function.unit) : ""};
        job.sources.push_back(std::move(unit));
      }
      const Settings options{{"function", function.key},
                             {"inputs", folder / std::to_string(workload)},
                             {"flags", function.flags}};
      entries.push_back({{function.unit.empty() ? &backend : native.backend, options},
                         "fp32",
                         function.device,
                         job.context.machine.usable_cpus,
                         1,
                         {},
                         sources[function.unit],
                         workload});
    }
  }
  return entries;
}

void name_rows(const Listing& listing, Plan& plan) {
  std::map<std::pair<std::size_t, std::string>, int> copies;
  for (std::size_t index = 0; index < plan.rows.size(); ++index) {
    const ListedFunction& function = listing.candidates[index % listing.candidates.size()];
    Row& row = plan.rows[index];
    row.function = function.name;
    row.options = function.parameters;
    row.name = with_options(function.name, function.parameters);
    row.copy = ++copies[{row.workload, row.name}];
    if (row.copy > 1) row.name += fmt::format(" #{}", row.copy);

    Candidate& candidate = plan.candidates[index];
    candidate.name = row.name;
    candidate.load.spoils_inputs = function.mutates;
    candidate.tears_down = function.tears_down;
    if (!function.fault.empty())
      candidate.fault =
          Fault{function.is_missing ? Status::unavailable : Status::failed, "convert", function.fault};
    if (!plan.references[row.workload]) plan.references[row.workload] = candidate;
  }
}

/// Before the race, so that an interrupted one has them too.
void declare_work(Job& job, const Listing& listing) {
  std::vector<std::uint64_t> working_bytes;
  bool is_declared = false;
  for (const ListedSize& listed : listing.workloads) {
    working_bytes.push_back(static_cast<std::uint64_t>(listed.bytes));
    is_declared = is_declared || listed.flops > 0 || listed.bytes > 0;
  }
  if (!is_declared) return;
  std::vector<Peak> peaks;
  try {
    peaks = measure_peaks(job, job.context.machine.usable_cpus, working_bytes);
  } catch (const Fault& fault) {
    job.head.notes.push_back(fmt::format("This machine's limits are not known: {}.", fault.reason));
  }
  for (std::size_t index = 0; index < listing.workloads.size(); ++index) {
    Roofline& work = job.head.workloads[index].work.emplace(
        Roofline{listing.workloads[index].flops, working_bytes[index]});
    work.is_fp64 = listing.dtype == "float64";
    if (index < peaks.size()) work.peaks = {peaks[index]};
  }
}

}  // namespace

Record race_functions(Context& context, const Catalog& catalog, RunSettings settings,
                      const std::vector<std::int64_t>& sizes) {
  const std::string path = settings.sources.at(0);
  require_file(path);
  const auto [backend, format] = host_of_functions(catalog);
  const Stopwatch watch;
  std::vector<std::string> size_words;
  size_words.reserve(sizes.size());
  for (const std::int64_t size : sizes) size_words.push_back(std::to_string(size));
  const Opener opener{context, catalog, std::min(settings.convert_timeout_s, settings.time_limit_s), false};
  const Artifact opened = opener.run(catalog.step(format->import_step), path, fs::absolute(path),
                                     {{"sizes", join(size_words, ",")}}, backend);
  const auto listing = Json::parse(read_text(opened.path).value_or("")).get<Listing>();
  if (const std::size_t rows = listing.workloads.size() * listing.candidates.size(); rows > max_function_rows)
    throw InputError("its sizes and parameters make {} rows; the limit is {}", rows, max_function_rows);

  Source source{
      .path = path, .format = format->name, .artifact = {opened.path, context.hashes.of_file(path)}};
  source.description.outputs = {{.name = "result"}};
  source.description.rounding = default_tolerance(dtype_from_name(listing.dtype).value());
  settings.tolerance.casts = true;
  settings.time_limit_s -= watch.seconds();
  Job job(context, catalog, std::move(settings), std::move(source), inputs_of(listing));
  job.head.wall_s["open"] = watch.seconds();
  for (std::size_t index = 0; index < job.head.workloads.size(); ++index) {
    WorkloadRecord& workload = job.head.workloads[index];
    workload.inputs = "the inputs of " + listing.inputs;
    const fs::path stem = opened.path.parent_path() / std::to_string(index);
    const fs::path file = stem.string() + (fs::exists(stem.string() + ".pickle") ? ".pickle" : ".bin");
    workload.sketch = sketch_of({Tensor::of_strings({1}, {context.hashes.of_file(file)})});
  }
  declare_work(job, listing);
  Plan plan = job.plan(entries_of(job, *backend, listing, opened.path.parent_path()));
  name_rows(listing, plan);
  Record record = contest(job, plan);
  // A function chooses its own precision, and has no model's file.
  for (Row& row : record.results) {
    row.precision.clear();
    row.setup.artifact_bytes.reset();
  }
  record.wall_s["total"] = watch.seconds();
  return record;
}

}  // namespace bakeoff
