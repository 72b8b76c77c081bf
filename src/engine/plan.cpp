#include "engine/plan.hpp"

#include <algorithm>
#include <set>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "engine/field.hpp"

namespace bakeoff {
namespace {

constexpr std::size_t max_rows = 10'000;
constexpr double tf32_tolerance = 5e-3;

bool has(const std::vector<std::string>& list, const std::string& item) {
  return std::ranges::count(list, item) > 0;
}

void require_known(const std::string& flag, const std::vector<std::string>& given,
                   const std::vector<std::string>& known) {
  for (const auto& value : given) {
    if (!has(known, value)) throw InputError("{} cannot be \"{}\"; it takes: {}", flag, value, join(known));
  }
}

void require_concurrent(const Entry& entry, int usable_cpus) {
  const Manifest& manifest = entry.choice.backend->manifest;
  if (entry.concurrency > 1 && manifest.concurrency == Concurrency::none)
    throw Fault{Status::unsupported, "plan", manifest.name + " takes one call at a time"};
  // Each caller would get a CPU of its own from some runtimes and not from others.
  if (entry.concurrency > entry.threads && entry.threads < usable_cpus) {
    throw Fault{Status::unsupported, "plan",
                fmt::format("{} calls at once need --threads {} or more", entry.concurrency,
                            std::min(entry.concurrency, usable_cpus))};
  }
}

void require_possible(const Candidate& candidate, const Workload& workload) {
  const Manifest& manifest = candidate.backend->manifest;
  if (!has(manifest.devices, candidate.load.device)) {
    throw Fault{Status::unavailable, "plan",
                fmt::format("{} has no {} device; it runs on: {}", manifest.name, candidate.load.device,
                            join(manifest.devices))};
  }
  const std::string& device = candidate.load.device;
  if (!has(candidate.backend->adapter.devices, device)) {
    throw Fault{Status::unavailable, "plan",
                fmt::format("{} does not run on {} with host={}", manifest.name, device,
                            candidate.backend->adapter.host)};
  }
  if (!has(manifest.precisions_for(device), candidate.load.precision)) {
    throw Fault{Status::unsupported, "plan",
                fmt::format("{} cannot make {}{}; it runs: {}", manifest.name, candidate.load.precision,
                            manifest.precisions_on.empty() ? "" : " on " + device,
                            join(manifest.precisions_for(device)))};
  }
  if (candidate.source->description.is_quantised && candidate.load.precision != "fp32" &&
      candidate.load.precision != "int8")
    throw Fault{Status::unsupported, "plan", "the source is already quantised, and runs only as it is"};
  if (candidate.is_hosted_in_python() && !candidate.backend->python->executable())
    throw Fault{Status::unavailable, "plan", "its pipeline needs Python 3.11 or later"};
  if (!workload.unsupported.empty()) throw Fault{Status::unsupported, "plan", workload.unsupported};
  const ModelDescription& model = candidate.source->description;
  for (std::size_t i = 0; i < model.inputs.size(); ++i) {
    const InputSpec& input = candidate.load.inputs[i];
    std::string conflict = shape_conflict(model.inputs[i], input.shape, model.from_example);
    if (!model.from_example && model.inputs[i].dtype != input.dtype) {
      conflict = fmt::format("input \"{}\" is {} where the first source's is {}", input.name,
                             model.inputs[i].kind, name_of(input.dtype));
    }
    if (!conflict.empty()) throw Fault{Status::unsupported, "plan", conflict};
  }
}

/// The values of an input that decides a shape or a branch, if they are the same in every call.
std::optional<std::vector<double>> constant_of(const TensorSpec& spec, const GivenInput& given,
                                               const Shape& shape) {
  if (spec.usage.decides.empty() || (!given.fill && given.calls.size() != 1)) return std::nullopt;
  std::vector<double> values(element_count(shape));
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = given.fill ? given.fill->at(0) : given.calls[0].at(i);
  // JSON and doubles must carry them exactly.
  return std::ranges::all_of(values, [](double value) { return std::abs(value) < 0x1p53; })
             ? std::optional(values)
             : std::nullopt;
}

PipelineRequest pipeline_for(const Candidate& candidate, const PipelineChoice& choice,
                             const GivenPhotos& photos) {
  const auto& wiring = candidate.source->wiring.inputs;
  const auto input = static_cast<std::size_t>(std::ranges::find(wiring, photos.input) - wiring.begin());
  PipelineRequest request{input, choice.script, choice.is_reduced, photos.preprocessing};
  if (candidate.moves[input] != ChannelMove::none)
    request.preprocessing["layout"] = candidate.moves[input] == ChannelMove::to_last ? "nhwc" : "nchw";
  return request;
}

Candidate make_candidate(const Catalog& catalog, const Source& source, const Entry& setting,
                         const Workload& workload, const Given& given, int usable_cpus) {
  const bool shares = setting.choice.backend->manifest.concurrency == Concurrency::shared;
  Candidate candidate{.source = &source, .backend = setting.choice.backend};
  candidate.load = {.device = setting.device,
                    .precision = setting.precision,
                    .threads = shares ? setting.threads : std::max(1, setting.threads / setting.concurrency),
                    .options = setting.choice.own_options(),
                    .outputs = names_of(source.description.outputs),
                    .concurrency = setting.concurrency,
                    .shares = shares};
  for (std::size_t i = 0; i < source.description.inputs.size(); ++i) {
    const WorkloadInput& input = workload.inputs[source.wiring.inputs[i]];
    const ChannelMove move = source.description.from_example
                                 ? ChannelMove::none
                                 : move_to_fit(input.shape, source.description.inputs[i]);
    candidate.moves.push_back(move);
    candidate.load.inputs.push_back(
        {source.description.inputs[i].name, input.dtype, moved(input.shape, move)});
    candidate.order.needs.batched.push_back(input.batched);
    if (auto values =
            constant_of(source.description.inputs[i], given.inputs[source.wiring.inputs[i]], input.shape)) {
      candidate.order.needs.constants[source.description.inputs[i].name] = std::move(*values);
    }
  }
  if (!setting.pipeline.name.empty())
    candidate.load.pipeline = pipeline_for(candidate, setting.pipeline, given.photos.value());
  if (std::ranges::all_of(candidate.moves, [](ChannelMove move) { return move == ChannelMove::none; }))
    candidate.moves.clear();
  candidate.order.source = source.artifact;
  candidate.order.clients = {candidate.backend, source.reference.backend};
  candidate.order.needs.options = candidate.load.options;
  candidate.order.needs.options.insert({{"threads", std::to_string(candidate.load.threads)},
                                        {"device", setting.device},
                                        {"precision", setting.precision},
                                        {"quantised", source.description.is_quantised ? "yes" : "no"}});
  candidate.order.needs.inputs = candidate.load.inputs;
  try {
    const auto route = setting.choice.options.find("route");
    candidate.order.routes = usable_routes(catalog, *candidate.backend, source, setting.precision,
                                           route == setting.choice.options.end() ? "" : route->second);
    candidate.lacking = lacking_for(catalog, *candidate.backend, source, setting.precision);
    require_possible(candidate, workload);
    require_concurrent(setting, usable_cpus);
  } catch (const Fault& fault) {
    candidate.fault = fault;
  }
  return candidate;
}

void choose_gate(Candidate& candidate, const PipelineChoice& pipeline, const ModelDescription& first,
                 const RunSettings& settings) {
  const ModelDescription& own = candidate.source->description;
  const std::string& precision = candidate.load.precision;
  if (own.inner_dtype && own.inner_dtype != first.inner_dtype)
    candidate.rounding = default_tolerance(*own.inner_dtype);
  if (precision == "tf32") candidate.rounding = std::max(tf32_tolerance, candidate.rounding.value_or(0));
  if (precision == "fp16") candidate.rounding = default_tolerance(DType::float16);
  if (precision == "bf16") candidate.rounding = default_tolerance(DType::bfloat16);
  candidate.is_judged_by_task = !first.is_quantised && (precision == "int8" || own.is_quantised ||
                                                        (candidate.rounding && settings.max_accuracy_drop));
  candidate.has_other_pixels = pipeline.may_differ() && !candidate.is_judged_by_task;
  candidate.is_judged_by_task = candidate.is_judged_by_task || pipeline.may_differ();
}

/// The name tells a row from the others of its workload.
Row make_row(const RunSettings& settings, const Candidate& candidate, const Entry& setting,
             const std::vector<Entry>& entries) {
  const auto varies = [&](int Entry::*member) {
    return std::ranges::any_of(entries, [&](const Entry& other) { return other.*member != setting.*member; });
  };
  Row row{.name = format_choice(setting.choice) + " " + setting.precision,
          .source = candidate.source->path,
          .backend = candidate.backend->manifest.name,
          .host = candidate.backend->adapter.host,
          .precision = setting.precision,
          .device = setting.device,
          .threads = setting.threads,
          .concurrency = setting.concurrency,
          .options = setting.choice.options};
  row.pipeline = setting.pipeline.name;
  if (settings.pipelines.size() > 1) row.name += " via " + row.pipeline;
  if (setting.device != "cpu") row.name += " " + setting.device;
  if (varies(&Entry::threads))
    row.name += " " + count_of(static_cast<std::uint64_t>(setting.threads), "thread");
  if (varies(&Entry::concurrency)) row.name += fmt::format(" {} at once", setting.concurrency);
  if (std::set(settings.sources.begin(), settings.sources.end()).size() > 1)
    row.name = row.source + " on " + row.name;
  for (const auto& input : candidate.load.inputs) row.shapes[input.name] = input.shape;
  return row;
}

/// Only a backend that was named gets rows for what it does not run on.
std::vector<std::string> devices_of(const BackendChoice& choice, const RunSettings& settings, bool is_named) {
  const Manifest& manifest = choice.backend->manifest;
  auto devices = manifest.devices_for(settings.devices);
  std::erase_if(devices, [&](const auto& device) { return !is_named && !has(manifest.devices, device); });
  for (const Option& option : manifest.options) {
    if (option.device.empty() || !choice.options.contains(option.name)) continue;
    if (!has(devices, option.device))
      throw InputError("option {} of {} needs --device {}", option.name, manifest.name, option.device);
    devices = {option.device};
  }
  return devices;
}

std::vector<Entry> expand(const Catalog& catalog, const BackendChoice& choice, const RunSettings& settings,
                          bool is_named, const std::vector<PipelineChoice>& pipelines) {
  std::vector<Entry> product;
  for (const auto& precision : settings.precisions) {
    for (const auto& device : devices_of(choice, settings, is_named)) {
      const BackendChoice there = moved_to(catalog, choice, device);
      for (const int threads : settings.threads) {
        for (const int concurrency : settings.concurrencies) {
          for (const auto& pipeline : pipelines)
            product.push_back({there, precision, device, threads, concurrency, pipeline});
        }
      }
    }
  }
  return product;
}

}  // namespace

std::vector<BackendChoice> check_choices(const Catalog& catalog, const RunSettings& settings) {
  std::vector<std::string> precisions{"fp32", "tf32", "fp16", "bf16", "int8"};
  std::vector<std::string> devices{"cpu", "cuda"};
  for (const Backend& backend : catalog.backends()) {
    for (const auto& precision : backend.manifest.precisions) add_once(precisions, precision);
    for (const auto& device : backend.manifest.devices) add_once(devices, device);
  }
  require_known("--precision", settings.precisions, precisions);
  require_known("--device", settings.devices, devices);
  std::vector<BackendChoice> choices;
  choices.reserve(settings.backends.size());
  for (const auto& text : settings.backends) choices.push_back(parse_choice(catalog, text));
  return choices;
}

void keep_in_float(const std::vector<std::string>& layers, Candidate& candidate, Row& row) {
  const std::string before = with_options(row.backend, row.options);
  row.options["keep-float"] = candidate.order.needs.options["keep-float"] = join(layers, "+");
  row.name.replace(row.name.rfind(before), before.size(), with_options(row.backend, row.options));
}

std::vector<Entry> expand_entries(const Catalog& catalog, const RunSettings& settings,
                                  const std::vector<BackendChoice>& named, const std::vector<Source>& sources,
                                  const Inputs& inputs, std::vector<std::string>& notes) {
  for (const BackendChoice& choice : named) require_effect(catalog, choice, sources, settings.precisions);
  std::vector<Entry> field;
  for (std::size_t source = 0; source < sources.size(); ++source) {
    for (const BackendChoice& choice : field_for(catalog, sources[source], named, settings.devices, notes)) {
      const bool is_named = std::ranges::count(named, choice.backend, &BackendChoice::backend) > 0;
      for (Entry& entry : expand(catalog, choice, settings, is_named, inputs.pipelines))
        field.emplace_back(std::move(entry)).source = source;
    }
  }
  const std::size_t workloads = inputs.workloads.size();
  if (field.size() * workloads > max_rows)
    throw InputError("the lists make {} rows; the limit is {}", field.size() * workloads, max_rows);
  std::vector<Entry> entries;
  for (std::size_t workload = 0; workload < workloads; ++workload) {
    for (const Entry& entry : field) entries.emplace_back(entry).workload = workload;
  }
  return entries;
}

Plan plan_rows(const Catalog& catalog, const RunSettings& settings, const std::vector<Entry>& entries,
               const std::vector<Source>& sources, const Inputs& inputs, int usable_cpus) {
  const auto& workloads = inputs.workloads;
  Plan plan;
  std::map<std::pair<std::size_t, std::string>, int> copies;
  for (const Entry& setting : entries) {
    const std::size_t workload = setting.workload;
    Candidate& candidate = plan.candidates.emplace_back(make_candidate(catalog, sources[setting.source],
                                                                       setting, workloads[workload],
                                                                       *inputs.given[workload], usable_cpus));
    choose_gate(candidate, setting.pipeline, sources.front().description, settings);
    if (settings.no_fallback && !candidate.fault) {
      candidate.order.routes.resize(1);
      candidate.lacking.clear();
    }
    Row& row = plan.rows.emplace_back(make_row(settings, candidate, setting, entries));
    row.workload = workload;
    row.batch = workloads[workload].batch;
    row.copy = ++copies[{workload, row.name}];
    if (row.copy > 1) row.name += fmt::format(" #{}", row.copy);
  }
  for (std::size_t workload = 0; workload < workloads.size(); ++workload) {
    auto& reference = plan.references.emplace_back();
    if (std::ranges::count(entries, workload, &Entry::workload) == 0) continue;
    const Source& first = sources.front();
    if (first.reference.backend == nullptr || !inputs.given[workload]->expected.empty()) continue;
    reference =
        make_candidate(catalog, first, {first.reference, "fp32", "cpu", std::ranges::max(settings.threads)},
                       workloads[workload], *inputs.given[workload], usable_cpus);
    reference->name = format_choice(first.reference);
    auto& routes = reference->order.routes;
    const auto alters = [&](const Route& route) {
      return std::ranges::any_of(route,
                                 [&](const std::string& step) { return !catalog.step(step).is_faithful; });
    };
    if (!routes.empty()) routes.erase(std::remove_if(routes.begin() + 1, routes.end(), alters), routes.end());
  }
  return plan;
}

}  // namespace bakeoff
