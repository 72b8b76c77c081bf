#include "report/photos.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "core/units.hpp"
#include "report/names.hpp"

namespace bakeoff {

std::string guess_warning(const std::vector<PixelChoice>& choices) {
  const auto is_guess = [&](const char* name) {
    const auto choice = std::ranges::find(choices, name, &PixelChoice::name);
    return choice != choices.end() && choice->origin == assumed;
  };
  const auto dtype = std::ranges::find(choices, "dtype", &PixelChoice::name);
  if (dtype == choices.end() || dtype->value.find("float") == std::string::npos || !is_guess("scale") ||
      !is_guess("mean"))
    return "";
  return "The model does not say how it wants its pixels normalised, so that is a guess. If it is wrong, so "
         "are the "
         "answers; give --preset, or --scale, --mean and --std.";
}

std::string end_to_end_sentence(const Record& record, const Row& best,
                                const std::vector<const Row*>& rivals) {
  if (best.stages.empty()) return "";
  const char* largest =
      std::ranges::max(stage_names, {}, [&](const char* name) { return best.stages.at(name).seconds; });
  const Names names(record);
  std::string sentence = fmt::format(" From file to answer {} takes {} on average, {:.0f}% of it in {}",
                                     rivals.empty() ? "it" : names.candidate(best),
                                     format_seconds(best.stages.at("total").seconds),
                                     100 * best.stages.at(largest).share, largest);
  const Row* nearest = nullptr;
  for (const Row* rival : rivals) {
    if (rival->end_to_end && (nearest == nullptr || rival->end_to_end->value < nearest->end_to_end->value))
      nearest = rival;
  }
  if (nearest == nullptr || record.workloads[best.workload].ranks_total) return sentence + ".";
  const Ratio& lead = *nearest->end_to_end;
  const double margin = 1 + record.method.judging.margin;
  return sentence + fmt::format(", and is {:.2f}× as fast as {} ({:.2f}–{:.2f}){}.", lead.value,
                                names.candidate(*nearest), lead.low, lead.high,
                                lead.high * margin < 1 ? ", which is the faster one end to end"
                                : lead.low <= margin   ? ", so end to end no gain is shown"
                                                       : "");
}

}  // namespace bakeoff
