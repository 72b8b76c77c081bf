#include "results/check/loss.hpp"

#include <fmt/core.h>

#include "results/check/divergence.hpp"

namespace bakeoff {

Loss loss_of(const Agreement& agreement) {
  const auto bounded = [](double value) {
    return value < boundless_error ? std::max(value, 0.0) : boundless_error;
  };
  double error = agreement.outputs.empty() ? boundless_error : 0;
  for (const OutputAgreement& output : agreement.outputs) {
    if (output.task && !output.task->figures.empty() && output.task->figures.front().name != "error") {
      const Figure& figure = output.task->figures.front();
      return {figure.name, bounded(figure.name == "kl" ? figure.value : 1 - figure.value)};
    }
    const bool is_broken = output.has_stray_nan || output.is_misshapen;
    error = std::max(error, is_broken ? boundless_error : bounded(output.relative_l2));
  }
  return {"", error};
}

std::string loss_label(const std::string& figure) {
  return figure.empty() ? "outputs' error" : (figure == "kl" ? "" : "loss of ") + metric_label(figure);
}

std::string format_loss(double loss) {
  return loss < boundless_error ? fmt::format("{:.2g}", loss) : "overflow";
}

}  // namespace bakeoff
