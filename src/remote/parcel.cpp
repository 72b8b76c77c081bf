#include "remote/parcel.hpp"

#include <algorithm>
#include <cstring>

#include "core/error.hpp"
#include "core/text.hpp"
#include "engine/run.hpp"

namespace bakeoff {

struct SentSource {
  std::string path, format, file, key, folder;
  std::uint64_t bytes = 0;
  bool is_snapshot = false;
  std::optional<std::string> tokenizer;
  std::vector<std::string> notes;
};

struct SentStep {
  std::string name, file;  ///< No file if a later step's result is all that is needed.
  std::string key, failure;
  int status = 0;
  std::uint64_t bytes = 0;
  double convert_s = 0;
  bool cached = false;
  std::vector<std::string> notes;
  Settings facts;
};

struct SentReference {
  std::string name, file;
  Doubt doubt;
  Sketch inputs;
  std::optional<Scorecard::Marks> marks;
};

// clang-format off
#define FIELD(member) field(#member, value.member)
void fields(auto& field, SentSource& value) {
  FIELD(path); FIELD(format); FIELD(file); FIELD(key); FIELD(folder); FIELD(bytes); FIELD(is_snapshot);
  FIELD(tokenizer); FIELD(notes);
}
void fields(auto& field, SentStep& value) {
  FIELD(name); FIELD(file); FIELD(key); FIELD(failure); FIELD(status); FIELD(bytes); FIELD(convert_s);
  FIELD(cached); FIELD(notes); FIELD(facts);
}
void fields(auto& field, Scorecard::Mark& value) { FIELD(answer); FIELD(loss); FIELD(is_right); FIELD(is_in_five); }
void fields(auto& field, Scorecard::Marks& value) { FIELD(names); FIELD(marks); }
void fields(auto& field, SentReference& value) {
  FIELD(name); FIELD(file); FIELD(doubt.reason); FIELD(doubt.excuses_ties); FIELD(doubt.excuses_values);
  FIELD(inputs); FIELD(marks);
}
// Without its enumerations.
void fields(auto& field, RunSettings& value) {
  FIELD(sources); FIELD(backends); FIELD(precisions); FIELD(devices); FIELD(threads); FIELD(concurrencies);
  FIELD(scenario.rate); FIELD(scenario.p99_bound_s); FIELD(scenario.duration_s); FIELD(scenario.picks_batch);
  FIELD(pipelines); FIELD(inputs.batches); FIELD(inputs.dimensions); FIELD(inputs.shapes); FIELD(inputs.inputs);
  FIELD(inputs.data); FIELD(inputs.labels); FIELD(inputs.class_names); FIELD(inputs.tokenizer);
  FIELD(inputs.pixels.typed); FIELD(inputs.pixels.preset); FIELD(effort); FIELD(seed); FIELD(tolerance.relative);
  FIELD(tolerance.absolute); FIELD(calibration); FIELD(calibration_samples); FIELD(max_accuracy_drop);
  FIELD(max_slowdown); FIELD(trust_pickle); FIELD(no_fallback); FIELD(timeout_s); FIELD(convert_timeout_s);
  FIELD(time_limit_s); FIELD(max_memory_bytes); FIELD(command);
}
// clang-format on

namespace {

/// Stands for the parcel's folder in a path, since the value of --input has other text before it.
constexpr std::string_view parcel_root = "\1";

class Packer {
 public:
  explicit Packer(Context& context) : context_(context) {}

  /// Returns its name in the parcel. A folder is sent whole.
  std::string add(const fs::path& path, bool is_model = false) {
    const fs::path whole = fs::absolute(path).lexically_normal(),
                   own = whole.has_filename() ? whole : whole.parent_path();
    const fs::path name = place_of(own.parent_path()) / own.filename();
    if (!fs::is_directory(own)) add_file(own, name, is_model);
    for (const auto& entry : fs::is_directory(own) ? fs::recursive_directory_iterator(
                                                         own, fs::directory_options::follow_directory_symlink)
                                                   : fs::recursive_directory_iterator()) {
      if (entry.is_regular_file() && entry.path().filename() != entry_file)
        add_file(entry.path(), name / entry.path().lexically_relative(own), is_model);
    }
    return name;
  }

  RunSettings add_inputs(RunSettings settings) {
    InputFlags& flags = settings.inputs;
    for (auto* path :
         {&flags.data, &flags.labels, &flags.class_names, &flags.tokenizer, &settings.calibration}) {
      if (*path) *path = std::string(parcel_root) + add(**path);
    }
    for (auto* words : {&flags.inputs, &settings.pipelines}) {
      for (std::string& word : *words) {
        const std::size_t start = words == &flags.inputs ? word.rfind('=') + 1 : 0;
        const fs::path file = word.substr(start);
        if (std::error_code ignored; file.has_extension() && fs::is_regular_file(file, ignored))
          word.replace(start, word.npos, std::string(parcel_root) + add(file));
      }
    }
    return settings;
  }

  SentSource add_source(const Source& source) {
    const fs::path& file = source.artifact.path;
    SentSource sent{source.path,
                    source.format,
                    "",
                    source.artifact.key,
                    place_of(fs::absolute(source.folder)),
                    source.artifact.bytes,
                    source.is_snapshot,
                    std::nullopt,
                    source.notes};
    sent.file = source.is_snapshot ? add_artifact(file) : add(file, true);
    for (const auto& side_file : source.description.side_files)
      add_file(file.parent_path() / side_file.first, fs::path(sent.file).parent_path() / side_file.first,
               true);
    for (const char* name : {"config.json", "preprocessor_config.json"}) {
      if (fs::is_regular_file(source.folder / name))
        add_file(source.folder / name, fs::path(sent.folder) / name, false);
    }
    if (source.tokenizer) sent.tokenizer = add(*source.tokenizer);
    return sent;
  }

  /// With all of its folder.
  std::string add_artifact(const fs::path& file) {
    return fs::path(add(file.parent_path(), true)) / file.filename();
  }

  std::string add_answers(const std::vector<Tensors>& answers) {
    Json calls = Json::array();
    for (const Tensors& call : answers) {
      Json& outputs = calls.emplace_back(Json::array());
      for (const Tensor& output : call) {
        const auto* bytes = reinterpret_cast<const std::uint8_t*>(output.data.data());
        outputs.push_back(Json::array({output.dtype, output.shape, output.structure,
                                       Json::binary({bytes, bytes + output.data.size()})}));
      }
    }
    const fs::path file = context_.scratch.fresh(".cbor");
    replace_file(file, [&](std::ostream& out) { Json::to_cbor(calls, out); });
    return add(file);
  }

  Parcel parcel;

 private:
  fs::path place_of(const fs::path& folder) {
    return std::to_string(places_.try_emplace(folder, places_.size()).first->second);
  }

  void add_file(const fs::path& path, const fs::path& name, bool is_model) {
    if (!names_.insert(name).second) return;
    const std::string hash = context_.hashes.of_file(path);
    parcel.files.push_back({name, hash, fs::file_size(path), is_model});
    parcel.origins[hash] = path;
    context_.supervisor.take_signals();
  }

  Context& context_;
  std::map<fs::path, std::size_t> places_;
  std::set<fs::path> names_;
};

std::vector<Tensors> answers_in(const fs::path& file) {
  std::vector<Tensors> answers;
  for (const Json& call : Json::from_cbor(MappedFile(file).text())) {
    Tensors& outputs = answers.emplace_back();
    for (const Json& output : call) {
      const auto bytes = std::as_bytes(std::span(output.at(3).get_binary()));
      outputs.push_back({output.at(0), output.at(1), {bytes.begin(), bytes.end()}, output.at(2)});
    }
  }
  return answers;
}

/// Leaves each candidate the steps before its first that is for one machine's hardware.
void keep_portable(const Catalog& catalog, const Machine& far, const std::vector<std::string>& backends,
                   Plan& plan) {
  for (Candidate& candidate : plan.candidates) {
    if (std::ranges::count(backends, candidate.backend->manifest.name) == 0)
      candidate.fault = Fault{Status::unavailable};
    candidate.order.needs.options["instruction-sets"] = join(far.instruction_sets, " ");
    for (Route& route : candidate.order.routes)
      route.erase(
          std::ranges::find_if(route, [&](const auto& step) { return catalog.step(step).is_for_hardware(); }),
          route.end());
  }
}

std::map<std::string, SentStep> pack_steps(const Relay& relay, const Plan& plan, Packer& packer) {
  std::map<std::string, SentStep> steps;
  for (const auto& [key, step] : relay.steps) {
    if (const auto* fault = std::get_if<Fault>(&step.result)) {
      // What this machine lacks, the other may have.
      if (fault->status != Status::unavailable)
        steps[key] = {.name = step.name, .failure = fault->reason, .status = static_cast<int>(fault->status)};
      continue;
    }
    const auto& made = std::get<Artifact>(step.result);
    const bool is_last = std::ranges::any_of(
        plan.candidates, [&](const Candidate& each) { return each.load.artifact == made.path; });
    steps[key] = {step.name,
                  is_last ? packer.add_artifact(made.path) : "",
                  made.key,
                  "",
                  0,
                  made.bytes,
                  made.convert_s,
                  made.cached,
                  made.notes,
                  made.facts};
  }
  return steps;
}

RunSettings settings_in(const Json& contents, const fs::path& folder) {
  auto settings = contents.at("settings").get<RunSettings>();
  settings.scenario.pattern = static_cast<Pattern>(contents.at("pattern").get<int>());
  settings.scenario.goal = static_cast<Goal>(contents.at("goal").get<int>());
  if (contents.contains("task")) settings.task = static_cast<Task>(contents["task"].get<int>());
  const auto rooted = [&](std::string text) {
    const std::size_t at = text.find(parcel_root);
    return at == text.npos ? text : text.replace(at, parcel_root.size(), folder / "");
  };
  InputFlags& flags = settings.inputs;
  for (auto* path :
       {&flags.data, &flags.labels, &flags.class_names, &flags.tokenizer, &settings.calibration}) {
    if (*path) *path = rooted(**path);
  }
  for (auto* words : {&flags.inputs, &settings.pipelines})
    std::ranges::transform(*words, words->begin(), rooted);
  return settings;
}

Reference reference_in(const SentReference& sent, const Feed& feed, const fs::path& folder) {
  if (sketch_distance(sent.inputs, sketch_of(feed.call(0))) > same_inputs_distance)
    throw Error("the inputs come out otherwise here than on the machine that sent the run");
  Reference reference{sent.name + " on the sending machine", answers_in(folder / sent.file), sent.doubt};
  if (sent.marks && feed.labels())
    reference.card.emplace(*feed.labels(), reference.answers.front(), feed.batch()).restore(*sent.marks);
  return reference;
}

}  // namespace

Parcel pack(Context& context, const Catalog& catalog, RunSettings settings, const Machine& far,
            const std::vector<std::string>& backends) {
  if (settings.threads.empty()) settings.threads = {far.usable_cpus};
  Job job(context, catalog, settings);
  Plan plan = job.plan();
  keep_portable(catalog, far, backends, plan);
  for (Candidate& candidate : plan.candidates) candidate.order.relay = &job.relay;
  const auto references = answer_ahead(job, plan);

  context.progress.begin("packing");
  Packer packer(context);
  Json contents{{"settings", packer.add_inputs(settings)},
                {"pattern", static_cast<int>(settings.scenario.pattern)},
                {"goal", static_cast<int>(settings.scenario.goal)},
                {"steps", pack_steps(job.relay, plan, packer)},
                {"has_held_out", job.has_held_out()},
                {"pipelines", settings.pipelines},
                {"references", Json::object()}};
  if (settings.task) contents["task"] = static_cast<int>(*settings.task);
  for (const Source& source : job.sources) contents["sources"].push_back(packer.add_source(source));
  for (const auto& [workload, reference] : references) {
    contents["references"][std::to_string(workload)] =
        SentReference{reference.name, packer.add_answers(reference.answers), reference.doubt,
                      sketch_of(job.feed(workload).call(0)),
                      reference.card ? std::optional(reference.card->marks()) : std::nullopt};
  }
  packer.parcel.contents = std::move(contents);
  return std::move(packer.parcel);
}

Record run_parcel(Context& context, const Catalog& catalog, const Json& contents, const fs::path& folder) {
  Relay relay{.is_received = true, .has_held_out = contents.at("has_held_out")};
  std::set<std::string> step_names;
  for (const auto& [key, sent] : contents.at("steps").get<std::map<std::string, SentStep>>()) {
    step_names.insert(sent.name);
    const Artifact made{.path = sent.file.empty() ? "" : folder / sent.file,
                        .key = sent.key,
                        .bytes = sent.bytes,
                        .convert_s = sent.convert_s,
                        .cached = sent.cached,
                        .notes = sent.notes,
                        .facts = sent.facts};
    relay.steps[key] = {sent.name, sent.status == 0
                                       ? Converted(made)
                                       : Fault{static_cast<Status>(sent.status), "convert", sent.failure}};
  }
  std::vector<Source> sources;
  for (const auto& sent : contents.at("sources").get<std::vector<SentSource>>()) {
    Source& source = sources.emplace_back(Source{.path = sent.path,
                                                 .format = sent.format,
                                                 .artifact = {folder / sent.file, sent.key, sent.bytes},
                                                 .is_snapshot = sent.is_snapshot,
                                                 .folder = folder / sent.folder,
                                                 .notes = sent.notes,
                                                 .sent_steps = step_names});
    if (sent.tokenizer) source.tokenizer = folder / *sent.tokenizer;
    reopen_source(catalog, source);
  }
  Job job(context, catalog, settings_in(contents, folder), std::move(sources));
  job.relay = std::move(relay);
  // Rows are named by what was typed, and not by where a script lies here.
  for (std::size_t index = 0; index < job.inputs.pipelines.size(); ++index) {
    PipelineChoice& pipeline = job.inputs.pipelines[index];
    if (!pipeline.script.empty()) pipeline.name = contents.at("pipelines").at(index);
  }
  job.answered_ahead = [&](std::size_t workload, const Feed& feed) -> std::optional<Reference> {
    const Json& all = contents.at("references");
    const auto found = all.find(std::to_string(workload));
    if (found == all.end()) return std::nullopt;
    return reference_in(found->get<SentReference>(), feed, folder);
  };
  Plan plan = job.plan();
  for (Candidate& candidate : plan.candidates) candidate.order.relay = &job.relay;
  if (!step_names.empty())
    plan.notes.emplace_back(
        "Conversions ran on the sending machine where they could, and what a lower precision computes in was "
        "counted there.");
  return contest(job, plan);
}

}  // namespace bakeoff
