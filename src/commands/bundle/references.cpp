#include "commands/bundle/references.hpp"

#include <numeric>
#include <ostream>

#include "base/core/error.hpp"
#include "base/core/json.hpp"
#include "commands/bundle/folder.hpp"
#include "inputs/formats/array_formats.hpp"
#include "inputs/formats/arrays.hpp"
#include "inputs/image/made_up.hpp"
#include "inputs/workload/photo_samples.hpp"
#include "inputs/workload/recipe.hpp"
#include "inputs/workload/split.hpp"
#include "pipeline/judge/state_carrier.hpp"

namespace bakeoff {
namespace {

constexpr std::size_t reference_calls = 3, enough_reference_bytes = 16 << 20;
constexpr Size usual_photo{640, 480};

/// Made-up values for every input but those that are settings of the call, such as a size or a sample rate.
Given without_samples(const ModelDescription& model, Given given, const Workload& workload,
                      std::uint64_t seed) {
  for (std::size_t index = 0; index < given.inputs.size(); ++index) {
    GivenInput& input = given.inputs[index];
    const Recipe recipe(model.inputs[index], input.dtype);
    if (input.fill || !recipe.refusal().empty()) continue;
    input = {.dtype = input.dtype};
    for (std::size_t call = 0; call < reference_calls; ++call)
      input.calls.push_back(
          recipe.make(workload.inputs[index].shape, call, seed + call * given.inputs.size() + index));
  }
  given.expected.clear();
  return given;
}

class ReferenceWriter {
 public:
  ReferenceWriter(const ModelProblem& problem, std::size_t workload, bool holds_out, fs::path folder,
                  BundleSettings& settings)
      : problem_(problem),
        index_(workload),
        users_(problem.samples(workload, holds_out)),
        folder_(std::move(folder)),
        settings_(settings) {}

  void write(Candidate winner) {
    const bool keeps = problem_.settings.keeps_samples;
    Given given =
        keeps ? users_
              : without_samples(model_, *problem_.inputs.given[index_], workload_, problem_.settings.seed);
    const std::string sample = deployment_.task ? deployment_.task->sample : "";
    if (sample == "photo" && (!keeps || users_.photos)) given = of_photos(std::move(given));
    if (sample == "text" && (!keeps || users_.texts)) given = of_texts(std::move(given));
    const Feed feed = problem_.feed(index_, given);

    // The stored calls are those of the model alone, which is what run.py checks.
    Candidate alone = winner;
    alone.load.pipeline.reset();
    alone.load.options.erase(text_option);
    if (winner.is_loaded_open) alone.load.inputs = winner.conversion.needs.inputs;
    try {
      write_calls(alone, feed);
    } catch (const Fault& fault) {
      // The first call's values are the mildest, and one call is enough.
      if (settings_.calls == 0 && keeps) throw;
      if (settings_.calls == 0)
        throw Error(
            "no bundle was written, because the model fails on generated inputs: {}; --keep-samples lets the "
            "bundle hold a few of your samples instead",
            fault.reason);
    }
    if (winner.starts_from_text()) write_unpadded(std::move(winner), feed);
  }

 private:
  std::size_t batch() const { return static_cast<std::size_t>(std::max<std::int64_t>(1, workload_.batch)); }

  /// Made-up photos have the sizes of the user's, so that they take about as long.
  Given of_photos(Given given) {
    const TaskFile& task = *deployment_.task;
    const Preprocessing preprocessing = parse_preprocessing(task.preprocessing);
    std::vector<PhotoFile> photos;
    for (std::size_t number = 0; number < reference_calls; ++number) {
      PhotoFile& photo = photos.emplace_back();
      const std::size_t own = users_.photos ? number % sample_count(users_) : 0;
      photo.size = users_.photos                      ? users_.photos->sizes.at(users_.position_of(own))
                   : preprocessing.fit == Fit::native ? preprocessing.size
                                                      : usual_photo;
      const fs::path real =
          problem_.settings.keeps_samples ? users_.photos->files.rows(own, 1).strings().front() : "";
      const std::string name =
          fmt::format("reference/photo_{}{}", number, real.empty() ? ".jpg" : real.extension().string());
      photo.path = folder_ / name;
      real.empty() ? write_text(photo.path, made_up_photo(photo.size, problem_.settings.seed + number))
                   : copy_in(real, photo.path);
      settings_.samples.push_back({name});
    }
    std::vector<std::size_t> positions(photos.size());
    std::iota(positions.begin(), positions.end(), 0);
    PhotoInputs inputs{task.input_for("pixels")};
    if (task.input_for("size") < task.inputs.size()) inputs.size = task.input_for("size");
    return with_photos(of_constants(std::move(given)), photos, positions, inputs, task.preprocessing, 1);
  }

  Given of_texts(Given given) {
    const TaskFile& task = *deployment_.task;
    TextSamples& texts = settings_.samples;
    for (std::size_t sample = 0; sample < reference_calls * batch(); ++sample)
      texts.push_back(users_.texts ? users_.texts->at(users_.position_of(sample % sample_count(users_)))
                                   : std::vector{std::string(4 + 4 * (sample % 5), ' ')});
    if (!problem_.settings.keeps_samples) texts = made_up_texts(texts);
    std::vector<TensorSpec> wanted;
    for (std::size_t input = 0; input < task.inputs.size(); ++input) {
      if (task.inputs[input].takes != "constant") wanted.push_back(model_.inputs[input]);
    }
    const WorkloadInput& ids = workload_.inputs[task.input_for("ids")];
    given = of_constants(std::move(given));
    for (const Array& array : open_arrays(tokenise(problem_.opener(), deployment_.tokenizer, wanted, texts,
                                                   ids.shape[1 - ids.batch_axis], "the bundle's texts")
                                              .file)) {
      const auto input = static_cast<std::size_t>(
          std::ranges::find(model_.inputs, array.name, &TensorSpec::name) - model_.inputs.begin());
      given.inputs.at(input).samples = Array::of(with_axis_moved(
          cast(array.whole(), given.inputs[input].dtype).value(), workload_.inputs[input].batch_axis, 0));
    }
    return given;
  }

  /// Leaves only the inputs that a sample does not fill.
  Given of_constants(Given given) const {
    for (std::size_t input = 0; input < given.inputs.size(); ++input) {
      if (deployment_.task->inputs[input].takes != "constant")
        given.inputs[input] = {.dtype = given.inputs[input].dtype};
    }
    return {.inputs = std::move(given.inputs)};
  }

  void write_side(std::size_t call, std::string_view side, const Tensors& tensors) {
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      const fs::path file = folder_ / reference_file(call, side, i);
      fs::create_directories(file.parent_path());
      replace_file(file, [&](std::ostream& out) { write_npy(out, tensors[i]); });
      bytes_ += tensors[i].data.size();
    }
  }

  /// These are the winner's own answers. The race has held it to the source's.
  void write_calls(const Candidate& winner, const Feed& feed) {
    Worker worker(problem_.engine, winner, problem_.settings.timeout_s);
    worker.ask("load", winner.load);
    StateCarrier carrier(feed);
    for (; settings_.calls < std::min(reference_calls, feed.size()) && bytes_ < enough_reference_bytes;
         ++settings_.calls) {
      const Tensors inputs = carrier.call(settings_.calls), outputs = worker.answer(inputs, false).tensors;
      carrier.take(inputs, outputs);
      write_side(settings_.calls, "input", inputs);
      write_side(settings_.calls, "output", outputs);
      for (std::size_t i = 0; settings_.calls == 0 && i < outputs.size(); ++i) {
        const TensorSpec spec = i < model_.outputs.size() ? model_.outputs[i] : TensorSpec{};
        settings_.outputs.push_back(
            {spec.name, std::string(name_of(outputs[i].dtype)), outputs[i].shape, spec.origin.is_sigmoid});
      }
    }
  }

  /// A dynamic quantiser's ranges take in the padding, so these can differ from the outputs of the padded
  /// calls.
  void write_unpadded(Candidate winner, const Feed& feed) {
    Deployment own = deployment_;
    write_text(own.texts = problem_.engine.scratch.fresh(".json"), dump(Json(settings_.samples)));
    start_from_samples(own, workload_, winner);
    Worker worker(problem_.engine, winner, problem_.settings.timeout_s);
    worker.ask("load", winner.load);
    for (std::size_t call = 0; call < settings_.calls; ++call)
      write_side(call, "unpadded", worker.answer(feed.call(call), false).tensors);
    settings_.starts_from_text = true;
  }

  const ModelProblem& problem_;
  std::size_t index_;
  const ModelDescription& model_ = problem_.sources.front().description;
  const Workload& workload_ = problem_.inputs.workloads[index_];
  const Deployment& deployment_ = problem_.deployments[index_];
  const Given& users_;
  fs::path folder_;
  BundleSettings& settings_;
  std::size_t bytes_ = 0;
};

}  // namespace

void write_references(const ModelProblem& problem, Candidate winner, bool holds_out, const fs::path& folder,
                      BundleSettings& settings) {
  const std::size_t workload = winner.row.workload;
  ReferenceWriter(problem, workload, holds_out, folder, settings).write(std::move(winner));
}

}  // namespace bakeoff
