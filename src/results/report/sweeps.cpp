// These sentences say where one function overtakes another, as a size or a parameter grows.
#include "results/report/sentences.hpp"

#include <algorithm>
#include <cmath>

#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "results/decide/conclude.hpp"
#include "results/decide/names.hpp"
#include "results/decide/suspicion.hpp"

namespace bakeoff {

double shown_gap(const Record& record, const Row* row, const Row* other) {
  if (row == nullptr || other == nullptr || row == other || !row->rank || !other->rank) return 0;
  const auto ratio = ratio_between(record, *row, *other);
  const double margin = 1 + record.method.judging.margin;
  return ratio && (ratio->low > margin || ratio->high * margin < 1) ? std::log(ratio->value) : 0;
}

namespace {

std::string two_digits(double size) {
  const double unit = std::pow(10, std::max(0.0, std::floor(std::log10(size)) - 1));
  return format_count(static_cast<std::uint64_t>(std::round(size / unit) * unit));
}

void add_size_crossovers(const Record& record, const Row& first, const Row& second,
                         std::vector<std::string>& sentences) {
  double last_gap = 0, last_size = 0;
  for (std::size_t workload = 0; workload < record.workloads.size(); ++workload) {
    const double gap =
        shown_gap(record, namesake(record, first, workload), namesake(record, second, workload));
    if (gap == 0 || record.workloads[workload].dimensions.empty()) continue;
    const auto& [name, count] = *record.workloads[workload].dimensions.begin();
    const auto size = static_cast<double>(std::max<std::int64_t>(1, count));
    if (gap * last_gap < 0) {
      // Where the ratio is 1, on logarithmic axes.
      const double crossing = last_size * std::pow(size / last_size, last_gap / (last_gap - gap));
      sentences.push_back(fmt::format(
          "{} overtakes {} between {} {} and {}, at about {}.", Names::backend(gap < 0 ? first : second),
          Names::backend(gap < 0 ? second : first), name, format_count(static_cast<std::uint64_t>(last_size)),
          format_count(static_cast<std::uint64_t>(size)), two_digits(crossing)));
    }
    last_gap = gap;
    last_size = size;
  }
}

/// `rows` are one function's, in the order of its parameters.
std::string parameter_sentence(const Record& record, const std::vector<const Row*>& rows,
                               const Row& reference) {
  const auto setting = [](const Row* row) { return with_options("", row->options).substr(1); };
  const Row* best =
      std::ranges::min(rows, {}, [](const Row* row) { return row->ratio.value_or(Ratio{HUGE_VAL}).value; });
  const Row* enough =
      *std::ranges::find_if(rows, [&](const Row* row) { return shown_gap(record, row, best) <= 0; });
  std::string sentence =
      enough == rows.front()
          ? fmt::format("{} is shown no gain beyond {}", best->function, setting(enough))
          : fmt::format("{} gains up to {}, {:.2f}× over {}", best->function, setting(enough),
                        std::exp(std::abs(shown_gap(record, rows.front(), best))), setting(rows.front()));
  if (reference.function == best->function) return sentence + ".";
  const auto ahead =
      std::ranges::find_if(rows, [&](const Row* row) { return shown_gap(record, row, &reference) < 0; });
  return sentence + (ahead == rows.end() ? fmt::format(", and never overtakes {}.", Names::backend(reference))
                                         : fmt::format(", and overtakes {} at {}.", Names::backend(reference),
                                                       setting(*ahead)));
}

}  // namespace

std::vector<std::string> crossover_sentences(const Record& record) {
  std::vector<std::string> sentences;
  if (!record.is_of_functions()) return sentences;
  // Those that win somewhere, and the reference.
  std::vector<const Row*> notable{&record.results.front()};
  for (const Row& row : record.results) {
    if (row.rank == Rank::best && !contains(notable, row.name, &Row::name)) notable.push_back(&row);
  }
  for (std::size_t first = 0; first < notable.size(); ++first) {
    for (std::size_t second = first + 1; second < notable.size(); ++second)
      add_size_crossovers(record, *notable[first], *notable[second], sentences);
  }

  const std::size_t last = record.workloads.size() - 1;
  std::map<std::string, std::vector<const Row*>> sweeps;
  const std::vector<std::size_t> rows = record.rows_of(last);
  for (const std::size_t index : rows) {
    const Row& row = record.results[index];
    if (row.rank && !row.options.empty() && row.host == "python") sweeps[row.function].push_back(&row);
  }
  for (const auto& sweep : sweeps) {
    if (sweep.second.size() < 2) continue;
    sentences.push_back((last > 0 ? "At " + Names(record).workload(last) + ", " : "") +
                        parameter_sentence(record, sweep.second, record.results[rows.front()]));
  }
  return sentences;
}

std::string limits_note(const Record& record) {
  if (record.workloads.empty() || !record.workloads.back().work ||
      record.workloads.back().work->peaks.empty())
    return "";
  const Roofline& work = *record.workloads.back().work;
  return fmt::format(
      "With {} this machine reaches {:.0f} GFLOP/s in {}, and reads {:.0f} GB/s from memory. A share of "
      "bandwidth is of what it reads "
      "from wherever the declared bytes fit.",
      count_of(static_cast<std::uint64_t>(work.peaks.front().threads), "thread"),
      peak_flops_per_s(work) / 1e9, work.is_fp64 ? "fp64 (taken as half of fp32)" : "fp32",
      work.peaks.front().memory_bytes_per_s / 1e9);
}

}  // namespace bakeoff
