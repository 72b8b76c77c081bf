#include "pipeline/evaluate/deployment.hpp"

#include <ostream>
#include <set>

#include "base/core/error.hpp"
#include "base/core/json.hpp"
#include "base/core/text.hpp"
#include "inputs/workload/recipe.hpp"
#include "pipeline/evaluate/model_trial.hpp"
#include "pipeline/open/photos.hpp"

namespace bakeoff {
namespace {

/// Buckets hold these shares of the data's calls. Their lengths are multiples of the step.
constexpr std::array bucket_shares{0.4, 0.75, 0.95};
constexpr std::int64_t bucket_step = 8;
constexpr std::size_t most_measured_calls = 256;
constexpr std::int64_t room_for_a_word = 16;

std::size_t length_axis(const WorkloadInput& tokens) { return 1 - tokens.batch_axis; }

/// Returns whether two workloads differ in no size but that of the batch.
bool differ_only_in_batch(const Workload& one, const Workload& other) {
  const auto without_batch = [](WorkloadInput input) {
    if (input.batched) input.shape[input.batch_axis] = 0;
    return input.shape;
  };
  return std::ranges::equal(one.inputs, other.inputs, {}, without_batch, without_batch);
}

/// Each size of a list gets a bundle of its own, which takes that size alone.
std::vector<std::string> listed_axes(const Workload& own, const std::vector<Workload>& all) {
  std::vector<std::string> names;
  for (const Workload& other : all) {
    for (std::size_t input = 0; input < own.inputs.size(); ++input) {
      const WorkloadInput& mine = own.inputs[input];
      for (std::size_t axis = 0; axis < mine.axes.size(); ++axis) {
        if (mine.axes[axis] != batch_name && mine.shape[axis] != other.inputs[input].shape.at(axis))
          add_once(names, mine.axes[axis]);
      }
    }
  }
  return names;
}

class DeploymentTrial {
 public:
  DeploymentTrial(const ModelProblem& problem, std::size_t index)
      : problem_(problem),
        workload_(problem.inputs.workloads[index]),
        given_(*problem.inputs.given[index]),
        trial_(problem, index) {
    for (const WorkloadInput& input : workload_.inputs)
      file_.inputs.push_back({"", std::string(name_of(input.dtype))});
  }

  Deployment run() {
    if (given_.stream) return take_stream();
    if (!take_photos() && !take_texts()) take_arrays();
    made_.gap = take_constants();
    if (made_.gap.empty()) made_.gap = take_answers();
    made_.sizes = try_other_sizes(trial_, listed_axes(workload_, problem_.inputs.workloads), file_);
    if (file_.text) {
      file_.text->may_pad = made_.sizes.ignores_padding;
      if (file_.text->may_pad) file_.text->length = 0;
    }
    if (made_.gap.empty()) made_.gap = stale_constant();
    if (made_.gap.empty()) made_.task = std::move(file_);
    return std::move(made_);
  }

 private:
  /// A stream's frames have one size, so no other is tried.
  Deployment take_stream() {
    const auto& framing = given_.stream->framing;
    std::vector<HeldInput>& held = made_.held.emplace();
    for (std::size_t input = 0; input < given_.inputs.size(); ++input) {
      const GivenInput& own = given_.inputs[input];
      const auto link = std::ranges::find(given_.states(), input, &StateLink::input);
      const bool is_state = link != given_.states().end();
      if (!is_state && (!is_constant(input) || own.dtype == DType::string)) continue;
      if (is_state && !own.fill)
        made_.cautions.push_back(
            fmt::format("The bundle holds the first value that you gave \"{}\".", model_.inputs[input].name));
      file_.inputs[input].takes = is_state ? "state" : "constant";
      held.push_back({input, (own.fill ? *own.fill : own.calls.front()).numbers(),
                      is_state ? std::optional(link->output) : std::nullopt});
    }
    if (!framing || held.size() + 1 != given_.inputs.size()) {
      made_.gap = "its frames are not made of sound alone";
      return std::move(made_);
    }
    file_.sample = file_.inputs[framing->input].takes = "sound";
    file_.sound = {framing->sample_rate, framing->hop, framing->overlap};
    const Tasks tasks = choose_tasks(trial_.checks().question(trial_.first_outputs));
    file_.task = name_of(tasks.record.kind);
    file_.output = tasks.main().outputs.front();
    made_.task = std::move(file_);
    return std::move(made_);
  }

  /// Without photos to tell, only flags or a config say that the model takes them.
  bool take_photos() {
    if (given_.photos) {
      std::vector<std::size_t> fed;
      for (std::size_t input = 0; input < given_.inputs.size(); ++input) {
        if (given_.inputs[input].samples) fed.push_back(input);
      }
      return take_photos(find_photo_inputs(model_, fed), given_.photos->preprocessing);
    }
    const bool is_asked = !flags_.pixels.any().empty();
    if (given_.has_pixels) return false;
    try {
      if (!is_asked && read_hub_config(source_.folder).path.empty()) return false;
      InputFlags flags = flags_;
      flags.data = flags.labels = flags.class_names = std::nullopt;
      const PhotoPlan plan = plan_photos(source_, flags);
      if (!plan.question.empty()) throw InputError("{}", plan.question);
      if (has_guessed_values(plan.preprocessing)) throw InputError("{}", values_question);
      PixelSettings settings = settings_of(plan.preprocessing);
      const Shape& shape = workload_.inputs[plan.inputs.pixels].shape;
      const std::size_t height = parse_preprocessing(settings).is_channels_last ? 1 : 2;
      settings["size"] = fmt::format("{}x{}", shape.at(height + 1), shape.at(height));
      take_photos(plan.inputs, settings);
      made_.notes.push_back(preprocessing_sentence(plan.preprocessing));
      return true;
    } catch (const InputError& error) {
      if (is_asked) throw;
      made_.cautions.push_back(fmt::format("The bundle takes no photos, because {}.", error.what()));
      return false;
    }
  }

  bool take_photos(const PhotoInputs& inputs, const PixelSettings& settings) {
    file_.sample = "photo";
    file_.preprocessing = settings;
    file_.inputs[inputs.pixels].takes = "pixels";
    if (inputs.size) file_.inputs[*inputs.size].takes = "size";
    return true;
  }

  bool take_texts() {
    const auto tokenizer = flags_.tokenizer ? flags_.tokenizer : source_.tokenizer;
    if (!tokenizer || !takes_text(source_, flags_)) return false;
    std::vector<TensorSpec> wanted;
    for (std::size_t input = 0; input < model_.inputs.size(); ++input) {
      const GivenInput& own = given_.inputs[input];
      if (takes_tokens(model_.inputs[input]) && !own.fill && own.calls.empty() &&
          (given_.texts || !is_float(own.dtype)))
        wanted.push_back(model_.inputs[input]);
    }
    if (wanted.empty() ||
        (!given_.texts &&
         !problem_.engine.catalog.missing_for(problem_.opener().own_step("tokenise", "", {"tokenizers"}), {})
              .empty()))
      return false;
    // A tuned length raises the limit of a tokenizer that states none.
    const auto ids = static_cast<std::size_t>(
        std::ranges::find(model_.inputs, wanted.front().name, &TensorSpec::name) - model_.inputs.begin());
    const std::int64_t longest = workload_.inputs[ids].shape.at(length_axis(workload_.inputs[ids]));
    const Tokens tokens = tokenise(problem_.opener(), *tokenizer, wanted, {{"a"}},
                                   std::max(longest, room_for_a_word), tokenizer->string());
    for (std::size_t input = 0; input < model_.inputs.size(); ++input) {
      if (const auto part = tokens.parts.find(model_.inputs[input].name); part != tokens.parts.end())
        file_.inputs[input].takes = part->second;
    }
    file_.sample = "text";
    file_.text = tokens.settings;
    file_.text->needs_pairs = given_.has_pairs();
    made_.tokenizer = *tokenizer;
    made_.folder = tokens.file.parent_path();
    return true;
  }

  bool is_constant(std::size_t input) const {
    const GivenInput& own = given_.inputs[input];
    return own.fill || (own.calls.size() == 1 && !Recipe(model_.inputs[input], own.dtype).refusal().empty());
  }

  void take_arrays() {
    file_.sample = "array";
    std::size_t first = 0;
    while (first < given_.inputs.size() && is_constant(first)) ++first;
    if (first == given_.inputs.size()) return;
    const WorkloadInput& input = workload_.inputs[first];
    if (input.dtype != DType::string && input.batch_axis < input.shape.size() &&
        input.shape[input.batch_axis] == workload_.batch)
      file_.inputs[first].takes = "array";
    file_.inputs[first].byte_values = given_.inputs[first].byte_values;
  }

  /// A constant that is the length of an open axis would be wrong for a sample of another length.
  std::string stale_constant() const {
    for (const WorkloadInput& sized : workload_.inputs) {
      for (std::size_t axis = 0; axis < sized.axes.size() && file_.sample != "photo"; ++axis) {
        if (sized.axes[axis] == batch_name || sized.shape[axis] < 2 ||
            !contains(made_.sizes.open, sized.axes[axis]))
          continue;
        for (std::size_t input = 0; input < file_.inputs.size(); ++input) {
          if (contains(file_.inputs[input].values, static_cast<double>(sized.shape[axis])))
            return fmt::format("input \"{}\" may have to follow the size of \"{}\", which it equals",
                               model_.inputs[input].name, sized.axes[axis]);
        }
      }
    }
    return "";
  }

  /// Only inputs that set a call up may keep the user's values, as in the stored calls.
  std::string take_constants() {
    if (std::ranges::all_of(file_.inputs, &std::string::empty, &TaskInput::takes))
      return "the model takes no photo, no text and no batch of numbers";
    for (std::size_t input = 0; input < file_.inputs.size(); ++input) {
      const GivenInput& own = given_.inputs[input];
      if (!file_.inputs[input].takes.empty()) continue;
      if (!is_constant(input) || own.dtype == DType::string)
        return fmt::format(
            "a sample does not fill input \"{0}\"; if that is the same in every call, give it as with "
            "--input {1}=0",
            model_.inputs[input].name, shell_word(model_.inputs[input].name));
      file_.inputs[input].takes = "constant";
      file_.inputs[input].values = (own.fill ? *own.fill : own.calls.front()).numbers();
    }
    return "";
  }

  std::string take_answers() {
    CheckPlan checks = trial_.checks();
    TaskRequest& request = checks.task->request;  // The question refers to this.
    const TaskQuestion question = checks.question(trial_.first_outputs);
    // Without texts, only a config with one class tells a ranker from a classifier.
    if (file_.text && !given_.texts && !request.kind && model_.class_names.size() == 1 &&
        !question.outputs.empty() && question.row_width(0) == 1)
      request.kind = TaskKind::ranker;
    const Tasks tasks = choose_tasks(question);
    if (tasks.all.empty()) return "the model has no output";
    const Task& task = tasks.main();
    if ((task.head || task.kind == TaskKind::segmenter) && file_.sample != "photo")
      return "bakeoff does not know how photos become the model's input; give --data photos, or --preset";
    if (task.is_presumed) return "only the shape of its output says what it means; --task confirms it";
    file_.task = name_of(task.kind);
    file_.output = task.outputs.front();
    for (std::size_t output = 0; output < question.outputs.size(); ++output)
      file_.quantisations.push_back(is_float(question.outputs[output].dtype)
                                        ? Quantisation{}
                                        : question.spec_of(output).quantisation.value_or(Quantisation{}));
    if (!task.assumption.empty()) made_.cautions.push_back(task.assumption);
    return task.describe(file_);
  }

  const ModelProblem& problem_;
  const Source& source_ = problem_.sources.front();
  const ModelDescription& model_ = source_.description;
  const InputFlags& flags_ = problem_.settings.inputs;
  const Workload& workload_;
  const Given& given_;
  ModelTrial trial_;
  TaskFile file_;
  Deployment made_;
};

std::vector<std::int64_t> bucket_lengths(const Feed& feed, const Workload& workload, const TaskFile& task) {
  const std::size_t mask = task.input_for("attention_mask");
  std::vector<std::int64_t> longest;
  for (std::size_t call = 0; call < std::min(feed.size(), most_measured_calls); ++call) {
    const Tensor rows = with_axis_moved(feed.input(mask, call), workload.inputs[mask].batch_axis, 0);
    std::vector<std::int64_t> counts(static_cast<std::size_t>(rows.shape[0]));
    for (std::size_t index = 0; index < rows.size(); ++index)
      counts[index * counts.size() / rows.size()] += rows.at(index) != 0 ? 1 : 0;
    longest.push_back(std::ranges::max(counts));
  }
  std::ranges::sort(longest);
  std::set<std::int64_t> lengths;
  for (const double share : bucket_shares) {
    const std::int64_t length =
        longest[static_cast<std::size_t>(share * static_cast<double>(longest.size()))];
    lengths.insert(std::min(task.text->limit, (length + bucket_step - 1) / bucket_step * bucket_step));
  }
  return {lengths.begin(), lengths.end()};
}

/// Fills in what depends on the batch size, and closes the workload's axes that did not prove open.
void fit(const ModelProblem& problem, std::size_t index, Deployment& deployment, Workload& workload) {
  bool has_other_axes = false;
  for (WorkloadInput& input : workload.inputs) {
    for (std::string& name : input.axes) {
      if (!contains(deployment.sizes.open, name)) name.clear();
      has_other_axes = has_other_axes || (!name.empty() && name != batch_name);
    }
  }
  // Photos are resized to the tuned shape.
  workload.needs_open = has_other_axes && !(deployment.task && deployment.task->sample == "photo");
  if (!deployment.task) return;
  TaskFile& task = *deployment.task;
  for (std::size_t input = 0; input < task.inputs.size(); ++input) {
    const WorkloadInput& own = workload.inputs[input];
    task.inputs[input].shape = own.shape;
    if (own.batched || (task.inputs[input].takes != "constant" && !own.shape.empty()))
      task.inputs[input].batch_axis = own.batch_axis;
  }
  if (!task.text) return;
  workload.is_of_text = true;
  const fs::path tokenizer = deployment.folder / "tokenizer.json";
  fs::create_directory(deployment.folder = problem.engine.scratch.fresh("-task"));
  fs::copy_file(tokenizer, deployment.folder / "tokenizer.json");
  replace_file(deployment.folder / "task.json", [&](std::ostream& out) { out << task_json(task); });
  // The source answers padded texts, so shorter ones can be held to it only if padding changes nothing.
  const auto& texts = problem.inputs.given[index]->texts;
  if (!texts || (workload.needs_open && !task.text->may_pad)) return;
  replace_file(deployment.texts = deployment.folder / "texts.json",
               [&](std::ostream& out) { out << dump(Json(*texts)); });
  deployment.notes.emplace_back(workload.needs_open
                                    ? "From Python, a call goes from texts to their answers. Rows with open "
                                      "shapes take each text at its own length, and only the others pad it."
                                    : "From Python, a call goes from texts to their answers.");
  if (task.text->may_pad) deployment.bucket_lengths = bucket_lengths(problem.feed(index), workload, task);
}

}  // namespace

std::vector<Deployment> plan_deployments(const ModelProblem& problem, std::vector<Workload>& workloads) {
  std::vector<Deployment> deployments(workloads.size());
  std::map<std::size_t, Deployment> tried;
  for (std::size_t index = 0; index < workloads.size(); ++index) {
    if (!workloads[index].unsupported.empty()) continue;
    std::size_t smallest = index;
    for (std::size_t other = workloads.size(); other-- > 0;) {
      if (workloads[other].unsupported.empty() && workloads[other].batch <= workloads[smallest].batch &&
          differ_only_in_batch(workloads[other], workloads[index]))
        smallest = other;
    }
    if (!tried.contains(smallest)) tried[smallest] = DeploymentTrial(problem, smallest).run();
    deployments[index] = tried[smallest];
  }
  for (std::size_t index = 0; index < workloads.size(); ++index)
    fit(problem, index, deployments[index], workloads[index]);
  return deployments;
}

std::vector<std::vector<Shape>> buckets_of(const Deployment& deployment, const Workload& workload,
                                           const Candidate& candidate) {
  const std::vector<Shape> tuned = mapped(workload.inputs, &WorkloadInput::shape);
  if (!candidate.is_loaded_open) return {tuned};
  if (!candidate.has_buckets) return {};
  const WorkloadInput& ids = workload.inputs[deployment.task.value().input_for("ids")];
  return mapped(deployment.bucket_lengths, [&](std::int64_t length) {
    std::vector<Shape> shapes = tuned;
    for (std::size_t input = 0; input < shapes.size(); ++input) {
      for (std::size_t axis = 0; axis < shapes[input].size(); ++axis) {
        if (workload.inputs[input].axes[axis] == ids.axes[length_axis(ids)]) shapes[input][axis] = length;
      }
    }
    return shapes;
  });
}

std::vector<std::vector<std::string>> accepted_axes(const Deployment& deployment, const Workload& workload,
                                                    bool is_open) {
  return mapped(workload.inputs, [&](const WorkloadInput& input) {
    return mapped(input.axes, [&](const std::string& name) {
      return is_open || (name == batch_name && deployment.sizes.splits_batch) ? name : "";
    });
  });
}

std::string TextLoad::as_option() const {
  return dump(
      {{"folder", folder}, {"texts", texts}, {"axes", axes}, {"buckets", buckets}, {"open", is_open}});
}

void start_from_samples(const Deployment& deployment, const Workload& workload, Candidate& candidate) {
  if (candidate.row.status != Status::ok) return;
  if (candidate.load.pipeline && deployment.task && !deployment.task->head)
    candidate.load.pipeline->task = task_json(*deployment.task);
  if (deployment.texts.empty() || candidate.backend->adapter.host != "python") {
    if (candidate.has_buckets)
      Fault{Status::unsupported, "plan",
            "buckets need texts as --data, the Python host, and a model that ignores padding"}
          .mark(candidate.row);
    return;
  }
  candidate.load.options[text_option] =
      TextLoad{deployment.folder, deployment.texts,
               accepted_axes(deployment, workload, candidate.is_loaded_open),
               buckets_of(deployment, workload, candidate), candidate.is_loaded_open}
          .as_option();
  candidate.load.inputs = at_exact_shapes(candidate.load.inputs);
}

TextSamples made_up_texts(const TextSamples& like) {
  const std::vector<std::string> words =
      split("the old house by the river was quiet and warm when we came home late that night", ' ');
  std::size_t next = 0;
  return mapped(like, [&](const std::vector<std::string>& sample) {
    return mapped(sample, [&](const std::string& text) {
      // Some scripts have no spaces, so a word is also counted for every ten bytes.
      std::vector<std::string> own(std::max(split(text, ' ').size(), text.size() / 10));
      for (std::string& word : own) word = words[next++ % words.size()];
      return join(own, " ");
    });
  });
}

}  // namespace bakeoff
