#include "commands/functions/functions.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/core/json_reader.hpp"
#include "base/core/text.hpp"
#include "commands/functions/probe.hpp"
#include "pipeline/evaluate/evaluator.hpp"
#include "pipeline/evaluate/peaks.hpp"

namespace bakeoff {

/// These three are race.json, as the format's import step writes it.
struct ListedFunction {
  std::string name, key, device = "cpu";
  StringMap parameters;
  bool mutates = false, tears_down = false;
  std::string unit, flags;  ///< For C++: the preprocessed file.
  std::string fault;        ///< Why there is none.
  bool is_missing = false;
};
struct ListedSize {
  std::int64_t size = 0;
  double flops = 0, bytes = 0, rounding = 0;
  std::vector<Variation> variations;
};
struct Listing {
  std::string inputs, dimension, dtype;
  std::vector<ListedSize> workloads;
  std::vector<ListedFunction> candidates;
};

BAKEOFF_FIELDS(ListedFunction, name, key, device, parameters, mutates, tears_down, unit, flags, fault,
               is_missing)
BAKEOFF_FIELDS(Variation, kind)
BAKEOFF_FIELDS(ListedSize, size, flops, bytes, rounding, variations)
BAKEOFF_FIELDS(Listing, inputs, dimension, dtype, workloads, candidates)

namespace {

constexpr std::size_t max_function_rows = 10'000;

std::pair<const Backend*, const Format*> host_of_functions(const Catalog& catalog) {
  for (const Backend& backend : catalog.backends()) {
    const auto format = std::ranges::find(backend.manifest.formats, "functions", &Format::name);
    if (format != backend.manifest.formats.end()) return {&backend, &*format};
  }
  throw Error("no backend takes functions; reinstall bakeoff");
}

/// The functions' arguments stay in files, since they need not be tensors, so a feed has no inputs.
class FunctionProblem final : public Problem {
 public:
  FunctionProblem(Engine& its_engine, RunSettings asked, const std::vector<std::int64_t>& sizes)
      : Problem(its_engine, std::move(asked)) {
    const std::string& path = settings.sources.at(0);
    require_file(path);
    const auto [backend, format] = host_of_functions(engine.catalog);
    const Opener opener{engine, std::min(settings.convert_timeout_s, settings.time_limit_s), false};
    file_ =
        opener
            .run(
                engine.catalog.step(format->import_step), path, fs::absolute(path),
                {{"sizes", join(mapped(sizes, [](std::int64_t size) { return std::to_string(size); }), ",")}},
                backend)
            .path;
    listing_ = read_json<Listing>(read_text(file_).value_or(""));
    if (const std::size_t rows = listing_.workloads.size() * listing_.candidates.size();
        rows > max_function_rows)
      throw InputError("its sizes and parameters make {} rows; the limit is {}", rows, max_function_rows);
    head.sources = {{path, format->name, engine.hashes.of_file(path)}};
    head.wall_s["open"] = watch.seconds();
    const Backend* native = parse_choice(engine.catalog, backend->manifest.name + ":host=native").backend;
    for (const ListedSize& listed : listing_.workloads) add_workload(listed, *backend, *native);
    if (const auto& own = listing_.workloads.front().variations; own.empty() || own.front().kind == "copy")
      head.notes.emplace_back(
          "The inputs' values were not varied, so a function that keeps its result between calls can win.");
    declare_work();
  }

  /// The first function of each workload is its reference.
  Plan plan(const std::vector<CandidateSpec>& wanted) const override {
    Plan plan{mapped(wanted, [&](const CandidateSpec& spec) { return plan_function(spec); })};
    number_copies(plan.candidates);
    for (const Candidate& candidate : plan.candidates)
      plan.references.try_emplace(candidate.row.workload, candidate);
    return plan;
  }

  CheckPlan plan_checks(const Feed& feed, const std::vector<Candidate*>& candidates) const override {
    const ListedSize& listed = listing_.workloads[candidates.front()->row.workload];
    const Tolerance tolerance{settings.tolerance.relative, settings.tolerance.absolute, listed.rounding, true,
                              std::make_shared<const std::vector<Sensitivity>>(
                                  probe_functions(*this, candidates, listed.variations))};
    return plan_output_checks(feed, {{.name = "result"}}, tolerance,
                              default_tolerance(dtype_from_name(listing_.dtype).value()));
  }

 private:
  void add_workload(const ListedSize& listed, const Backend& python, const Backend& native) {
    const std::size_t workload = inputs.workloads.size();
    auto& dimensions = inputs.workloads.emplace_back().dimensions;
    if (!listing_.dimension.empty()) dimensions[listing_.dimension] = listed.size;
    inputs.given.push_back(std::make_shared<const Given>());
    const std::string stem = file_.parent_path() / std::to_string(workload);
    const std::string hash =
        engine.hashes.of_file(stem + (fs::exists(stem + ".pickle") ? ".pickle" : ".bin"));
    head.workloads.push_back({.dimensions = dimensions,
                              .inputs = "the inputs of " + listing_.inputs,
                              .sketch = sketch_of({Tensor::of_strings({1}, {hash})})});
    for (std::size_t index = 0; const ListedFunction& function : listing_.candidates) {
      const StringMap options{{"function", function.key}, {"inputs", stem}, {"flags", function.flags}};
      // A function chooses its own precision.
      specs.push_back({{function.unit.empty() ? &python : &native, options},
                       "",
                       function.device,
                       engine.machine.usable_cpus,
                       1,
                       {},
                       index++,
                       workload});
    }
  }

  Candidate plan_function(const CandidateSpec& spec) const {
    const ListedFunction& function = listing_.candidates[spec.source];
    Candidate candidate = begin_candidate(engine, spec, inputs.workloads[spec.workload]);
    candidate.row.name = with_options(function.name, function.parameters);
    candidate.row.source = head.sources.front().path;
    candidate.row.function = function.name;
    candidate.row.options = function.parameters;
    candidate.load.spoils_inputs = function.mutates;
    candidate.tears_down = function.tears_down;
    Conversion& conversion = candidate.conversion;
    try {
      if (!function.fault.empty())
        throw Fault{function.is_missing ? Status::unavailable : Status::failed, "convert", function.fault};
      const fs::path file = function.unit.empty() ? file_ : file_.parent_path() / function.unit;
      conversion.source = {file, engine.hashes.of_file(file)};
      conversion.routes =
          candidate.backend->manifest.routes.at(function.unit.empty() ? "functions" : "native-functions");
      require_runnable(spec, engine.machine.usable_cpus);
    } catch (const Fault& fault) {
      fault.mark(candidate.row);
    }
    return candidate;
  }

  /// This comes before the race, so that an interrupted one has the figures too.
  void declare_work() {
    if (std::ranges::none_of(listing_.workloads,
                             [](const ListedSize& listed) { return listed.flops > 0 || listed.bytes > 0; }))
      return;
    const auto working_bytes = mapped(listing_.workloads, [](const ListedSize& listed) {
      return static_cast<std::uint64_t>(listed.bytes);
    });
    std::vector<Peak> peaks;
    try {
      peaks = measure_peaks(*this, engine.machine.usable_cpus, working_bytes);
    } catch (const Fault& fault) {
      head.notes.push_back(fmt::format("This machine's limits are not known: {}.", fault.reason));
    }
    for (std::size_t index = 0; index < listing_.workloads.size(); ++index) {
      Roofline& work =
          head.workloads[index].work.emplace(Roofline{listing_.workloads[index].flops, working_bytes[index]});
      work.is_fp64 = listing_.dtype == "float64";
      if (index < peaks.size()) work.peaks = {peaks[index]};
    }
  }

  fs::path file_;  ///< This is race.json. The inputs and the C++ units lie beside it.
  Listing listing_;
};

}  // namespace

Record race_functions(Engine& engine, RunSettings settings, const std::vector<std::int64_t>& sizes) {
  return Evaluator(FunctionProblem(engine, std::move(settings), sizes)).evaluate().record;
}

}  // namespace bakeoff
