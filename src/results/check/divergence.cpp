#include "results/check/divergence.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace bakeoff {
namespace {

constexpr std::size_t listed_layers = 5;

double relative_l2(const std::vector<float>& expected, const std::vector<float>& actual) {
  if (expected.size() != actual.size()) return boundless_error;
  double error = 0, size = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    // Masks fill scores with the lowest float of whatever type they are in.
    const double want = expected[i], got = actual[i];
    if (!std::isfinite(want) || (want < -1e30 && got <= -1e4)) continue;
    error += (got - want) * (got - want);
    size += want * want;
  }
  const double ratio = error == 0 ? 0 : std::sqrt(error / size);
  return ratio < boundless_error ? ratio : boundless_error;
}

double added(const TensorError& tensor) {
  return tensor.error * tensor.error - tensor.inherited * tensor.inherited;
}

}  // namespace

Divergence find_divergence(const Trace& baseline, const Trace& candidate, double limit) {
  std::map<std::string, const TracedTensor*> theirs;
  for (const TracedTensor& tensor : candidate.tensors) {
    for (const auto& name : tensor.names) theirs[name] = &tensor;
  }
  Divergence found{.limit = limit,
                   .plain_error = relative_l2(baseline.plain, candidate.plain),
                   .exposed_error = relative_l2(baseline.plain, candidate.exposed)};
  found.vanishes = found.plain_error > limit / 10 && found.exposed_error < found.plain_error / 5;
  found.worsens = found.exposed_error > limit / 10 && found.plain_error < found.exposed_error / 5;

  // A tensor that the candidate lacks passes on the error that reached it, and the first layer to blame.
  std::map<std::string, TensorError> reaching;
  for (const TracedTensor& tensor : baseline.tensors) {
    TensorError own{.layer = tensor.layer, .op = tensor.op, .peak = tensor.peak, .last_layer = tensor.layer};
    const TensorError* fused = nullptr;
    for (const auto& input : tensor.inputs) {
      const auto before = reaching.find(input);
      if (before == reaching.end()) continue;
      own.error = own.inherited = std::max(own.inherited, before->second.error);
      if (before->second.tensor.empty() && (fused == nullptr || before->second.span > fused->span))
        fused = &before->second;
    }
    if (fused != nullptr) {
      own.layer = fused->layer;
      own.span = fused->span + 1;
      own.op = own.span <= 3 ? fused->op + "+" + own.op : std::to_string(own.span) + " layers";
    }
    const auto name =
        std::ranges::find_if(tensor.names, [&](const std::string& each) { return theirs.contains(each); });
    const TracedTensor* other = name == tensor.names.end() ? nullptr : theirs[*name];
    if (other != nullptr && other->shape == tensor.shape && !tensor.values.empty() &&
        !other->values.empty()) {
      ++found.tensors;
      own.tensor = *name;
      own.overflows = tensor.is_finite && !other->is_finite && relative_l2(tensor.values, other->values) > 0;
      own.error = own.overflows ? boundless_error : relative_l2(tensor.values, other->values);
      if (!found.first && own.error > limit) found.first = own;
      if (own.error > limit / 100 && added(own) > 0) found.worst.push_back(own);
    }
    for (const auto& each : tensor.names) reaching[each] = own;
  }
  std::ranges::stable_sort(found.worst, std::greater{}, added);
  found.worst.resize(std::min(found.worst.size(), listed_layers));
  return found;
}

}  // namespace bakeoff
