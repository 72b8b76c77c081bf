#include "inputs/workload/split.hpp"

#include <algorithm>
#include <memory>

#include "base/core/lists.hpp"
#include "base/core/random.hpp"

namespace bakeoff {

Given pick_samples(Given given, std::vector<std::size_t> positions) {
  if (given.labels) {
    const Labels whole = *given.labels;
    given.labels->classes.clear();
    given.labels->positions.clear();
    for (const std::size_t sample : positions) {
      if (whole.kind == LabelKind::classes) given.labels->classes.push_back(whole.classes[sample]);
      given.labels->positions.push_back(whole.position_of(sample));
    }
  }
  given.positions = mapped(positions, [&](std::size_t sample) { return given.position_of(sample); });
  const auto rows = std::make_shared<const std::vector<std::size_t>>(std::move(positions));
  for (GivenInput& input : given.inputs) {
    if (input.samples) input.samples = picked_rows(*input.samples, rows);
    if (given.stream && input.calls.size() > 1)
      input.calls = mapped(*rows, [&](std::size_t frame) { return input.calls[frame % input.calls.size()]; });
  }
  if (given.photos) given.photos->files = picked_rows(given.photos->files, rows);
  if (given.guess) given.guess->samples_under = nullptr;  // It would give the samples of the whole.
  return given;
}

std::size_t sample_count(const Given& given) {
  for (const GivenInput& input : given.inputs) {
    if (input.samples) return input.samples->row_count();
  }
  for (const GivenInput& input : given.inputs) {
    if (given.stream && input.calls.size() > 1) return input.calls.size();
  }
  return 0;
}

Split split_samples(const Given& given, std::size_t count, std::uint64_t seed) {
  const std::uint64_t total = sample_count(given);
  Random random(seed);
  std::vector<std::size_t> drawn, rest;
  for (std::size_t frame = 0; given.stream && frame < total; ++frame)
    (frame < count ? drawn : rest).push_back(frame);
  for (std::uint64_t stretch = 0; !given.stream && stretch < count; ++stretch) {
    const auto begin = static_cast<std::size_t>(stretch * total / count);
    const auto end = static_cast<std::size_t>((stretch + 1) * total / count);
    const std::size_t chosen = begin + random.below(end - begin);
    for (std::size_t sample = begin; sample < end; ++sample)
      (sample == chosen ? drawn : rest).push_back(sample);
  }
  return {pick_samples(given, std::move(drawn)), pick_samples(given, std::move(rest))};
}

}  // namespace bakeoff
