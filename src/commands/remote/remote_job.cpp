#include "commands/remote/remote_job.hpp"

#include <algorithm>

#include <fstream>
#include "base/core/error.hpp"
#include "base/core/json_reader.hpp"
#include "base/core/text.hpp"
#include "commands/remote/sent_race.hpp"
#include "inputs/shipped/head_keys.hpp"
#include "pipeline/evaluate/model_problem.hpp"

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
  StringMap facts;
};

struct SentTensor {
  DType dtype = DType::float32;
  Shape shape;
  std::string structure;
  std::uint64_t bytes = 0;
};

struct SentTensors {
  std::string file;  ///< It holds the data of all `groups`, in order.
  std::vector<std::vector<SentTensor>> groups;
};

struct SentReference {
  std::size_t workload = 0;
  std::string name;
  SentTensors answers;
  SentTensors kept;  ///< The marks come first, and then each task's answers.
  Doubt doubt;
  Sketch inputs;
  bool has_meaning = true;
};

struct SentJob {
  TypedSettings settings;  ///< Their paths lead into the job's folder.
  std::vector<std::string> command, pipelines;
  std::optional<Binding> binding;  ///< The labels have settled this and the next.
  std::optional<std::string> preset;
  std::vector<std::vector<std::int64_t>> class_numbers;  ///< These are the pairs of the binding's `numbers`.
  std::vector<SentSource> sources;
  std::map<std::string, SentStep> steps;
  std::vector<SentReference> references;
  bool holds_out = false;
  std::optional<SentRace> race;  ///< Without one, the settings say what races.
};

BAKEOFF_FIELDS(SentSource, path, format, file, key, folder, bytes, is_snapshot, tokenizer, notes)
BAKEOFF_FIELDS(SentStep, name, file, key, failure, status, bytes, convert_s, cached, notes, facts)
BAKEOFF_FIELDS(SentTensor, dtype, shape, structure, bytes)
BAKEOFF_FIELDS(SentTensors, file, groups)
BAKEOFF_FIELDS(Doubt, reason, excuses_ties, excuses_values)
BAKEOFF_FIELDS(SentReference, workload, name, answers, kept, doubt, inputs, has_meaning)
BAKEOFF_FIELDS(ScoredOutput, index, name, scores, is_text, is_sigmoid, quantisation)
void fields(auto& field, Binding& value) {
  visit_members(field, "output, convention, is_usual", value.output, value.convention, value.is_usual);
}
BAKEOFF_FIELDS(SentJob, settings, command, pipelines, binding, preset, class_numbers, sources, steps,
               references, holds_out, race)

namespace {

/// Stands for the job's folder in a path, since the value of --input has other text before it.
constexpr char job_root = '\1';

class Packer {
 public:
  /// Of a folder that the user names, only the files among `opened` are sent.
  Packer(Context& context, const std::set<fs::path>& opened) : context_(context) {
    for (const fs::path& file : opened) opened_.insert(plain(file));
  }

  /// Returns its name in the job.
  std::string add(const fs::path& path, bool is_model = false) {
    const fs::path own = plain(path), name = name_of(own);
    if (!fs::is_directory(own)) add_file(own, name, is_model);
    for (const fs::path& file : fs::is_directory(own) ? opened_ : std::set<fs::path>{}) {
      if (const fs::path within = file.lexically_relative(own); stays_inside(within))
        add_file(file, name / within, is_model);
    }
    return name;
  }

  /// Of class folders that only label samples which lie elsewhere, the names are all that is read.
  void add_class_folders(const fs::path& labels) {
    std::set<fs::path> samples;
    for (const fs::path& file : opened_) samples.insert(file.filename());
    const fs::path empty = context_.scratch.fresh("");
    replace_file(empty, [](std::ostream& /*out*/) {});
    for (const fs::path& folder : glob(labels / "*")) {
      for (const fs::path& file : glob(folder / "*")) {
        if (samples.contains(file.filename()))
          add_file(empty, name_of(plain(labels)) / folder.filename() / file.filename(), false);
      }
    }
  }

  /// With the configs and vocabularies beside it that were read.
  std::string add_tokenizer(const fs::path& file) {
    for (const fs::path& other : opened_) {
      if (other.parent_path() == plain(file).parent_path()) add(other);
    }
    return add(file);
  }

  TypedSettings add_inputs(const Settings& settings) {
    TypedSettings sent;
    for (const Setting& setting : settings_of(commands::run)) {
      if (setting.is(Setting::local) || !settings.typed.contains(setting.name)) continue;
      // The sources are sent as they were opened, and an interpreter's path is the other machine's.
      const Paths paths = setting.paths == Paths::source || setting.paths == Paths::interpreters
                              ? Paths::none
                              : setting.paths;
      for (const std::string& value : settings.typed.at(setting.name))
        sent[setting.name].push_back(
            edit_paths(paths, value, "", [&](const fs::path& path) { return job_root + add(path); }));
    }
    const InputFlags& flags = settings.run.inputs;
    if (flags.labels && fs::is_directory(*flags.labels)) add_class_folders(*flags.labels);
    if (flags.tokenizer) add_tokenizer(*flags.tokenizer);
    return sent;
  }

  SentSource add_source(const Source& source) {
    const fs::path& file = source.artifact.path;
    SentSource sent{source.path,
                    source.format,
                    "",
                    source.artifact.key,
                    place_of(plain(source.folder)),
                    source.artifact.bytes,
                    source.is_snapshot,
                    std::nullopt,
                    source.notes};
    sent.file = source.is_snapshot ? add_artifact(file) : add(file, true);
    for (const auto& side_file : source.description.side_files)
      add_file(file.parent_path() / side_file.first, fs::path(sent.file).parent_path() / side_file.first,
               true);
    for (const fs::path& config : opened_) {
      if (config.parent_path() == plain(source.folder) && config.extension() == ".json") add(config);
    }
    if (source.tokenizer && opened_.contains(plain(*source.tokenizer)))
      sent.tokenizer = add_tokenizer(*source.tokenizer);
    return sent;
  }

  /// With all of its folder, which a step made.
  std::string add_artifact(const fs::path& file) {
    const fs::path folder = plain(file.parent_path());
    for (const auto& entry :
         fs::recursive_directory_iterator(folder, fs::directory_options::follow_directory_symlink)) {
      if (entry.is_regular_file() && entry.path().filename() != entry_file)
        add_file(entry.path(), name_of(folder) / entry.path().lexically_relative(folder), true);
    }
    return name_of(folder) / file.filename();
  }

  SentTensors add_answers(const AnswerStore& answers) {
    SentTensors sent;
    const fs::path file = context_.scratch.fresh(".answers");
    replace_file(file, [&](std::ostream& out) {
      for (std::size_t call = 0; call < answers.size(); ++call) {
        const auto answer = answers[call];
        sent.groups.push_back(mapped(*answer, [&](const Tensor& output) {
          out.write(reinterpret_cast<const char*>(output.data.data()), std::ssize(output.data));
          return SentTensor{output.dtype, output.shape, output.structure, output.data.size()};
        }));
      }
    });
    sent.file = add(file);
    return sent;
  }

  RemoteJob job;

 private:
  static fs::path plain(const fs::path& path) {
    const fs::path whole = fs::absolute(path).lexically_normal();
    return whole.has_filename() ? whole : whole.parent_path();
  }

  fs::path name_of(const fs::path& path) { return place_of(path.parent_path()) / path.filename(); }

  fs::path place_of(const fs::path& folder) {
    return std::to_string(places_.try_emplace(folder, places_.size()).first->second);
  }

  void add_file(const fs::path& path, const fs::path& name, bool is_model) {
    if (!names_.insert(name).second) return;
    const std::string hash = context_.hashes.of_file(path);
    job.files.push_back({name, hash, fs::file_size(path), is_model});
    job.origins[hash] = path;
    context_.supervisor.take_signals();
  }

  Context& context_;
  std::map<fs::path, std::size_t> places_;
  std::set<fs::path> opened_, names_;
};

AnswerStore answers_in(const SentTensors& sent, const fs::path& folder, Scratch& scratch) {
  std::ifstream file(folder / sent.file, std::ios::binary);
  const auto received = [&](const SentTensor& output) {
    Tensor tensor{output.dtype, output.shape, std::vector<std::byte>(static_cast<std::size_t>(output.bytes)),
                  output.structure};
    if (!file.read(reinterpret_cast<char*>(tensor.data.data()), std::ssize(tensor.data)) ||
        !tensor.is_whole())
      throw Error("the reference's answers have not arrived whole");
    return tensor;
  };
  AnswerStore answers;
  for (const auto& call : sent.groups) answers.add(mapped(call, received), scratch);
  return answers;
}

/// Answers travel as two tensors: each one's length, and all their values.
Tensors packed(const Answers& answers) {
  std::vector<double> lengths, values;
  for (const Answer& answer : answers) {
    lengths.push_back(static_cast<double>(answer.size()));
    append(values, answer);
  }
  return {Tensor::of(DType::int64, {std::ssize(lengths)}, lengths),
          Tensor::of(DType::float32, {std::ssize(values)}, values)};
}

Answers unpacked(const Tensors& pair) {
  std::size_t at = 0;
  return mapped(pair.at(0).numbers(), [&](double length) {
    const auto count = static_cast<std::size_t>(length);
    return narrowed(Numbers(pair.at(1)).part(std::exchange(at, at + count), count).copy());
  });
}

/// Leaves each candidate the steps before its first that is for one machine's hardware.
void keep_portable(const Catalog& catalog, const Machine& far, const std::vector<std::string>& backends,
                   Plan& plan) {
  for (Candidate& candidate : plan.candidates) {
    if (!contains(backends, candidate.backend->manifest.name)) candidate.row.status = Status::unavailable;
    candidate.conversion.needs.options["instruction-sets"] = join(far.instruction_sets, " ");
    for (Route& route : candidate.conversion.routes)
      route.erase(
          std::ranges::find_if(route, [&](const auto& step) { return catalog.step(step).is_for_hardware(); }),
          route.end());
  }
}

std::map<std::string, SentStep> pack_steps(const StepResults& results, const Plan& plan, Packer& packer) {
  std::map<std::string, SentStep> steps;
  for (const auto& [key, step] : results) {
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

RunSettings received_settings(const SentJob& job, const fs::path& folder) {
  const auto rooted = [&](const std::string& value) {
    return join(split(value, job_root), (folder / "").string());
  };
  TypedSettings typed = job.settings;
  // A list of scripts is split first, since the folder's name may have a comma.
  for (auto& [name, values] : typed) values = name == "pipeline" ? values : mapped(values, rooted);
  RunSettings settings = parse_settings(commands::run, typed).run;
  settings.pipelines = mapped(settings.pipelines, rooted);
  settings.command = job.command;
  settings.scenario.picks_batch = job.race && job.race->picks_batch;
  settings.is_sent = job.race.has_value();
  if (job.race) settings.purpose = Purpose::bundle;
  settings.binding = job.binding;
  for (const auto& pair : job.class_numbers) settings.binding.value().numbers[pair.at(0)] = pair.at(1);
  settings.inputs.pixels.tried = job.preset;
  return settings;
}

Reference reference_in(const SentReference& sent, const CheckPlan& checks, const fs::path& folder,
                       Scratch& scratch) {
  if (sketch_distance(sent.inputs, sketch_of(checks.feed.call(0))) > same_inputs_distance)
    throw Error("the inputs come out otherwise here than on the machine that sent the run");
  Reference reference{sent.name + " on the sending machine", answers_in(sent.answers, folder, scratch),
                      sent.doubt};
  const AnswerStore kept = answers_in(sent.kept, folder, scratch);
  reference.kept.marks = unpacked(*kept[0]);
  for (std::size_t task = 1; task < kept.size(); ++task)
    reference.kept.answers.push_back(unpacked(*kept[task]));
  reference.tasks.has_meaning = sent.has_meaning;
  adopt_answers(reference, checks);
  return reference;
}

RemoteJob pack_work(const Settings& settings, const ModelProblem& problem, const Plan& plan,
                    const RemoteWork& work, std::optional<SentRace> race) {
  Engine& engine = problem.engine;
  engine.progress.begin("packing");
  Packer packer(engine, problem.opened_files());
  SentJob sent{packer.add_inputs(settings), settings.run.command, settings.run.pipelines,
               problem.settings.binding, problem.settings.inputs.pixels.tried};
  if (sent.binding)
    sent.class_numbers = mapped(sent.binding->numbers, [](const auto& pair) {
      return std::vector{pair.first, pair.second};
    });
  sent.steps = pack_steps(work.steps, plan, packer);
  sent.sources = mapped(problem.sources, [&](const Source& source) { return packer.add_source(source); });
  sent.holds_out = work.holds_out;
  sent.race = std::move(race);
  for (const auto& [workload, reference] : work.references) {
    const Feed feed = problem.feed(workload, problem.samples(workload, work.holds_out));
    AnswerStore kept;
    kept.add(packed(reference->kept.marks), engine.scratch);
    for (const Answers& answers : reference->kept.answers) kept.add(packed(answers), engine.scratch);
    sent.references.push_back({workload, reference->name, packer.add_answers(reference->answers),
                               packer.add_answers(kept), reference->doubt, sketch_of(feed.call(0)),
                               reference->tasks.has_meaning});
  }
  problem.files.require_unchanged();
  packer.job.contents = to_cbor(sent);
  return std::move(packer.job);
}

}  // namespace

RemoteJob pack(Engine& engine, Settings settings, const Machine& far,
               const std::vector<std::string>& backends) {
  if (settings.run.threads.empty()) {
    settings.run.threads = {default_threads(far, settings.run)};
    settings.typed["threads"] = {std::to_string(settings.run.threads.front())};
  }
  settings.run.max_memory_bytes.reset();  // The limit is for the other machine.
  const ModelProblem problem(engine, settings.run);
  Plan plan = problem.plan(problem.specs);
  keep_portable(engine.catalog, far, backends, plan);
  return pack_work(settings, problem, plan, Evaluator(problem).work_ahead(plan, problem.rules), std::nullopt);
}

RemoteJob pack_race(const Settings& settings, const ModelProblem& problem, Evaluator& evaluator, Plan& plan,
                    const RaceRules& rules) {
  const RemoteWork work = evaluator.work_ahead(plan, rules);
  return pack_work(settings, problem, plan, work, describe_race(problem, plan, rules));
}

Record run_remote_job(Engine& engine, const std::string& contents, const fs::path& folder) {
  const auto job = read_cbor<SentJob>(contents);
  RemoteWork work{.holds_out = job.holds_out};
  std::set<std::string> step_names;
  for (const auto& [key, sent] : job.steps) {
    step_names.insert(sent.name);
    const Artifact made{sent.file.empty() ? "" : folder / sent.file,
                        sent.key,
                        sent.bytes,
                        sent.convert_s,
                        sent.cached,
                        true,
                        {},
                        sent.notes,
                        sent.facts};
    work.steps[key] = {sent.name, sent.status == 0
                                      ? Converted(made)
                                      : Fault{static_cast<Status>(sent.status), "convert", sent.failure}};
  }
  const auto reopened = [&](const SentSource& sent) {
    Source source{.path = sent.path,
                  .format = sent.format,
                  .artifact = {folder / sent.file, sent.key, sent.bytes},
                  .is_snapshot = sent.is_snapshot,
                  .folder = folder / sent.folder,
                  .notes = sent.notes,
                  .sent_steps = step_names};
    if (sent.tokenizer) source.tokenizer = folder / *sent.tokenizer;
    reopen_source(engine.catalog, source);
    return source;
  };
  RunSettings settings = received_settings(job, folder);
  const std::vector<std::string> scripts = settings.pipelines;
  ModelProblem whole(engine, std::move(settings), mapped(job.sources, reopened));
  ModelProblem problem = job.race ? problem_of(*job.race, std::move(whole)) : std::move(whole);
  if (job.race) work.instruction_sets = job.race->instruction_sets;
  problem.files = {};  // They are checked copies, whose times change as other runs link to them.
  // Rows are named by what was typed, and not by where a script lies here.
  for (CandidateSpec& spec : problem.specs) {
    if (const auto own = std::ranges::find(scripts, spec.pipeline.name); own != scripts.end())
      spec.pipeline.name = job.pipelines.at(static_cast<std::size_t>(own - scripts.begin()));
  }
  if (!step_names.empty())
    problem.rules.notes.emplace_back(
        "Conversions ran on the sending machine where they could, and what a lower precision computes in was "
        "counted there.");
  for (const SentReference& sent : job.references) {
    const Feed feed = problem.feed(sent.workload, problem.samples(sent.workload, job.holds_out));
    const CheckPlan checks =
        plan_model_checks(problem.sources.front(), problem.inputs.workloads[sent.workload], feed,
                          problem.settings, problem.opener());
    work.references[sent.workload] =
        std::make_shared<const Reference>(reference_in(sent, checks, folder, engine.scratch));
  }
  Record record = Evaluator(problem, std::move(work)).evaluate().record;
  if (job.race) make_fit_for_bundle(record, problem);
  return record;
}

}  // namespace bakeoff
