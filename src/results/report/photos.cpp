// These sentences report on the whole way from a photo to an answer.
#include <fmt/format.h>
#include "results/report/sentences.hpp"

#include <algorithm>

#include "base/core/units.hpp"
#include "results/decide/figures.hpp"
#include "results/decide/names.hpp"

namespace bakeoff {
namespace {

std::string end_to_end_sentence(const Record& record, const Row& best) {
  const std::string largest = std::ranges::max(
      best.stage_names, {}, [&](const std::string& name) { return best.stages.at(name).seconds; });
  const Names names(record);
  std::string sentence = fmt::format("From file to answer {} takes {} on average, {:.0f}% of it in {}",
                                     names.in_full(best), format_seconds(best.stages.at("total").seconds),
                                     100 * best.stages.at(largest).share, largest);
  const Row* nearest = nullptr;
  for (const Row& rival : record.results) {
    if (&rival == &best || rival.workload != best.workload || !rival.rank || !rival.end_to_end) continue;
    if (nearest == nullptr || rival.end_to_end->value < nearest->end_to_end->value) nearest = &rival;
  }
  if (nearest == nullptr || record.workloads[best.workload].ranks_total) return sentence + ".";
  const Ratio& lead = *nearest->end_to_end;
  const double margin = 1 + record.method.judging.margin;
  return sentence + fmt::format(", and is {}{}.", as_fast_as(lead, names.candidate(*nearest)),
                                lead.high * margin < 1 ? ", which is the faster one end to end"
                                : lead.low <= margin   ? ", so end to end no gain is shown"
                                                       : "");
}

}  // namespace

std::vector<std::string> end_to_end_sentences(const Record& record) {
  std::vector<std::string> sentences;
  for (const Row& row : record.results) {
    if (row.rank == Rank::best && !row.stages.empty() && !row.generation)
      sentences.push_back(end_to_end_sentence(record, row));
  }
  return sentences;
}

}  // namespace bakeoff
