#include <fmt/core.h>

#include <algorithm>

#include "base/core/units.hpp"
#include "results/decide/names.hpp"
#include "results/report/explanation.hpp"

namespace bakeoff {
namespace {

std::string flops(double count) {
  if (count < 1e6) return fmt::format("{:.3g} kFLOP", count / 1e3);
  return count < 1e9 ? fmt::format("{:.3g} MFLOP", count / 1e6)
                     : fmt::format("{:.{}f} GFLOP", count / 1e9, count < 1e11 ? 1 : 0);
}

std::string rate(double bytes_per_s) {
  return fmt::format("{:.{}f} GB/s", bytes_per_s / 1e9, bytes_per_s < 1e10 ? 1 : 0);
}

std::string outlook(double share) {
  if (share > 1.05)
    return "which it can pass by doing less arithmetic than was counted, as Winograd convolutions do";
  if (share >= 0.6) return "so no runtime can do much better with the same arithmetic";
  return fmt::format(
      "so none can be more than {:.{}f}× as fast with the same arithmetic, and small or memory-bound layers "
      "keep every runtime short of that",
      1 / share, share > 0.1 ? 1 : 0);
}

}  // namespace

Section roofline_finding(const Record& record) {
  if (!record.roofline) return {};
  const Roofline& work = *record.roofline;
  const Names names(record);
  Section finding{"How near the limit"};
  finding.say(
      fmt::format("A call is {} of convolutions and matrix products, and cannot avoid {} of "
                  "weights, inputs and outputs.",
                  flops(work.flops), format_bytes(work.bytes)));
  for (const Peak& peak : work.peaks) {
    const double computing_s = work.flops / peak.flops_per_s,
                 reading_s = static_cast<double>(work.bytes) / peak.model_bytes_per_s;
    const double floor_s = std::max(computing_s, reading_s);
    std::string sentence = fmt::format(
        "With {} this machine reaches {}/s in fp32, and reads {} from memory and {} at the model's size. So "
        "{} sets a floor of {}.",
        count_of(static_cast<std::uint64_t>(peak.threads), "thread"), flops(peak.flops_per_s),
        rate(peak.memory_bytes_per_s), rate(peak.model_bytes_per_s),
        computing_s >= reading_s ? "arithmetic" : "reading", format_seconds(floor_s));
    const Row* fastest = nullptr;
    for (const Row& row : record.results) {
      const bool counts = row.rank && row.threads == peak.threads && row.precision == "fp32" &&
                          row.device == "cpu" && row.source == record.results.front().source;
      if (counts && (fastest == nullptr || row.latency->median_s < fastest->latency->median_s))
        fastest = &row;
    }
    if (fastest != nullptr && floor_s > 0) {
      const double share = floor_s / fastest->latency->median_s;
      sentence += fmt::format(" At {}, {} runs at {:.{}f}% of the limit, {}.",
                              format_seconds(fastest->latency->median_s), names.candidate(*fastest),
                              100 * share, share < 0.01 ? 2 : 0, outlook(share));
    }
    finding.say(sentence);
  }
  return finding;
}

}  // namespace bakeoff
