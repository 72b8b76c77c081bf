
#include <algorithm>
#include <functional>
#include <utility>

#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "results/decide/conclude.hpp"
#include "results/decide/figures.hpp"
#include "results/decide/names.hpp"
#include "results/report/explanation.hpp"

namespace bakeoff {
namespace {

using Align = Table::Align;

/// A share below this explains nothing.
constexpr double notable_share = 0.05;
constexpr std::size_t listed_operators = 5, listed_kinds = 3;
/// The coarsest profilers count whole microseconds.
constexpr double profiler_step_s = 1e-6;

bool is_profiled(const Row& row) {
  return row.latency && row.explanation && !row.explanation->operators.empty();
}

std::string percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

class Profile {
 public:
  explicit Profile(const Row& row) : row_(row), operators_(row.explanation.value().operators) {}

  template <typename Wanted>
  double seconds_if(Wanted is_wanted) const {
    double sum = 0;
    for (const OperatorTime& each : operators_) sum += is_wanted(each) ? each.seconds : 0;
    return sum;
  }
  double total_s() const {
    return seconds_if([](const OperatorTime&) { return true; });
  }
  double seconds_in(const std::string& role) const {
    return seconds_if([&](const OperatorTime& each) { return each.role == role; });
  }
  double left_in_float_s() const {
    return seconds_if([&](const OperatorTime& each) {
      return row_.precision != "fp32" && each.precision == "fp32" && each.role != "convert" &&
             each.role != "reorder";
    });
  }
  double undelegated_s() const {
    return seconds_if([](const OperatorTime& each) { return each.undelegated; });
  }
  double share(double seconds) const { return seconds > 0 ? seconds / total_s() : 0; }

  /// Profiles are taken at different times, so their shares are applied to the times of the race.
  double as_raced_s(double seconds) const { return share(seconds) * row_.latency->median_s; }

  /// The time of each kind of operator that has no role of its own.
  std::map<std::string, double> other_kinds() const {
    std::map<std::string, double> kinds;
    for (const OperatorTime& each : operators_) {
      if (each.role == "other") kinds[each.op] += each.seconds;
    }
    return kinds;
  }

  std::size_t count() const { return operators_.size(); }
  std::size_t unmeasured() const {
    return static_cast<std::size_t>(std::ranges::count(operators_, 0.0, &OperatorTime::seconds));
  }
  /// Whether those that read as 0 could take so much that the shares of the rest mean nothing.
  bool is_too_coarse() const {
    return profiler_step_s * static_cast<double>(unmeasured()) > total_s() &&
           total_s() < row_.latency->median_s / 2;
  }

  std::vector<OperatorTime> slowest() const {
    auto sorted = operators_;
    std::erase_if(sorted, [&](const OperatorTime& each) { return each.seconds == 0; });
    std::ranges::stable_sort(sorted, std::greater{}, &OperatorTime::seconds);
    sorted.resize(std::min(sorted.size(), listed_operators));
    return sorted;
  }

 private:
  const Row& row_;
  const std::vector<OperatorTime>& operators_;
};

/// Roles, and what their operators are called.
std::vector<std::pair<std::string, std::string>> roles() {
  return {{"convolution", "convolutions"},           {"product", "matrix products"},
          {"delegate", "delegated parts"},           {"other", "other operators"},
          {"convert", "quantise, dequantise, cast"}, {"reorder", "reorder, transpose"}};
}

/// The names of the largest amounts that are at least `least`.
std::vector<std::string> largest(const std::map<std::string, double>& amounts, double least) {
  std::vector<std::string> names;
  for (const auto& [name, amount] : amounts) {
    if (amount >= least) names.push_back(name);
  }
  std::ranges::stable_sort(names, std::greater{}, [&](const std::string& name) { return amounts.at(name); });
  names.resize(std::min(names.size(), listed_kinds));
  return names;
}

std::vector<std::string> largest_kinds(std::span<const Row* const> rows) {
  std::vector<std::string> kinds;
  for (const Row* row : rows) {
    const Profile profile(*row);
    if (profile.total_s() == 0) continue;
    for (const auto& kind : largest(profile.other_kinds(), notable_share * profile.total_s()))
      add_once(kinds, kind);
  }
  return kinds;
}

Table shares_table(const Names& names, std::span<const Row* const> rows) {
  std::vector<std::pair<std::string, std::function<double(const Profile&)>>> lines;
  for (const auto& role : roles()) {
    lines.emplace_back(role.second,
                       [name = role.first](const Profile& profile) { return profile.seconds_in(name); });
    for (const auto& kind : role.first == "other" ? largest_kinds(rows) : std::vector<std::string>{})
      lines.emplace_back("  " + one_line(kind, 28),
                         [kind](const Profile& profile) { return profile.other_kinds()[kind]; });
  }
  lines.emplace_back("all operators", &Profile::total_s);
  lines.emplace_back("  left in float", &Profile::left_in_float_s);
  lines.emplace_back("  not delegated", &Profile::undelegated_s);
  std::erase_if(lines, [&](const auto& line) {
    return std::ranges::all_of(rows, [&](const Row* row) { return line.second(Profile(*row)) == 0; });
  });

  Table table;
  auto labels = mapped(lines, [&](const auto& line) { return Cell{line.first}; });
  const bool has_unmeasured =
      std::ranges::any_of(rows, [](const Row* row) { return Profile(*row).unmeasured() > 0; });
  if (has_unmeasured) labels.push_back({"too short to measure", Tone::faint});
  labels.push_back({"the call, as raced", Tone::faint});
  table.add_column("", Align::left, labels);
  for (const Row* row : rows) {
    const Profile profile(*row);
    std::vector<Cell> cells;
    for (const auto& line : lines) {
      const double seconds = line.second(profile);
      cells.push_back({seconds > 0
                           ? fmt::format("{} {:>4}", format_seconds(seconds),
                                         profile.is_too_coarse() ? "" : percent(profile.share(seconds)))
                           : ""});
    }
    if (has_unmeasured)
      cells.push_back(
          {profile.unmeasured() > 0 ? fmt::format("{} of {}", profile.unmeasured(), profile.count()) : "",
           Tone::faint});
    cells.push_back({format_seconds(row->latency->median_s) + "     ", Tone::faint});
    table.add_column(names.candidate(*row), Align::right, cells);
  }
  return table;
}

Table slowest_table(const Names& names, const std::vector<const Row*>& rows) {
  Table::Rows lines;
  std::vector<std::size_t> gaps;
  for (const Row* row : rows) {
    const Profile profile(*row);
    if (!lines.empty() && !profile.slowest().empty()) gaps.push_back(lines.size());
    std::string candidate = names.candidate(*row);
    for (const OperatorTime& each : profile.slowest())
      lines.push_back({{std::exchange(candidate, "")},
                       {one_line(each.name, 50)},
                       {one_line(each.op, 28)},
                       {each.precision},
                       {format_seconds(each.seconds)},
                       {profile.is_too_coarse() ? "" : percent(profile.share(each.seconds))}});
  }
  Table table({"", "slowest operators", "kind", "in", "time", "share"}, "<<<<>>", lines);
  for (const std::size_t gap : gaps) table.add_gap(gap);
  return table;
}

/// What the CPU lacks for this precision to be fast; empty if nothing, or if its features are unknown.
std::string lacking_instructions(const Machine& machine, const std::string& precision) {
  const auto has = [&](std::initializer_list<const char*> sets) {
    return std::ranges::any_of(sets,
                               [&](const char* set) { return contains(machine.instruction_sets, set); });
  };
  if (machine.instruction_sets.empty()) return "";
  if (precision == "int8" && !has({"avx_vnni", "avx512_vnni", "amx_int8", "asimddp", "i8mm"}))
    return has({"sse4_2"}) ? "VNNI" : "dot-product instructions";
  if (precision == "fp16" && !has({"avx512_fp16", "asimdhp"})) return "fp16 arithmetic";
  if (precision == "bf16" && !has({"avx512_bf16", "amx_bf16", "bf16"})) return "bf16 arithmetic";
  return "";
}

/// Where a row loses time, largest first.
std::vector<std::string> losses(const Row& row) {
  const Profile profile(row);
  const std::string lower = row.precision == "fp32"
                                ? "types"
                                : row.precision + (row.precision == "int8" ? " and float" : " and fp32");
  std::vector<std::pair<double, std::string>> found{
      {profile.seconds_in("convert"), "converts between " + lower},
      {profile.seconds_in("reorder"), "only changes layouts"},
      {profile.left_in_float_s(), row.precision == "int8" ? "goes to operators left in float"
                                                          : "goes to operators that compute in fp32"},
      {profile.undelegated_s(), "goes to operators that are not delegated"}};
  std::ranges::sort(found, std::greater{});
  std::vector<std::string> parts;
  for (const auto& [seconds, what] : found) {
    if (profile.share(seconds) >= notable_share)
      parts.push_back(
          fmt::format("{}{} {}", percent(profile.share(seconds)), parts.empty() ? " of its time" : "", what));
  }
  // The machine's speed can differ by half between the race and the profile.
  const double most_s = profile.total_s() + profiler_step_s * static_cast<double>(profile.unmeasured());
  if (const double outside = 1 - most_s / row.latency->median_s; outside > 0.6)
    parts.push_back(fmt::format("about {} of the call passes outside its operators", percent(outside)));
  return parts;
}

/// The arithmetic that takes most of the row's time, against the same in its twin. Empty if there is none.
std::string main_work(const Row& row, const Row* twin) {
  const Profile own(row);
  auto working = roles();
  working.resize(3);
  const auto [role, noun] =
      std::ranges::max(working, {}, [&](const auto& each) { return own.seconds_in(each.first); });
  if (own.share(own.seconds_in(role)) < notable_share) return "";
  const auto part_s = [name = role](const Row& each) {
    const Profile profile(each);
    return profile.as_raced_s(profile.seconds_in(name));
  };
  if (twin == nullptr || part_s(*twin) <= 0)
    return fmt::format("{} take {} of its operators' time", noun, percent(own.share(own.seconds_in(role))));
  return fmt::format("its {} take about {} against {}", noun, format_seconds(part_s(row)),
                     format_seconds(part_s(*twin)));
}

/// Names any other operators that grew most from the twin's, against those whose place they took.
std::string growth(const Row& row, const Row& twin) {
  const Profile own(row), before(twin);
  auto kinds = own.other_kinds(), old_kinds = before.other_kinds();
  std::map<std::string, double> grown_s, shrunk_s;
  for (const auto& [kind, seconds] : kinds) grown_s[kind] += own.as_raced_s(seconds);
  for (const auto& [kind, seconds] : old_kinds) grown_s[kind] -= before.as_raced_s(seconds);
  for (const auto& [kind, seconds] : grown_s) shrunk_s[kind] = -seconds;
  const double least_s = notable_share * row.latency->median_s;
  const auto grown = largest(grown_s, least_s);
  auto both = grown;
  for (const auto& kind : largest(shrunk_s, least_s)) both.push_back(kind);
  double now_s = 0, then_s = 0;
  for (const auto& kind : grown) now_s += own.as_raced_s(kinds[kind]);
  std::erase_if(both, [&](const std::string& kind) { return old_kinds[kind] == 0; });
  for (const auto& kind : both) then_s += before.as_raced_s(old_kinds[kind]);
  if (now_s - then_s < least_s) return "";
  return fmt::format(
      "{} grew most, to about {} {}", list_in_words(grown), format_seconds(now_s),
      both.empty() ? "from nothing"
                   : fmt::format("against {} for {} in fp32", format_seconds(then_s), list_in_words(both)));
}

/// Where a profiled row's time goes, as clauses. `twin` may be null.
std::vector<std::string> causes_of(const Row& row, const Row* twin) {
  if (const Profile profile(row); profile.is_too_coarse())
    return {fmt::format("{} of its {} operators are too short for the profiler to measure",
                        profile.unmeasured(), profile.count())};
  if (twin != nullptr && (!is_profiled(*twin) || Profile(*twin).is_too_coarse())) twin = nullptr;
  std::vector<std::string> causes = losses(row);
  if (twin != nullptr) causes.insert(causes.begin(), growth(row, *twin));
  causes.push_back(main_work(row, twin));
  std::erase(causes, "");
  return causes;
}

std::string pace(const Record& record, const Row& row, const Row& other, const std::string& other_name) {
  const auto ratio = ratio_between(record, row, other);
  const double margin = 1 + record.method.judging.margin;
  if (!ratio) return "never met " + other_name;
  if (ratio->low > margin) return fmt::format("is {} slower than {}", format_ratio(*ratio), other_name);
  if (ratio->high < 1 / margin)
    return fmt::format("is {} as fast as {}", format_ratio(ratio->inverse()), other_name);
  return fmt::format("cannot be told from {} ({:.2f}–{:.2f} times its time)", other_name, ratio->low,
                     ratio->high);
}

}  // namespace

Section profiles_finding(const Record& record) {
  std::vector<const Row*> rows;
  for (const Row& row : record.results) {
    if (is_profiled(row)) rows.push_back(&row);
  }
  const Names names(record);
  Section finding{"Where the time goes", "under each runtime's own profiler, which adds to short operators"};
  if (!rows.empty()) finding.show(shares_table(names, rows));
  finding.show(slowest_table(names, rows));
  return finding;
}

std::vector<std::string> speed_sentences(const Record& record) {
  const Names names(record);
  const auto best =
      std::ranges::find_if(record.results, [](const Row& row) { return row.rank == Rank::best; });
  std::vector<std::string> sentences;
  for (const Row& row : record.results) {
    if (!row.latency || !row.explanation) continue;
    const Row* twin = fp32_twin(record, row);
    if (twin != nullptr && !twin->latency) twin = nullptr;
    auto causes = is_profiled(row) ? causes_of(row, twin) : std::vector<std::string>{};
    if (const auto lacking = lacking_instructions(record.machine, row.precision);
        !lacking.empty() && row.device == "cpu")
      causes.push_back("this CPU has no " + lacking);
    const std::string claim = twin != nullptr ? pace(record, row, *twin, "fp32")
                              : best == record.results.end() || &row == &*best
                                  ? "takes " + format_seconds(row.latency->median_s)
                                  : pace(record, row, *best, names.candidate(*best));
    if (causes.size() > 1) causes.back() = "and " + causes.back();
    sentences.push_back(
        fmt::format("{} {}{}{}.", names.candidate(row), claim, causes.empty() ? "" : ": ", join(causes)));
  }
  return sentences;
}

}  // namespace bakeoff
