#include "data/split.hpp"

#include <algorithm>
#include <memory>

#include "core/random.hpp"

namespace bakeoff {
namespace {

using Positions = std::shared_ptr<const std::vector<std::size_t>>;

Array picked(Array array, const Positions& rows) {
  const std::size_t width = element_count(array.shape) / array.row_count();
  array.shape.front() = std::ssize(*rows);
  array.read = [rows, width, dtype = array.dtype, read = std::move(array.read)](std::size_t first,
                                                                                std::size_t count) {
    Tensor result{dtype, {static_cast<std::int64_t>(count)}, {}};
    result.data.reserve(count * size_of(dtype));
    for (const std::size_t end = first + count; first < end;) {
      std::size_t last = first / width;  // Of a run of neighbours, which is read at once.
      while ((last + 1) * width < end && (*rows)[last + 1] == (*rows)[last] + 1) ++last;
      const std::size_t taken = std::min(end, (last + 1) * width) - first;
      result.append(read((*rows)[first / width] * width + first % width, taken));
      first += taken;
    }
    return result;
  };
  return array;
}

}  // namespace

Given pick_samples(Given given, std::vector<std::size_t> positions) {
  if (given.labels) {
    const Labels whole = *given.labels;
    given.labels->classes.clear();
    given.labels->positions.clear();
    for (const std::size_t sample : positions) {
      given.labels->classes.push_back(whole.classes[sample]);
      given.labels->positions.push_back(whole.position_of(sample));
    }
  }
  const auto rows = std::make_shared<const std::vector<std::size_t>>(std::move(positions));
  for (GivenInput& input : given.inputs) {
    if (input.samples) input.samples = picked(*input.samples, rows);
  }
  if (given.photos) given.photos->files = picked(given.photos->files, rows);
  return given;
}

std::size_t sample_count(const Given& given) {
  for (const GivenInput& input : given.inputs) {
    if (input.samples) return input.samples->row_count();
  }
  return 0;
}

Split split_samples(const Given& given, std::size_t count, std::uint64_t seed) {
  const std::uint64_t total = sample_count(given);
  Random random(seed);
  std::vector<std::size_t> drawn, rest;
  for (std::uint64_t stretch = 0; stretch < count; ++stretch) {
    const auto begin = static_cast<std::size_t>(stretch * total / count);
    const auto end = static_cast<std::size_t>((stretch + 1) * total / count);
    const std::size_t chosen = begin + random.below(end - begin);
    for (std::size_t sample = begin; sample < end; ++sample)
      (sample == chosen ? drawn : rest).push_back(sample);
  }
  return {pick_samples(given, std::move(drawn)), pick_samples(given, std::move(rest))};
}

}  // namespace bakeoff
