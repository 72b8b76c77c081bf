#include "pipeline/evaluate/label_trial.hpp"

#include <algorithm>
#include <array>
#include <list>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "inputs/workload/split.hpp"
#include "tasks/classifier/binding.hpp"
#include "tasks/classifier/scorecard.hpp"

namespace bakeoff {
namespace {

/// Most choices are plain after the first of these counts of samples.
constexpr std::array<std::size_t, 3> trial_samples{32, 128, 512};
/// No further count is begun after this long.
constexpr double trial_s = 30;
/// Bytes are taken as they are if their top-1 is within this of the best preset's.
constexpr double most_raw_shortfall = 0.02;
/// One of each family. The others' values are too near one of these for labels to tell apart.
constexpr std::array tried_presets{"raw", "unit", "imagenet", "inception", "caffe"};

/// One way to read the samples and the labels, and how the model then does.
struct Reading {
  std::string preset;  ///< Empty where the preprocessing is known.
  Binding binding;
  Labels labels;
  std::optional<Scorecard> card;

  bool is_borne_out() const { return card->beats_guessing() && card->doubt().empty(); }
};

class LabelTrial {
 public:
  explicit LabelTrial(ModelTrial& trial) : trial_(trial) {}

  Settled run() {
    const std::vector<ScoredOutput> outputs = answering_outputs(trial_.first_outputs);
    const std::vector<Binding> bindings = bindings_for(given_.labels.value(), outputs);
    const Binding& first = bindings.front();
    const bool tries_presets = given_.guess && given_.guess->samples_under;
    if (bindings.size() == 1 && first.is_usual && !tries_presets &&
        (first.output.scores != 1 || first.output.is_sigmoid))
      return {first};
    for (const char* preset :
         tries_presets ? std::vector(tried_presets.begin(), tried_presets.end()) : std::vector{""}) {
      if (tries_presets && !given_.guess->samples_under(preset)) continue;
      for (const Binding& binding : bindings) readings_.push_back({preset, binding});
    }
    const Stopwatch watch = problem_.engine.stopwatch();
    for (const std::size_t count : trial_samples) {
      score(std::min(count, sample_count(given_)));
      if (is_decided() || count >= sample_count(given_) || watch.seconds() > trial_s) break;
    }
    const std::string preset = choose_preset();
    return {choose_binding(preset, bindings), tries_presets ? std::optional(preset) : std::nullopt};
  }

 private:
  std::vector<ScoredOutput> answering_outputs(const Tensors& answer) const {
    const ModelDescription& model = problem_.sources.front().description;
    std::vector<std::string> names = names_of(model.outputs);
    while (names.size() < answer.size()) names.push_back(fmt::format("output_{}", names.size()));
    const auto asked = problem_.settings.task.output
                           ? std::optional(output_named(names, *problem_.settings.task.output))
                           : std::nullopt;
    std::vector<ScoredOutput> outputs;
    for (std::size_t index = 0; index < answer.size(); ++index) {
      const TensorSpec spec = index < model.outputs.size() ? model.outputs[index] : TensorSpec{};
      ScoredOutput output{.index = index,
                          .name = names[index],
                          .is_sigmoid = spec.origin.is_sigmoid,
                          .quantisation = spec.quantisation};
      const bool answers = describe_answers(output, answer[index], problem_.feed(workload_).batch());
      if (asked == index && !answers)
        throw InputError(
            "--output {} has shape {}, which is neither a row of scores nor a class for each sample",
            names[index], format_shape(answer[index].shape));
      output.is_sigmoid = output.is_sigmoid || (model.is_multi_label && output.scores > 1);
      if (answers && asked.value_or(index) == index) outputs.push_back(std::move(output));
    }
    return outputs;
  }

  /// Each output that a reading reads, joined over the calls.
  std::map<std::size_t, Tensor> answers_to(const Given& given) {
    const Feed feed = problem_.feed(workload_, given);
    std::map<std::size_t, Tensor> joined;
    for (const Reading& reading : readings_) joined[reading.binding.output.index].shape = {0};
    for (std::size_t call = 0; call * static_cast<std::size_t>(feed.batch()) < sample_count(given); ++call) {
      const Tensors outputs = trial_.worker->answer(feed.call(call), false).tensors;
      for (auto& [index, all] : joined) {
        all.dtype = outputs.at(index).dtype;
        all.shape.front() += static_cast<std::int64_t>(outputs[index].size());
        all.append(outputs[index]);
      }
    }
    return joined;
  }

  static Answers marks_of(const Labels& labels, Tensor joined) {
    const ScoredOutput& output = labels.output;
    const std::size_t width = std::max<std::size_t>(1, output.scores);
    if (joined.size() < labels.size() * width)
      throw Error("output \"{}\" does not have an answer for each sample", output.name);
    const Array rows = Array::of(std::move(joined));
    Answers marks;
    for (std::size_t sample = 0; sample < labels.size(); ++sample)
      marks.push_back(mark_class(labels, sample, rows.read(sample * width, width)));
    return marks;
  }

  /// Scores every reading on `count` samples, and drops those that the best clearly beats.
  void score(std::size_t count) {
    std::optional<std::string> answered;
    Given drawn;
    std::map<std::size_t, Tensor> answers;
    for (Reading& reading : readings_) {
      if (std::exchange(answered, reading.preset) != reading.preset) {
        Given whole = given_;
        if (!reading.preset.empty())
          whole.inputs[given_.guess->input].samples = given_.guess->samples_under(reading.preset);
        drawn = split_samples(whole, count, problem_.settings.seed).drawn;
        answers = answers_to(drawn);
      }
      ScoredOutput& output = reading.binding.output;
      const Tensor& held = answers[output.index];
      Tensor real = output.quantisation ? Recoding{output.quantisation}(held) : held;
      // A lone score is a probability if it never leaves 0 to 1, and otherwise a logit.
      if (output.scores == 1 && !output.is_sigmoid) output.is_sigmoid = are_shares(real.numbers());
      reading.labels = bound(*drawn.labels, reading.binding);
      reading.card.emplace(reading.labels, marks_of(reading.labels, std::move(real)));
    }
    readings_.remove_if(
        [&, &leader = best()](const Reading& other) { return leader.card->clearly_beats(*other.card); });
  }

  const Reading& best() const {
    return *std::ranges::max_element(readings_, {},
                                     [](const Reading& reading) { return reading.card->right(); });
  }

  bool is_decided() const {
    const Reading& leader = best();
    return leader.is_borne_out() && std::ranges::all_of(readings_, [&](const Reading& other) {
             return other.preset == leader.preset && other.binding.numbers == leader.binding.numbers;
           });
  }

  std::string choose_preset() const {
    const Reading& leader = best();
    std::vector<std::string> left;
    for (const Reading& reading : readings_) add_once(left, reading.preset);
    if (leader.preset.empty() || (left.size() == 1 && leader.is_borne_out())) return leader.preset;
    // An array is the tensor that its maker meant, unless the labels say otherwise.
    const double top1 = leader.card->result().value;
    const auto does_as_well_raw = [&](const Reading& reading) {
      return reading.preset == "raw" && reading.card->result().value >= top1 - most_raw_shortfall;
    };
    if (given_.guess->is_of_bytes && problem_.settings.purpose != Purpose::bundle &&
        std::ranges::any_of(readings_, does_as_well_raw))
      return "raw";
    throw InputError(
        "{}. The labels do not settle it: {}", given_.guess->question,
        leader.is_borne_out()
            ? fmt::format("{} cannot be told apart, and the best scores {:.0f}%", list_in_words(left),
                          100 * top1)
            : fmt::format("no preset scores above {:.0f}%, which is too near chance to tell", 100 * top1));
  }

  Binding choose_binding(const std::string& preset, const std::vector<Binding>& bindings) {
    readings_.remove_if([&](const Reading& reading) { return reading.preset != preset; });
    const auto usual =
        std::ranges::find_if(readings_, [](const Reading& reading) { return reading.binding.is_usual; });
    if (usual != readings_.end()) return usual->binding;
    if (is_decided()) return best().binding;
    // The run then says why it doubts the labels.
    if (const auto first = std::ranges::find_if(bindings, &Binding::is_usual); first != bindings.end())
      return *first;
    throw InputError("{}", misfit(*given_.labels, bindings.front().output));
  }

  ModelTrial& trial_;
  const ModelProblem& problem_ = trial_.problem;
  std::size_t workload_ = trial_.workload;
  const Given& given_ = *problem_.inputs.given[workload_];
  std::list<Reading> readings_;  ///< Each one's card points to its labels.
};

}  // namespace

Settled try_labels(ModelTrial& trial) { return LabelTrial(trial).run(); }

std::string binding_note(const Binding& binding, const ModelDescription& model) {
  const ScoredOutput& output = binding.output;
  std::vector<std::string> sentences;
  if (model.outputs.size() > 1 && !output.name.empty())
    sentences.push_back(fmt::format("The labels score output \"{}\"; --output names another.", output.name));
  if (output.scores == 1)
    sentences.push_back(fmt::format("\"{}\" is one {}, so the answer is class 1 where it is above {}.",
                                    output.name, output.is_sigmoid ? "probability" : "logit",
                                    output.is_sigmoid ? "0.5" : "0"));
  if (!binding.convention.empty())
    sentences.push_back(fmt::format(
        "{}, {}.", binding.is_usual ? "With nothing to say otherwise" : "As the reference's answers show",
        binding.convention));
  return join(sentences, " ");
}

}  // namespace bakeoff
