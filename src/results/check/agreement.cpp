#include "results/check/agreement.hpp"

#include <cmath>

#include "base/core/hash.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"

namespace bakeoff {
namespace {

double over(double error, double scale) { return error == 0 ? 0 : error / scale; }

bool same_element(const Tensor& left, const Tensor& right, std::size_t index) {
  const std::size_t width = size_of(left.dtype);
  return std::ranges::equal(std::span(left.data).subspan(index * width, width),
                            std::span(right.data).subspan(index * width, width));
}

/// `limit` is a share of each value. One near zero may also carry float32's rounding of the largest.
bool same_values_in_any_order(const Tensor& left, const Tensor& right, double limit) {
  const auto sorted = [](const Tensor& tensor) {
    std::vector<double> values(tensor.size());
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = std::isnan(tensor.at(i)) ? HUGE_VAL : tensor.at(i);
    std::ranges::sort(values);
    return values;
  };
  const std::vector<double> wanted = sorted(left);
  double scale = 0;
  for (const double want : wanted) scale = std::isfinite(want) ? std::max(scale, std::abs(want)) : scale;
  const double rounding = std::min(limit, default_tolerance(DType::float32)) * scale;
  return std::ranges::equal(wanted, sorted(right), [&](double want, double got) {
    return want == got ||
           std::abs(want - got) <= std::max(rounding, limit * std::min(std::abs(want), std::abs(got)));
  });
}

std::string format_layout(const Tensor& tensor) {
  return tensor.structure.empty() ? format_shape(tensor.shape) : one_line(tensor.structure, 80);
}

bool has_finite_value(const Tensor& tensor) {
  if (tensor.dtype == DType::string) return tensor.size() > 0;
  for (std::size_t i = 0; i < tensor.size(); ++i) {
    if (std::isfinite(tensor.at(i))) return true;
  }
  return false;
}

bool is_near(const Tensor& expected, const Tensor& actual) {
  if (expected.shape != actual.shape || expected.dtype != actual.dtype) return false;
  if (!is_float(expected.dtype)) return expected == actual;
  const Numbers want(expected), got(actual);
  double error = 0, size = 0;
  for (std::size_t i = 0; i < want.size(); ++i) {
    error += (got[i] - want[i]) * (got[i] - want[i]);
    size += want[i] * want[i];
  }
  return size > 0 && error < 1e-3 * size;
}

/// The other output that holds what the one at `index` should.
std::optional<std::size_t> holder_of(const Tensors& expected, const Tensors& actual, std::size_t index) {
  if (expected.size() < 2 || is_near(expected[index], actual[index])) return std::nullopt;
  for (std::size_t other = 0; other < actual.size(); ++other) {
    if (is_near(expected[index], actual[other]) && !is_near(expected[other], actual[other])) return other;
  }
  return std::nullopt;
}

double epsilon_of(DType dtype) {
  return dtype == DType::float64 ? 0x1p-52 : dtype == DType::float32 ? 0x1p-23 : 0x1p-10;
}

std::string format_index(std::size_t flat, const Shape& shape) {
  std::vector<std::string> places(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; flat /= static_cast<std::size_t>(shape[axis]))
    places[axis] = std::to_string(flat % static_cast<std::size_t>(shape[axis]));
  return "[" + join(places) + "]";
}

/// With as many digits as it takes to tell the two apart.
std::pair<std::string, std::string> format_apart(double first, double second, int digits) {
  const auto text = [&](double value) { return fmt::format("{:.{}g}", value, digits); };
  while (digits < 17 && text(first) == text(second)) ++digits;
  return {text(first), text(second)};
}

/// `limit_of(index)` is how far that value may be off. Returns the worst one's excess, and the words for it.
template <typename Limit>
std::pair<double, std::string> worst_value(const Shape& shape, const Numbers& wanted, const Numbers& given,
                                           bool is_exact, Limit limit_of) {
  std::size_t worst = 0, count = 0;
  double excess = 0;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i] == given[i] || (std::isnan(wanted[i]) && std::isnan(given[i]))) continue;
    const bool are_finite = std::isfinite(wanted[i]) && std::isfinite(given[i]);
    const double own = are_finite ? std::abs(given[i] - wanted[i]) - limit_of(i) : HUGE_VAL;
    count += own > 0 ? 1 : 0;
    if (own > excess) std::tie(excess, worst) = std::pair(own, i);
  }
  if (count == 0) return {};
  const auto [got, want] = format_apart(given[worst], wanted[worst], is_exact ? 17 : 6);
  if (wanted.size() == 1) return {excess, fmt::format("it is {} where the reference has {}", got, want)};
  return {excess,
          fmt::format("at {} it is {} where the reference has {}, and {} of that call's {} values {} wrong",
                      format_index(worst, shape), got, want, format_count(count), format_count(wanted.size()),
                      count == 1 ? "is" : "are")};
}

}  // namespace

double default_tolerance(DType dtype) {
  switch (dtype) {
    case DType::float64: return 1e-9;
    case DType::float32: return 1e-4;
    case DType::float16: return 1e-2;
    case DType::bfloat16: return 5e-2;
    default: return 0;
  }
}

AgreementCheck::AgreementCheck(std::vector<OutputRule> rules, Tolerance tolerance, double least_tolerance)
    : rules_(std::move(rules)), tolerance_(std::move(tolerance)), least_tolerance_(least_tolerance) {}

double AgreementCheck::add(const Tensors& expected, const Tensors& actual) {
  ++calls_;
  if (expected.size() != actual.size()) {
    misfit_ = fmt::format("it gave {} where the reference gave {}", count_of(actual.size(), "output"),
                          expected.size());
    return 0;
  }
  double largest = 0;
  outputs_.resize(std::max(outputs_.size(), expected.size()));
  for (std::size_t i = 0; i < expected.size(); ++i) {
    outputs_[i].rule = i < rules_.size() ? rules_[i] : OutputRule{fmt::format("output_{}", i)};
    outputs_[i].figures.name = outputs_[i].rule.name;
    if (tolerance_.relative || tolerance_.absolute) outputs_[i].rule.step = 0;
    if (tolerance_.sensitivities && i < tolerance_.sensitivities->size())
      outputs_[i].sensitivity = &(*tolerance_.sensitivities)[i];
    const Output& output = outputs_[i];
    const double error = output.squared_error, size = output.squared_size;
    const std::uint64_t misplaced = output.misplaced;
    const auto recast = tolerance_.is_for_functions && actual[i].dtype != expected[i].dtype
                            ? cast(actual[i], expected[i].dtype)
                            : std::nullopt;
    add(outputs_[i], expected[i], recast ? *recast : actual[i]);
    if (calls_ == 1) outputs_[i].holder = holder_of(expected, actual, i);
    largest =
        std::max(largest, output.misplaced > misplaced
                              ? HUGE_VAL
                              : std::sqrt(over(output.squared_error - error, output.squared_size - size)));
  }
  return largest;
}

void AgreementCheck::add(Output& output, const Tensor& expected, const Tensor& actual) const {
  if (expected.dtype != actual.dtype) {
    output.misfit =
        fmt::format("is {} where the reference's is {}", name_of(actual.dtype), name_of(expected.dtype));
    return;
  }
  if (expected.shape != actual.shape || expected.structure != actual.structure) {
    output.other_shape = fmt::format("has shape {} where the reference's has {}", format_layout(actual),
                                     format_layout(expected));
    output.has_other_rank = output.has_other_rank || expected.shape.size() != actual.shape.size();
    return;
  }
  if (expected.dtype == DType::string) {
    const auto want = expected.strings();
    const auto got = actual.strings();
    output.values += want.size();
    for (std::size_t i = 0; i < want.size(); ++i) output.unequal += want[i] == got[i] ? 0 : 1;
    output.only_reordered = false;
    return;
  }
  const bool exact = !is_float(expected.dtype);
  const Shape& shape = expected.shape;
  if (!exact)
    output.figures.limit = tolerance_.relative.value_or(
        std::max({default_tolerance(expected.dtype), least_tolerance_,
                  tolerance_.summation / std::sqrt(std::max(1.0, static_cast<double>(expected.size())))}));

  output.only_reordered = output.only_reordered && !output.rule.chosen_by.empty() &&
                          same_values_in_any_order(expected, actual, output.figures.limit);

  // Channels lie along axis 1 or the last axis. Each is paired with the distance between its neighbours.
  if (output.axes.empty() && !exact && shape.size() >= 2) {
    output.axes.push_back({1, {}});
    if (shape.size() > 2) output.axes.push_back({shape.size() - 1, {}});
  }
  std::vector<std::pair<Axis*, std::size_t>> strides;
  for (Axis& axis : output.axes) {
    if (axis.index >= shape.size() || shape[axis.index] > max_channels) continue;
    axis.channels.resize(std::max(axis.channels.size(), static_cast<std::size_t>(shape[axis.index])));
    strides.emplace_back(
        &axis, element_count({shape.begin() + static_cast<std::ptrdiff_t>(axis.index) + 1, shape.end()}));
  }

  const std::size_t count = expected.size();
  const Numbers wanted(expected), given(actual);
  output.values += count;
  for (std::size_t i = 0; i < count; ++i) {
    const double want = wanted[i];
    const double got = given[i];
    if (!std::isfinite(want) || !std::isfinite(got)) {
      if (want != got && !(std::isnan(want) && std::isnan(got))) ++output.misplaced;
      continue;
    }
    const double error = std::max(0.0, std::abs(got - want) - output.rule.noise);
    if (exact && output.rule.step == 0 && !same_element(expected, actual, i)) ++output.unequal;
    output.figures.max_abs = std::max(output.figures.max_abs, std::abs(got - want));
    if (tolerance_.absolute &&
        std::abs(got - want) > *tolerance_.absolute + output.figures.limit * std::abs(want))
      ++output.not_close;
    output.scale = std::max(output.scale, std::abs(want));
    output.squared_error += error * error;
    output.squared_size += want * want;
    for (const auto& [axis, stride] : strides) {
      Channel& channel = axis->channels[i / stride % static_cast<std::size_t>(shape[axis->index])];
      channel = {std::max(channel.scale, std::abs(want)), std::max(channel.error, error)};
    }
  }
  locate(output, expected, wanted, given);
  for (std::size_t row = 0;
       !exact && shape.size() == 2 && shape[1] > 1 && row < static_cast<std::size_t>(shape[0]); ++row) {
    ++output.figures.labels;
    const auto width = static_cast<std::size_t>(shape[1]);
    if (top_class(wanted.part(row * width, width)) == top_class(given.part(row * width, width)))
      ++output.figures.same_labels;
  }
}

void AgreementCheck::locate(Output& output, const Tensor& expected, const Numbers& wanted,
                            const Numbers& given) const {
  const double limit = output.figures.limit;
  const bool is_exact = !is_float(expected.dtype);
  const auto note = [&](Miss& miss, const auto& limit_of) {
    auto [excess, text] = worst_value(expected.shape, wanted, given, is_exact, limit_of);
    if (excess > miss.excess) miss = {excess, std::move(text)};
  };
  note(output.worst, [&](std::size_t i) {
    if (tolerance_.absolute) return *tolerance_.absolute + limit * std::abs(wanted[i]);
    return std::max(quantisation_steps * output.rule.step, limit * output.scale + output.rule.noise);
  });
  if (is_exact || !tolerance_.is_for_functions || tolerance_.absolute) return;

  // A value's own scale is what it reaches on inputs like these, since it may be near 0 here by chance.
  output.rounding =
      std::max(epsilon_of(expected.dtype),
               least_tolerance_ >= default_tolerance(DType::float32) ? epsilon_of(DType::float32) : 0);
  const Sensitivity unknown;
  const Sensitivity& known = output.sensitivity != nullptr ? *output.sensitivity : unknown;
  const double noise = known.noise ? 100 * *known.noise : 4 * output.rounding * output.scale;
  const double own_limit = std::max(limit, std::min(0.05, 100 * limit));
  note(output.hidden, [&](std::size_t i) {
    const double size = std::max(std::abs(wanted[i]), i < known.sizes.size() ? known.sizes[i] : 0);
    return size == 0 ? HUGE_VAL : own_limit * size + noise;
  });
}

/// Empty unless the output passes by a limit that the answer to another input would nearly pass too.
std::string AgreementCheck::question_limit(const Output& output, const OutputAgreement& figures) const {
  if (output.sensitivity == nullptr || tolerance_.relative || tolerance_.absolute) return "";
  const double signal = output.sensitivity->signal;
  if (signal == 0 || figures.relative_l2 <= std::max(signal / 4, 32 * output.rounding)) return "";
  return fmt::format(
      "output \"{}\" is off by {}, which rounding could explain, but another input like this one moves it by "
      "only {}; use a wider type or a smaller size, or say what will do with --tolerance",
      figures.name, format_error(figures.relative_l2), format_error(signal));
}

std::string AgreementCheck::collapsed_channel(const Output& output) {
  const double limit = output.figures.limit;
  for (const Axis& axis : output.axes) {
    if (axis.channels.size() < 2 || output.values / axis.channels.size() < min_channel_values) continue;
    // A channel near zero is a difference of large terms, and may carry as much rounding as the largest.
    const double rounding =
        std::max({limit / 100 * output.scale, 4 * std::ranges::max(axis.channels, {}, &Channel::scale).error,
                  quantisation_steps * output.rule.step});
    for (std::size_t index = 0; index < axis.channels.size(); ++index) {
      const Channel& channel = axis.channels[index];
      if (channel.error > rounding + std::max(limit, std::min(0.5, 100 * limit)) * channel.scale) {
        return fmt::format("is off by {} in channel {} of axis {}, whose own values reach only {}",
                           format_error(channel.error), index, axis.index, format_error(channel.scale));
      }
    }
  }
  return "";
}

OutputAgreement AgreementCheck::judge(const Output& output) const {
  OutputAgreement figures = output.figures;
  figures.relative_max = over(std::max(0.0, figures.max_abs - output.rule.noise), output.scale);
  figures.relative_l2 = over(std::sqrt(output.squared_error), std::sqrt(output.squared_size));
  figures.is_misshapen = !misfit_.empty() || !output.misfit.empty() || !output.other_shape.empty();
  figures.is_resized =
      figures.is_misshapen && misfit_.empty() && output.misfit.empty() && !output.has_other_rank;
  figures.has_stray_nan = output.misplaced > 0;
  figures.is_chosen = !output.rule.chosen_by.empty() && output.misfit.empty() && output.misplaced == 0;
  figures.unequal_share = over(static_cast<double>(output.unequal), static_cast<double>(output.values));
  // Rounding must not turn the last allowed step into a failure.
  const double step_limit = quantisation_steps * output.rule.step * 1.001;
  if (step_limit > 0) figures.limit = step_limit / std::max(output.scale, step_limit);
  const bool too_far = step_limit > 0 ? figures.max_abs > step_limit
                                      : std::max(figures.relative_max, figures.relative_l2) > figures.limit;
  if (!misfit_.empty()) {
    figures.problem = "is not always there";
  } else if (!output.misfit.empty() || !output.other_shape.empty()) {
    figures.problem = output.misfit.empty() ? output.other_shape : output.misfit;
  } else if (output.misplaced > 0) {
    figures.problem = fmt::format("has NaN or infinity on one side only in {} of {} values",
                                  format_count(output.misplaced), format_count(output.values));
  } else if (output.unequal > 0) {
    figures.problem =
        fmt::format("differs in {} of {} values", format_count(output.unequal), format_count(output.values));
  } else if (tolerance_.absolute) {
    if (output.not_close > 0)
      figures.problem = fmt::format("is off by more than {} plus {} of the value in {} of {} values",
                                    format_error(*tolerance_.absolute), format_error(figures.limit),
                                    format_count(output.not_close), format_count(output.values));
  } else if (too_far) {
    const double error = std::max(figures.relative_max, figures.relative_l2);
    const auto [error_text, limit_text] = format_error(error) == format_error(figures.limit)
                                              ? format_apart(error, figures.limit, 3)
                                              : std::pair(format_error(error), format_error(figures.limit));
    figures.problem = fmt::format("is off by up to {} (relative error {}, limit {})",
                                  format_error(figures.max_abs), error_text, limit_text);
    figures.is_near_miss = error <= near_miss_factor * figures.limit && collapsed_channel(output).empty();
  } else if (!output.hidden.text.empty()) {
    figures.problem = "is wrong in values that are small beside its largest: " + output.hidden.text;
    return figures;
  } else {
    figures.problem = collapsed_channel(output);
    return figures;
  }
  if (!figures.problem.empty() && !figures.is_misshapen && !output.worst.text.empty())
    figures.problem += ": " + output.worst.text;
  return figures;
}

/// Empty unless there is evidence that the output differs only in how a tie was broken.
std::string AgreementCheck::explain_tie(const Output& output) const {
  const OutputRule& rule = output.rule;
  if (rule.chosen_by.empty() || !output.misfit.empty() || !output.other_shape.empty()) return "";
  // An error within the limit of the whole output, as in one small channel, is not a change of order.
  const bool has_moved =
      output.unequal + output.misplaced > 0 || output.figures.max_abs > output.figures.limit * output.scale;
  if (!rule.scores)
    return output.only_reordered && has_moved
               ? fmt::format("it has the same values in another order, as when {} breaks a tie another way",
                             rule.chosen_by)
               : "";
  const OutputAgreement scores = judge(outputs_.at(*rule.scores));
  return scores.problem.empty()
             ? fmt::format("\"{}\" agrees, so {} broke a tie another way", scores.name, rule.chosen_by)
             : "";
}

Agreement AgreementCheck::result(const Doubt& doubt) const {
  Agreement agreement{.calls = calls_, .reason = misfit_};
  std::string open_question = doubt.reason;
  for (const Output& output : outputs_) {
    const OutputAgreement& figures = agreement.outputs.emplace_back(judge(output));
    agreement.max_abs = std::max(agreement.max_abs, figures.max_abs);
    if (open_question.empty()) open_question = question_limit(output, figures);
    if (!agreement.reason.empty() || figures.problem.empty() ||
        (doubt.excuses_values && output.misfit.empty()))
      continue;
    const std::string tie = explain_tie(output);
    std::string& reason = !tie.empty() && doubt.excuses_ties ? open_question : agreement.reason;
    reason = fmt::format("output \"{}\" {}", figures.name, figures.problem);
    if (output.holder) {
      reason += fmt::format("; its values are in \"{}\", so the outputs look swapped",
                            outputs_[*output.holder].rule.name);
    } else if (!output.rule.chosen_by.empty()) {
      reason += "; " + (tie.empty() ? fmt::format("it follows {}, where a tie or near tie can go either way",
                                                  output.rule.chosen_by)
                                    : tie);
    }
  }
  if (!agreement.reason.empty()) {
    agreement.verdict = Verdict::fail;
  } else if (!open_question.empty() || outputs_.empty()) {
    agreement.reason = open_question.empty() ? "there was no output to compare" : open_question;
  } else {
    agreement.verdict = Verdict::pass;
  }
  return agreement;
}

void AnswerSpread::add(const Tensors& answer) {
  has_values.resize(std::max(has_values.size(), answer.size()));
  for (std::size_t output = 0; output < answer.size(); ++output)
    has_values[output] = has_values[output] || has_finite_value(answer[output]);
  if (hashes.size() > 1) return;
  Fingerprint whole;
  for (const Tensor& output : answer) whole.add(format_layout(output)).add(hash_bytes(output.data));
  hashes.insert(whole.hex());
}

Doubt doubt_reference(const AnswerSpread& answers, bool inputs_differ, const Agreement& repeat,
                      const std::string& advice) {
  if (repeat.verdict == Verdict::fail) {
    return {
        .reason =
            "the reference differs from itself on the same inputs, so the model is random or keeps state: " +
            repeat.reason,
        .excuses_values = true};
  }
  for (std::size_t output = 0; output < repeat.outputs.size(); ++output) {
    if (output >= answers.has_values.size() || !answers.has_values[output]) {
      return {fmt::format("the reference's output \"{}\" is empty, or all NaN or infinite; {}",
                          repeat.outputs[output].name, advice)};
    }
  }
  if (inputs_differ && answers.hashes.size() < 2) {
    return {"the reference gives one answer to every input; " + advice};
  }
  return {};
}

}  // namespace bakeoff
