#include "commands/functions/probe.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include "base/stats/referee.hpp"

namespace bakeoff {
namespace {

/// An output that stays within the first distance has not moved, and one past the second has.
constexpr double still_distance = 1e-4, moved_distance = 1e-2;
constexpr double rounding_distance = 32 * 0x1p-23;
constexpr double too_fast_for_files_s = 2e-6;
constexpr std::size_t least_timings = 3;

/// How far one function's outputs moved from its first answer.
struct Movement {
  Tensors first;
  std::map<std::size_t, std::vector<double>> distances;  ///< By variation, for each output.

  double furthest(std::size_t output, std::size_t end = SIZE_MAX) const {
    double most = 0;
    for (const auto& [number, own] : distances) most = std::max(most, number < end ? own[output] : 0);
    return most;
  }
  /// The last of several outputs may be the text that tells how they are nested, which seldom moves.
  std::size_t outputs() const {
    return first.size() - (first.size() > 1 && first.back().dtype == DType::string ? 1 : 0);
  }
  bool has_output_within(double distance) const {
    for (std::size_t output = 0; output < outputs(); ++output) {
      if (furthest(output) <= distance) return true;
    }
    return false;
  }
  bool has_moved() const {
    return std::ranges::any_of(distances, [](const auto& entry) {
      return std::ranges::any_of(entry.second, [](double distance) { return distance > still_distance; });
    });
  }
};

class FunctionProbe {
 public:
  FunctionProbe(const Problem& problem, const Candidate& candidate, const std::vector<Variation>& variations,
                bool is_reference)
      : candidate_(candidate),
        variations_(variations),
        is_reference_(is_reference),
        cap_s_(std::min(effort_named(problem.settings.effort).value().check_cap_s,
                        problem.rules.deadline.remaining_s() / 50)),
        worker_(problem.engine, candidate, problem.settings.timeout_s) {}

  /// Throws Fault if the function does not load.
  void run() {
    LoadRequest load = candidate_.load;
    load.inputs = {{"variation", DType::int64, {2}}};
    worker_.ask("load", load);
    const Stopwatch watch;
    for (std::size_t number = 0; number < variations_.size() && is_alive(); ++number) {
      if (is_wanted(number, watch.seconds())) ask(number, false);
    }
    if (candidate_.tears_down && known_ && movement.has_output_within(still_distance)) ask_with_set_up();
    if (candidate_.tears_down && is_alive()) attempt([&] { worker_.ask("tear-down", UnloadRequest{}); });
  }

  /// Of the variation whose ratio is the median.
  std::optional<VariedInputs> timing() {
    if (timings_.empty()) return std::nullopt;
    std::ranges::sort(timings_, {}, &VariedInputs::ratio);
    VariedInputs found = timings_[(timings_.size() - 1) / 2];
    // A set-up may have kept the answer to the very input that it saw, and code may hold that to a number.
    if (original_s_ && (candidate_.tears_down || variations_.front().kind != "original")) {
      const VariedInputs known{std::ranges::min(timings_, {}, &VariedInputs::first_s).first_s, *original_s_};
      if (known.is_cached() && !found.is_cached()) found = known;
    }
    if (with_set_up_) found = *with_set_up_;
    found.follows = movement.has_moved() || variations_.front().kind == "copy";
    return found;
  }

  std::vector<Sensitivity> sensitivities() {
    std::vector<Sensitivity> all;
    for (std::size_t output = 0; variations_.front().kind == "original" && output < movement.first.size();
         ++output)
      all.push_back(
          sensitivity_of(movement.first[output], kept_["resampled"][output], kept_["jittered"][output]));
    return all;
  }

  Movement movement;

 private:
  bool is_alive() const { return worker_.unanswered() == 0; }

  bool is_timed(std::size_t number) const {
    const std::string& kind = variations_[number].kind;
    const bool has_data = variations_.front().kind == "original";
    return kind == "resampled" || kind == "rescaled" || kind == "word" || (!has_data && kind != "original");
  }

  bool is_wanted(std::size_t number, double spent_s) const {
    const std::string& kind = variations_[number].kind;
    if (kind == "original" || kind == "outlier") return true;
    if (kind == "jittered") return is_reference_;
    if (kind == "word") return original_s_.value_or(HUGE_VAL) < too_fast_for_files_s;
    if (is_timed(number) && (timings_.size() < least_timings || spent_s < cap_s_)) return true;
    return movement.has_output_within(moved_distance);
  }

  /// A function may well refuse a varied input, or never finish with it.
  template <typename Action>
  static bool attempt(Action action) {
    try {
      action();
      return true;
    } catch (const Fault&) {
      return false;
    }
  }

  static Tensor input_for(std::size_t number, bool sets_up) {
    return Tensor::of(DType::int64, {2}, std::array{static_cast<double>(number), sets_up ? 1.0 : 0.0});
  }

  /// Returns the time of a repeated call.
  std::optional<double> ask(std::size_t number, bool sets_up) {
    const Tensor input = input_for(number, sets_up);
    const bool is_first = !known_;
    Message<Reply> reply;
    const bool has_answered = attempt([&] {
      if (is_first) {
        // This call holds any compilation, so it is not a fair first one.
        const Stopwatch watch;
        worker_.ask("check", AnswerRequest{}, {input});
        worker_.shorten_timeout(5 + 100 * watch.seconds());
        known_ = number;
      }
      reply = worker_.ask("check", FreshRequest{}, {sets_up ? input : input_for(*known_, false), input});
    });
    if (!has_answered) return std::nullopt;
    known_ = number;
    const std::vector<std::int64_t>& times_ns = reply.body.samples_ns;
    const double repeat_s = static_cast<double>(std::ranges::min(std::span(times_ns).subspan(1))) * 1e-9;
    if (variations_[number].kind == "original") original_s_ = repeat_s;
    if (is_timed(number) && !is_first && !sets_up)
      timings_.push_back({static_cast<double>(times_ns.front()) * 1e-9, repeat_s});
    note_answer(number, std::move(reply.tensors));
    return repeat_s;
  }

  void note_answer(std::size_t number, Tensors answer) {
    if (movement.distances.empty()) movement.first = answer;
    auto& distances = movement.distances[number] = std::vector(movement.first.size(), HUGE_VAL);
    const std::string& kind = variations_[number].kind;
    for (std::size_t output = 0; answer.size() == distances.size() && output < answer.size(); ++output) {
      distances[output] = distance_between(movement.first[output], answer[output]);
      if (is_reference_ && (kind == "resampled" || kind == "jittered"))
        kept_[kind][output].push_back(std::move(answer[output]));
    }
  }

  /// A set-up may convert the inputs for a function that then ignores its arguments. It may also do the work.
  void ask_with_set_up() {
    const Movement before = movement;
    kept_.erase("resampled");
    std::optional<double> least_s;
    for (std::size_t number = 0, count = 0;
         number < variations_.size() && count < least_timings && is_alive(); ++number) {
      if (!is_timed(number)) continue;
      ++count;
      if (const auto seconds = ask(number, true)) least_s = std::min(*seconds, least_s.value_or(HUGE_VAL));
    }
    for (std::size_t output = 0; least_s && original_s_ && output < movement.outputs(); ++output) {
      if (before.furthest(output) <= still_distance && movement.furthest(output) > still_distance)
        with_set_up_ = {.first_s = *least_s, .repeat_s = *original_s_, .includes_set_up = true};
    }
  }

  const Candidate& candidate_;
  const std::vector<Variation>& variations_;
  bool is_reference_;
  double cap_s_;
  Worker worker_;
  std::optional<std::size_t> known_;  ///< The last variation that it answered.
  std::optional<double> original_s_;
  std::vector<VariedInputs> timings_;
  std::optional<VariedInputs> with_set_up_;
  std::map<std::string, std::map<std::size_t, Tensors>>
      kept_;  ///< The reference's answers, by kind and output.
};

/// The largest distance between two functions' first answers.
double gap_between(const Movement& left, const Movement& right) {
  double gap = 0;
  for (std::size_t output = 0; output < left.first.size(); ++output) {
    const auto recast = cast(right.first[output], left.first[output].dtype);
    gap = std::max(gap, distance_between(left.first[output], recast ? *recast : right.first[output]));
  }
  return gap;
}

/// What a witness's movement says of another function.
struct Objection {
  std::string text;  ///< Empty if nothing.
  bool is_proved = false;
};

Objection objection_to(const Movement& own, const Movement& witness, const std::string& witness_name,
                       const std::vector<Variation>& variations) {
  if (own.first.size() != witness.first.size()) return {};
  const auto ordinary = static_cast<std::size_t>(std::ranges::count_if(
      variations, [](const Variation& each) { return each.kind != "extreme" && each.kind != "outlier"; }));
  for (const auto& [number, distances] : witness.distances) {
    for (std::size_t output = 0; own.distances.contains(number) && output < distances.size(); ++output) {
      if (distances[output] <= moved_distance) continue;
      const bool never_moves = own.furthest(output) <= still_distance;
      // Where only an extreme input moves one of them, it may be relying on what the given ones promise.
      if (never_moves || (number < ordinary && own.furthest(output, ordinary) <= still_distance)) {
        return {fmt::format("its result does not follow its input: it stayed the same on other inputs, where "
                            "that of {} changed",
                            witness_name),
                never_moves && number < ordinary};
      }
      if (variations[number].kind == "outlier" && own.distances.at(number)[output] <= still_distance &&
          gap_between(witness, own) > rounding_distance)
        return {"its result is near that of " + witness_name +
                ", but ignores an outlier, so it may read only a part of its input"};
    }
  }
  return {};
}

}  // namespace

std::vector<Sensitivity> probe_functions(const Problem& problem, const std::vector<Candidate*>& candidates,
                                         const std::vector<Variation>& variations) {
  std::vector<Sensitivity> sensitivities;
  std::optional<Movement> reference;
  Candidate* first = nullptr;
  for (Candidate* each : candidates) {
    if (variations.empty() || problem.rules.deadline.remaining_s() <= 0) break;
    Candidate& candidate = *each;
    problem.engine.progress.begin("calling " + candidate.row.name + " on other inputs");
    Movement movement;
    try {
      FunctionProbe probe(problem, candidate, variations, !reference);
      probe.run();
      candidate.row.varied = probe.timing();
      if (!reference) sensitivities = probe.sensitivities();
      movement = std::move(probe.movement);
    } catch (const Fault&) {
      continue;  // The race meets the same fault, and reports it.
    }
    if (movement.distances.empty()) continue;
    if (!reference) {
      reference = std::move(movement);
      first = &candidate;
    } else if (const Objection own = objection_to(movement, *reference, first->row.name, variations);
               !own.text.empty()) {
      (own.is_proved ? candidate.violation : candidate.doubt) = own.text;
    } else if (const Objection back = objection_to(*reference, movement, candidate.row.name, variations);
               back.is_proved && gap_between(*reference, movement) < moved_distance) {
      first->doubt = back.text;
    }
  }
  return sensitivities;
}

}  // namespace bakeoff
