#include "tasks/task/comparison.hpp"

#include <algorithm>
#include <cmath>

#include <utility>
#include "base/core/text.hpp"
#include "base/core/units.hpp"

namespace bakeoff {

void Finding::fail(const std::string& why) {
  if (std::exchange(verdict, Verdict::fail) != Verdict::fail) reason = why;
}

void Finding::doubt(const std::string& why) {
  if (verdict != Verdict::pass) return;
  verdict = Verdict::inconclusive;
  reason = why;
}

void Finding::add(const Finding& other) {
  if (other.verdict == Verdict::fail) fail(other.reason);
  if (other.verdict == Verdict::inconclusive) doubt(other.reason);
  for (const std::string& limit : other.limits) add_once(limits, limit);
  wants_more = wants_more || other.wants_more;
}

void PartTally::add(const std::string& part, bool is_kept) {
  Count& count = counts_[part];
  count = {count.all + 1, count.lost + (is_kept ? 0 : 1)};
}

std::string PartTally::lost_part(double share) const {
  Count whole;
  double tests = 0;
  for (const auto& [part, count] : counts_) {
    whole = {whole.all + count.all, whole.lost + count.lost};
    tests += count.all > 3 ? 1 : 0;
  }
  for (const auto& [part, count] : counts_) {
    const double elsewhere = static_cast<double>(whole.lost - count.lost) /
                             static_cast<double>(std::max<std::uint64_t>(1, whole.all - count.all));
    const double rate = std::clamp(2 * elsewhere, share, 0.99);
    if (count.all > 3 && chance_of_at_least(count.lost, count.all, rate) * tests < 0.01)
      return fmt::format("loses {} of the {} {}", format_count(count.lost), format_count(count.all), part);
  }
  return "";
}

void AnswerComparison::hold_below(const std::string& name, const Interval& figure, double limit) {
  hold(name, figure, limit, 1);
}
void AnswerComparison::hold_above(const std::string& name, const Interval& figure, double limit) {
  hold(name, figure, limit, -1);
}

void AnswerComparison::hold(const std::string& name, const Interval& figure, double limit, double side) {
  figures.figures.push_back(Figure::of(name, figure));
  add_once(finding.limits,
           fmt::format("{} {} {:.4g}", metric_label(name), side > 0 ? "at most" : "at least", limit));
  const auto samples = static_cast<std::size_t>(figures.samples);
  const auto is_past = [&](double value) { return !(side * (value - limit) <= 1e-12); };
  const bool is_settled = is_past(figure.low) == is_past(figure.high);
  const bool decides = limits.enough_samples || samples >= need.most;
  const std::size_t least = limits.enough_samples.value_or(need.least);
  const std::string words = fmt::format("has {} {}", metric_label(name), format_interval(name, figure));
  if (is_past(figure.value) && (decides || is_settled) && samples >= std::min(least, min_telling_samples)) {
    fail(fmt::format("{}, {} the limit of {:.4g}", words, side > 0 ? "over" : "under", limit));
  } else if (require_samples() && !decides && !is_settled) {
    const double needed = std::min(samples_to_settle(figure, limit, samples), static_cast<double>(need.most));
    finding.doubt(fmt::format(
        "output \"{}\" {}, too near the limit of {:.4g} for {} to tell; about {} in --data would settle it",
        numbers.name, words, limit, count_of(samples, "sample"),
        format_count(limits.data_for(static_cast<std::size_t>(needed)))));
    finding.wants_more = true;
  }
}

bool AnswerComparison::require_samples() {
  const std::size_t least = limits.enough_samples.value_or(need.least);
  if (figures.samples >= least) return true;
  finding.doubt(fmt::format("{} cannot vouch for {}; give --data at least {}",
                            count_of(figures.samples, "sample"), limits.change,
                            format_count(limits.data_for(least))));
  finding.wants_more = true;
  return false;
}

void AnswerComparison::fail(const std::string& words) {
  if (!words.empty()) finding.fail(fmt::format("output \"{}\" {}", numbers.name, words));
}

void AnswerComparison::lose(const std::string& words) {
  if (words.empty()) return;
  figures.collapsed = words;
  finding.lost_part = fmt::format("output \"{}\" {}", numbers.name, words);
  fail(words);
}

void AnswerComparison::check_parts(const PartTally& tally, const std::string& parts) {
  add_once(finding.limits, fmt::format("no {} lost", parts));
  lose(tally.lost_part(std::clamp(10 * limits.accuracy_drop.value_or(0), 0.25, 0.5)));
}

double samples_to_settle(const Interval& figure, double limit, std::size_t samples) {
  const double reach = limit > figure.value ? figure.high - figure.value : figure.value - figure.low;
  const double factor = std::pow(reach / (limit - figure.value), 2);
  return std::ceil(static_cast<double>(samples) * (factor < 1000 ? std::max(factor, 1.0) * 1.1 : 1000));
}

std::string region_at(double across, double down) {
  constexpr std::array regions{"top left", "top",         "top right", "left",        "centre",
                               "right",    "bottom left", "bottom",    "bottom right"};
  const auto third = [](double share) -> std::size_t {
    return share < 1.0 / 3 ? 0 : share < 2.0 / 3 ? 1 : 2;
  };
  return fmt::format("at the {}", regions.at(3 * third(down) + third(across)));
}

std::string class_name(const std::vector<std::string>& names, std::size_t number) {
  return number < names.size() && !names[number].empty() ? names[number] : std::to_string(number);
}

std::string class_in_words(const std::vector<std::string>& names, std::size_t number) {
  const std::string name = class_name(names, number);
  return name == std::to_string(number) ? "class " + name : fmt::format("class \"{}\"", one_line(name, 40));
}

}  // namespace bakeoff
