#include "commands/bundle/verify.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/core/json.hpp"
#include "base/core/text.hpp"
#include "commands/bundle/settings.hpp"
#include "inputs/formats/arrays.hpp"
#include "inputs/workload/photo_samples.hpp"
#include "pipeline/evaluate/evaluator.hpp"
#include "results/store/json.hpp"

namespace bakeoff {
namespace {

Inputs stored_inputs(const fs::path& folder, const BundleSettings& settings, const WorkloadRecord& tuned,
                     const std::optional<TaskFile>& photo_task) {
  Given given;
  Workload workload{tuned.batch, tuned.dimensions};
  given.inputs.resize(settings.inputs.size());
  for (std::size_t call = 0; call < settings.calls; ++call) {
    for (std::size_t i = 0; i < settings.inputs.size(); ++i) {
      const Tensor& input =
          given.inputs[i].calls.emplace_back(read_array(folder / reference_file(call, "input", i)));
      given.inputs[i].dtype = input.dtype;
      if (call == 0) workload.inputs.push_back({input.dtype, input.shape});
    }
    Tensors& expected = given.expected.emplace_back();
    for (std::size_t i = 0; i < settings.outputs.size(); ++i)
      expected.push_back(
          read_array(folder / reference_file(call, settings.starts_from_text ? "unpadded" : "output", i)));
  }
  if (photo_task) {
    const auto paths = mapped(settings.samples, [&](const std::vector<std::string>& sample) {
      if (sample.size() != 1 || !stays_inside(sample[0]))
        throw InputError("its settings name a photo outside it");
      return fs::absolute(folder / sample[0]).string();
    });
    const std::size_t pixels = photo_task->input_for("pixels");
    if (pixels >= given.inputs.size()) throw InputError("its task has no input for the photos");
    given.inputs[pixels] = {.dtype = given.inputs[pixels].dtype,
                            .samples = photo_samples(paths, photo_task->preprocessing, 1)};
    given.photos = {pixels, photo_task->preprocessing,
                    Array::of(Tensor::of_strings({std::ssize(paths)}, paths))};
  }
  return {{workload}, {std::make_shared<const Given>(std::move(given))}};
}

/// Only the manifest's own options are taken from the bundle, so it cannot name a program to run.
std::string stored_choice(const Catalog& catalog, const BundleSettings& settings, const std::string& python) {
  StringMap options{{"host", settings.host}};
  if (!python.empty()) options["python"] = python;
  const Manifest& manifest = catalog.backend(settings.backend).manifest;
  for (const auto& [key, value] : settings.options) {
    const auto option = std::ranges::find(manifest.options, key, &Option::name);
    if (option == manifest.options.end())
      throw InputError("{} has no option \"{}\" here; upgrade bakeoff", manifest.name, key);
    if (value != option->default_value) options[key] = value;
  }
  std::string choice = with_options(manifest.name, options);
  if (std::ranges::count(choice, ',') + 1 != std::ssize(options))
    throw InputError("one of its options has a comma in it");
  return choice;
}

/// A bundle has one candidate, whose artifact is ready, and its stored answers are the reference.
class BundleProblem final : public Problem {
 public:
  BundleProblem(Engine& its_engine, RunSettings asked, const fs::path& folder, BundleSettings stored,
                const Record& tuning, const Row& tuned)
      : Problem(its_engine, std::move(asked)), stored_(std::move(stored)) {
    if (!stored_.samples.empty() && settings.scenario.pattern == Pattern::back_to_back) {
      photo_task_ = parse_task_file(MappedFile(folder / "task.json").text());
      if (photo_task_->sample != "photo") photo_task_.reset();
    }
    if (stored_.starts_from_text) {
      const fs::path texts = engine.scratch.fresh(".json");
      write_text(texts, dump(Json(stored_.samples)));
      text_load_ = TextLoad{fs::absolute(folder), texts, mapped(stored_.inputs, &BundlePort::axes),
                            stored_.buckets, stored_.is_open}
                       .as_option();
    }
    inputs = stored_inputs(folder, stored_, tuning.workloads[tuned.workload], photo_task_);
    const fs::path model = fs::absolute(folder / stored_.model);
    artifact_ = {model, engine.hashes.of_file(model), bytes_under(folder / "model")};
    // The step that lowered the model found these.
    if (tuned.computed)
      artifact_.facts = {{"computed", *tuned.computed},
                         {"precision", tuned.effective.precision.value_or(tuned.precision)}};
    head.sources = {{folder, "bundle", artifact_.key}};
    head.workloads = {
        {inputs.workloads.front().batch, inputs.workloads.front().dimensions, "the bundle's inputs"}};
    head.workloads.front().ranks_total = photo_task_.has_value();
    // A machine with more CPUs would refuse more calls at once than threads.
    const int threads = std::max(tuned.threads, std::min(tuned.concurrency, engine.machine.usable_cpus));
    specs = {{named.front(), stored_.precision, stored_.device, threads, tuned.concurrency}};
    if (photo_task_) specs.front().pipeline.name = own_pipeline;
  }

  Plan plan(const std::vector<CandidateSpec>& wanted) const override {
    const CandidateSpec& spec = wanted.at(0);
    Candidate candidate = begin_candidate(engine, spec, inputs.workloads.front());
    candidate.row.name += " " + spec.precision + (spec.device == "cpu" ? "" : " " + spec.device);
    candidate.row.source = head.sources.front().path;
    candidate.conversion.source = artifact_;
    candidate.conversion.routes = {Route{}};
    candidate.load.spoils_inputs = stored_.writes_inputs;
    for (auto port = stored_.inputs.begin(); const WorkloadInput& input : inputs.workloads.front().inputs) {
      candidate.row.shapes[port->name] = input.shape;
      candidate.load.inputs.push_back({port++->name, input.dtype, input.shape});
    }
    candidate.load.outputs = names_of(outputs());
    start_as_shipped(candidate.load);
    try {
      require_runnable(spec, engine.machine.usable_cpus);
    } catch (const Fault& fault) {
      fault.mark(candidate.row);
    }
    return {{candidate}};
  }

  CheckPlan plan_checks(const Feed& feed, const std::vector<Candidate*>& /*candidates*/) const override {
    CheckPlan checks =
        plan_output_checks(feed, outputs(), {stored_.tolerance, stored_.abs_tolerance}, stored_.tolerance);
    if (stored_.starts_from_text) checks.rotate_widely();
    return checks;
  }

 private:
  /// The bundle's own code is never run, so a detector's script is left out.
  void start_as_shipped(LoadRequest& load) const {
    if (photo_task_) {
      const bool has_script = photo_task_->head && photo_task_->head->kind == HeadKind::script;
      load.pipeline = {photo_task_->input_for("pixels"), "", false, photo_task_->preprocessing,
                       has_script ? "" : task_json(*photo_task_)};
    }
    if (stored_.starts_from_text) {
      load.options[text_option] = text_load_;
    } else if (stored_.is_open && !contains(stored_.buckets, mapped(stored_.inputs, &BundlePort::shape))) {
      for (std::size_t input = 0; input < load.inputs.size(); ++input) {
        for (std::size_t axis = 0; axis < stored_.inputs[input].axes.size(); ++axis) {
          if (!stored_.inputs[input].axes[axis].empty()) load.inputs[input].open_axes.push_back(axis);
        }
      }
    }
  }

  std::vector<TensorSpec> outputs() const {
    auto all = mapped(stored_.outputs, [](const BundlePort& port) {
      return TensorSpec{
          .name = port.name, .dtype = dtype_from_name(port.dtype), .origin = {.is_sigmoid = port.is_sigmoid}};
    });
    std::erase_if(all, [](const TensorSpec& output) { return output.name.empty(); });
    return all;
  }

  BundleSettings stored_;
  Artifact artifact_;
  std::optional<TaskFile> photo_task_;
  std::string text_load_;
};

}  // namespace

Verification verify(Engine& engine, const fs::path& folder, const std::string& python, bool is_timed) {
  Verification result;
  std::optional<BundleProblem> problem;
  try {
    const BundleSettings stored = parse_bundle_settings(MappedFile(folder / "settings.json").text());
    if (stored.needs_vnni && lacks_vnni(engine.machine))
      throw InputError(
          "its 8-bit arithmetic can overflow on this CPU, which has no VNNI; tune it again here");
    result.then = parse_record(MappedFile(folder / "record.json").text());
    const auto row = stored.row || !result.then.tuning ? stored.row : result.then.tuning->winner;
    if (row.value_or(SIZE_MAX) >= result.then.results.size()) throw InputError("its record has no winner");
    const Row& tuned = result.then.results[result.row = *row];
    RunSettings settings{.backends = {stored_choice(engine.catalog, stored, python)},
                         .precisions = {stored.precision},
                         .devices = {stored.device},
                         .scenario = result.then.method.scenario,
                         .effort = "quick",
                         .command = {"bakeoff", "verify", folder}};
    settings.scenario.picks_batch = false;
    if (!is_timed || settings.scenario.pattern == Pattern::sustained)
      settings.scenario =
          tuned.concurrency > 1 ? Scenario{Pattern::throughput, Goal::throughput} : Scenario{};
    problem.emplace(engine, settings, folder, stored, result.then, tuned);
  } catch (const InputError& error) {
    throw Error("cannot verify {}: {}", folder.string(), error.what());
  }
  result.now = Evaluator(*problem).evaluate().record;
  return result;
}

}  // namespace bakeoff
