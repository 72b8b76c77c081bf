#include "tasks/generation/logits.hpp"

#include <cmath>

#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "base/stats/summary.hpp"

namespace bakeoff {
namespace {

/// Neighbouring tokens err together, so the interval is over the means of blocks of this many.
constexpr std::size_t block_tokens = 16;

double log_sum_exp(std::span<const float> logits) {
  const double largest = std::ranges::max(logits);
  double sum = 0;
  for (const float logit : logits) sum += std::exp(logit - largest);
  return largest + std::log(sum);
}

/// The mean of a few skewed, positive values is nearer to normal on a logarithmic scale.
Interval mean_over_blocks(const std::vector<double>& values) {
  const double all = mean(values);
  double squares = 0, blocks = 0;
  for (auto block = values.begin(); values.end() - block >= std::ptrdiff_t{block_tokens};
       block += block_tokens) {
    squares += std::pow(mean({block, block + block_tokens}) - all, 2);
    ++blocks;
  }
  if (!(all > 0) || blocks < 2) return {all, all, all};
  const double reach =
      student_t_quantile(0.975, blocks - 1) * std::sqrt(squares / (blocks - 1) / blocks) / all;
  return {all, all * std::exp(-reach), all * std::exp(reach)};
}

}  // namespace

double kl_of_logits(std::span<const float> expected, std::span<const float> actual) {
  const double expected_sum = log_sum_exp(expected), actual_sum = log_sum_exp(actual);
  double kl = 0;
  for (std::size_t token = 0; token < expected.size(); ++token) {
    const double log_p = expected[token] - expected_sum;
    if (!std::isinf(log_p)) kl += std::exp(log_p) * (log_p - (actual[token] - actual_sum));
  }
  return kl < 0 ? 0 : kl;
}

std::span<const float> logits_in(const Tensor& output) {
  if (output.dtype != DType::float32) return {};
  return {reinterpret_cast<const float*>(output.data.data()), output.size()};
}

void LogitCheck::add(const Tensor& expected, const Tensor& actual) {
  if (!misfit_.empty()) return;
  const auto wanted = logits_in(expected), given = logits_in(actual);
  if (given.size() != wanted.size() || given.empty()) {
    misfit_ = fmt::format("it gives {} logits of {} where the reference has {}", actual.size(),
                          name_of(actual.dtype), expected.size());
    return;
  }
  if (!std::isfinite(kls_.emplace_back(kl_of_logits(wanted, given))))
    misfit_ = "its logits hold NaN or infinity where the reference's do not";
  flips_ +=
      std::ranges::max_element(wanted) - wanted.begin() != std::ranges::max_element(given) - given.begin();
}

Agreement LogitCheck::result(double limit) const {
  Agreement agreement{.verdict = Verdict::fail,
                      .calls = kls_.size(),
                      .reason = misfit_,
                      .gate = "task",
                      .limits = {fmt::format("mean KL at most {:.4g}", limit)}};
  if (!misfit_.empty()) return agreement;
  const Interval kl = mean_over_blocks(kls_);
  agreement.kl = kl.value;
  const std::string words = "it has mean KL " + format_interval("kl", kl);
  if (kl.high <= limit) {
    agreement.verdict = Verdict::pass;
  } else if (kl.low > limit) {
    agreement.reason = fmt::format("{}, over the limit of {:.4g}", words, limit);
  } else {
    agreement.verdict = Verdict::inconclusive;
    agreement.reason = fmt::format(
        "{}, too near the limit of {:.4g} for {} to tell; --max-kl sets the limit, and a higher --effort "
        "scores more of a long text",
        words, limit, count_of(kls_.size(), "token"));
  }
  agreement.outputs = {{.name = "logits",
                        .limit = limit,
                        .problem = agreement.verdict == Verdict::fail ? agreement.reason : "",
                        .task = TaskFigures{.task = TaskKind::text_generation,
                                            .samples = kls_.size(),
                                            .figures = {Figure::of("kl", kl)},
                                            .flips = flips_}}};
  return agreement;
}

}  // namespace bakeoff
