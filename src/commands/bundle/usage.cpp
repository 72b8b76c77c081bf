#include "commands/bundle/usage.hpp"

#include "base/core/text.hpp"

namespace bakeoff {

std::vector<std::string> usage_lines(const std::string& package, const std::optional<TaskFile>& task,
                                     const BundleSettings& settings) {
  if (!task) {
    std::vector<std::string> arrays;
    const std::size_t count = settings.inputs.size() - (settings.held ? settings.held->size() : 0);
    for (std::size_t input = 1; input <= count; ++input)
      arrays.push_back(count > 1 ? fmt::format("x{}", input) : "x");
    const std::string type = settings.held ? "Stream" : "Model";
    return {fmt::format("from {} import {}", package, type), fmt::format("{} = {}()", lower_case(type), type),
            fmt::format("outputs = {}([{}])", lower_case(type), join(arrays))};
  }
  const bool takes_pair =
      task->text && (task->text->needs_pairs || (task->task == "ranker" && task->text->takes_pairs));
  const char* sample = takes_pair                ? R"(("A first text.", "A second text."))"
                       : task->text              ? R"("A text.")"
                       : task->sound             ? R"("speech.wav")"
                       : task->sample == "photo" ? R"("photo.jpg")"
                                                 : "array";
  return {fmt::format("from {} import Predictor", package), "predict = Predictor()",
          fmt::format("answer = predict({})", sample)};
}

std::vector<std::string> cautions_for(const Deployment& deployment, const Workload& workload,
                                      const BundleSettings& settings) {
  std::vector<std::string> cautions;
  if (!deployment.task) cautions.push_back(fmt::format("It has no predict.py, because {}.", deployment.gap));
  if (deployment.task && deployment.task->text) {
    const std::size_t place = deployment.task->input_for("ids"), axis = 1 - workload.inputs[place].batch_axis;
    const BundlePort& ids = settings.inputs[place];
    if (ids.axes[axis].empty() && ids.shape[axis] < deployment.task->text->limit)
      cautions.push_back(
          fmt::format("Its length is fixed, so it refuses texts of more than {} tokens.", ids.shape[axis]));
  } else if (workload.needs_open && !settings.is_open) {
    cautions.emplace_back("It takes only the sizes that it was tuned for, although the source takes others.");
  }
  if (deployment.task && deployment.task->sample == "photo") {
    if (const Preprocessing own = parse_preprocessing(deployment.task->preprocessing); own.fit == Fit::native)
      cautions.push_back(fmt::format("It takes only photos of {} pixels; with --size it would resize any.",
                                     format_size(own.size)));
  }
  return cautions;
}

std::string readme_for(const Context& context, const std::vector<std::string>& usage,
                       const std::vector<std::string>& cautions) {
  return fmt::format(fmt::runtime(read_text(context.home / "ship/README.md").value()),
                     fmt::arg("usage", join(usage, "\n")),
                     fmt::arg("cautions", cautions.empty() ? "" : '\n' + join(cautions, " ") + '\n'));
}

}  // namespace bakeoff
