#include "tasks/segmenter/segmenter.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <climits>
#include "base/core/error.hpp"
#include "base/core/lists.hpp"
#include "tasks/segmenter/class_map.hpp"

namespace bakeoff {
namespace {

constexpr double default_least_iou = 0.9;
constexpr std::uint64_t least_class_samples = 8;
constexpr std::size_t most_map_classes = 256;

/// Negative classes of the `wanted` pixels do not count.
Overlaps overlaps_of(std::span<const int> wanted, std::span<const int> given) {
  Overlaps overlaps;
  for (std::size_t pixel = 0, end = 0; pixel < wanted.size(); pixel = end) {
    while (end < wanted.size() && wanted[end] == wanted[pixel] && given[end] == given[pixel]) ++end;
    if (wanted[pixel] < 0) continue;
    const auto run = static_cast<double>(end - pixel);
    overlaps[wanted[pixel]].wanted += run;
    overlaps[given[pixel]].given += run;
    overlaps[wanted[pixel]].shared += wanted[pixel] == given[pixel] ? run : 0;
  }
  return overlaps;
}

std::map<int, double> wanted_pixels(const std::vector<Overlaps>& samples) {
  std::map<int, double> pixels;
  for (const Overlaps& sample : samples) {
    for (const auto& [number, own] : sample) {
      if (own.wanted > 0) pixels[number] += own.wanted;
    }
  }
  return pixels;
}

std::uint64_t samples_with(int number, const std::vector<Overlaps>& samples) {
  return static_cast<std::uint64_t>(std::ranges::count_if(samples, [&](const Overlaps& sample) {
    return sample.contains(number) && sample.at(number).wanted > 0;
  }));
}

/// The IoU of a class that few samples or few pixels have is mostly noise, so all such classes count together
/// as one.
Interval mean_iou(std::vector<Overlaps> samples, const std::map<int, double>& pixels, int background) {
  constexpr int rare_classes = INT_MAX;
  double least_pixels = 0;
  for (const auto& [number, count] : pixels) least_pixels += number == background ? 0 : count / 100;
  std::vector<int> counted;
  double rare_pixels = 0;
  for (const auto& [number, count] : pixels) {
    const bool is_common = count >= least_pixels && samples_with(number, samples) >= least_class_samples;
    if (is_common) counted.push_back(number);
    rare_pixels += is_common ? 0 : count;
  }
  for (Overlaps& sample : samples) {
    Overlap rare;
    for (const auto& [number, own] : sample) {
      if (!contains(counted, number))
        rare = {rare.shared + own.shared, rare.wanted + own.wanted, rare.given + own.given};
    }
    sample[rare_classes] = rare;
  }
  if (rare_pixels >= least_pixels) counted.push_back(rare_classes);
  const std::size_t count = samples.size();
  return clamped(bootstrap(count, iou_statistic(std::move(samples), counted)).front().own, 0, 1);
}

class Segmenter final : public Task {
 public:
  Segmenter(const TaskQuestion& question, const MapLayout& layout)
      : layout_(layout), frames_(question.given, layout.picture), names_(question.class_names()) {}

  Answer read(const Sample& sample) const override { return runs_in(layout_, sample.output); }

  void compare(AnswerComparison& comparison) const override {
    std::vector<Overlaps> samples;
    samples.reserve(comparison.own.size());
    for (std::size_t sample = 0; sample < comparison.own.size(); ++sample)
      samples.push_back(
          overlaps_of(cells_of(comparison.reference[sample]), cells_of(comparison.own[sample])));
    const std::map<int, double> pixels = wanted_pixels(samples);
    if (pixels.size() < 2)
      return comparison.finding.doubt(
          "the reference finds only one class in the samples; give --data photos that have more");
    const int background =
        std::ranges::max_element(pixels, {}, [](const auto& entry) { return entry.second; })->first;

    comparison.hold_above("iou", mean_iou(samples, pixels, background),
                          comparison.least_agreement(default_least_iou));

    PartTally classes, regions;
    for (std::size_t sample = 0; sample < samples.size(); ++sample) {
      for (const auto& [number, own] : samples[sample])
        tally(classes, "areas of " + class_in_words(names_, static_cast<std::size_t>(number)), own);
      const auto parts =
          by_region(cells_of(comparison.reference[sample]), cells_of(comparison.own[sample]), background);
      for (std::size_t part = 0; part < parts.size(); ++part) {
        const std::div_t place = std::div(static_cast<int>(part), 3);
        tally(regions, "areas " + region_at((place.rem + 0.5) / 3, (place.quot + 0.5) / 3), parts.at(part));
      }
    }
    for (const PartTally* parts : {&classes, &regions}) comparison.check_parts(*parts, "class or region");
  }

  double distance(const Answer& reference, const Answer& own) const override {
    const std::vector<int> before = cells_of(reference), after = cells_of(own);
    return std::inner_product(before.begin(), before.end(), after.begin(), 0.0, std::plus{},
                              std::not_equal_to{});
  }

  Prediction predict(const Answer& answer, std::size_t sample, std::size_t top) const override {
    const Placement placement = frames_.placement_of(sample);
    Prediction prediction{.class_at = [layout = layout_, placement, pixels = cells_of(answer)](double x,
                                                                                               double y) {
      const int column = layout.column_at(placement, x), row = layout.row_at(placement, y);
      return std::min(column, row) < 0
                 ? -1
                 : pixels[static_cast<std::size_t>(row) * layout.width + static_cast<std::size_t>(column)];
    }};
    // The photo is read on a grid, which leaves out a letterbox's bars.
    constexpr int steps = 256;
    const Size size = frames_.size_of(sample);
    std::map<int, double> shares;
    for (int row = 0; row < steps; ++row) {
      for (int column = 0; column < steps; ++column)
        shares[prediction.class_at((column + 0.5) * size.width / steps, (row + 0.5) * size.height / steps)] +=
            1.0 / steps / steps;
    }
    for (const auto& [number, share] : shares) {
      if (number >= 0)
        prediction.areas.push_back(
            {number, number < std::ssize(names_) ? names_[static_cast<std::size_t>(number)] : "", share});
    }
    std::ranges::sort(prediction.areas, std::greater{}, &ClassScore::probability);
    prediction.areas.resize(std::min(top, prediction.areas.size()));
    return prediction;
  }

  std::string describe(TaskFile& file) const override {
    file.map = layout_;
    file.class_names = names_;
    return "";
  }

 private:
  /// An area counts if it has a thousandth of the map, and is kept if half of its pixels keep their class.
  void tally(PartTally& parts, const std::string& name, const Overlap& area) const {
    if (area.wanted >= std::max(4.0, static_cast<double>(layout_.height * layout_.width) / 1000))
      parts.add(name, 2 * area.shared >= area.wanted);
  }

  std::array<Overlap, 9> by_region(const std::vector<int>& before, const std::vector<int>& after,
                                   int background) const {
    std::array<Overlap, 9> parts{};
    for (std::size_t pixel = 0; pixel < before.size(); ++pixel) {
      if (before[pixel] == background) continue;
      Overlap& part = parts.at(pixel / layout_.width * 3 / layout_.height * 3 +
                               pixel % layout_.width * 3 / layout_.width);
      ++part.wanted;
      part.shared += before[pixel] == after[pixel] ? 1 : 0;
    }
    return parts;
  }

  MapLayout layout_;
  PhotoFrames frames_;
  std::vector<std::string> names_;
};

/// A mark has four values for each class of a sample: its number, and its Overlap.
class MaskMetric final : public Metric {
 public:
  MaskMetric(const TaskQuestion& question, const MapLayout& layout)
      : labels_(question.given.labels.value()),
        layout_(layout),
        frames_(question.given, layout.picture),
        names_(question.class_names()) {
    usual_drop = 0.02;
    least_samples = 32;
  }

  Answer mark(const Sample& sample, const Answer& answer) const override {
    const Tensor mask = labels_.read(labels_.position_of(sample.index));
    const std::vector<int> map = cells_of(answer);
    const Placement placement = frames_.placement_of(sample.index);
    const Size photo = frames_.size_of(sample.index);
    const auto height = static_cast<std::size_t>(mask.shape[0]),
               width = static_cast<std::size_t>(mask.shape[1]);
    const auto centre = [](std::size_t pixel, std::size_t pixels, int side) {
      return (static_cast<double>(pixel) + 0.5) * side / static_cast<double>(pixels);
    };
    std::vector<int> wanted(mask.size()), given(mask.size()), columns(width);
    std::memcpy(wanted.data(), mask.data.data(), mask.data.size());
    for (std::size_t x = 0; x < width; ++x)
      columns[x] = layout_.column_at(placement, centre(x, width, photo.width));
    for (std::size_t y = 0; y < height; ++y) {
      const int row = layout_.row_at(placement, centre(y, height, photo.height));
      for (std::size_t x = 0; x < width; ++x) {
        if (std::min(row, columns[x]) < 0)
          wanted[y * width + x] = -1;
        else
          given[y * width + x] =
              map[static_cast<std::size_t>(row) * layout_.width + static_cast<std::size_t>(columns[x])];
      }
    }
    std::vector<double> mark;
    for (const auto& [number, own] : overlaps_of(wanted, given))
      append(mark, std::array{static_cast<double>(number), own.shared, own.wanted, own.given});
    return narrowed(mark);
  }

  Accuracy score(const Answers& marks, const Answers* reference) const override {
    const std::vector<Overlaps> samples = mapped(marks, overlaps_in);
    const std::vector<int> classes =
        mapped(wanted_pixels(samples), [](const auto& entry) { return entry.first; });
    const auto estimates = bootstrap(
        marks.size(), iou_statistic(samples, classes),
        reference != nullptr ? iou_statistic(mapped(*reference, overlaps_in), classes) : Statistic{});
    Accuracy accuracy = Accuracy::of(
        {share_figure("miou", estimates[0]), share_figure("pixel_accuracy", estimates[1])}, marks.size());
    for (const int number : classes)
      accuracy.classes.push_back(share_figure(class_name(names_, static_cast<std::size_t>(number)),
                                              estimates[2 + accuracy.classes.size()],
                                              samples_with(number, samples)));
    return accuracy;
  }

  /// Naming the commonest class everywhere scores that one class alone.
  Trust trust(const Answers& reference) const override {
    const Accuracy accuracy = score(reference, nullptr);
    const auto is_found = [](const Figure& own) { return own.value >= 0.1; };
    if (std::ranges::count_if(accuracy.classes, is_found) >=
        std::min<std::ptrdiff_t>(2, std::ssize(accuracy.classes)))
      return {};
    return {false, fmt::format("the reference finds almost none of the masks' classes (mIoU {:.1f}%); the "
                               "likely causes are masks that number their classes otherwise than the model, "
                               "and photos that are not preprocessed as in training (give --preset)",
                               100 * accuracy.value)};
  }

 private:
  static Overlaps overlaps_in(const Answer& mark) {
    Overlaps overlaps;
    for (std::size_t at = 0; at + 3 < mark.size(); at += 4)
      overlaps[static_cast<int>(mark[at])] = {mark[at + 1], mark[at + 2], mark[at + 3]};
    return overlaps;
  }

  const Labels& labels_;
  MapLayout layout_;
  PhotoFrames frames_;
  std::vector<std::string> names_;
};

/// Pictures, depths, heat maps and features are maps too, so the shape alone is not enough.
std::string evidence_of_classes(const TaskQuestion& question, std::size_t output, const MapLayout& layout) {
  const bool is_full_size =
      Size{static_cast<int>(layout.width), static_cast<int>(layout.height)} == layout.picture;
  const DType dtype = question.outputs[output].dtype;
  if (layout.channels == 0)
    return is_full_size && dtype != DType::uint8 && dtype != DType::int8
               ? "it has a whole number for each pixel"
               : "";
  if (question.says(output, {"hidden", "feature", "embed", "heat"}) || layout.channels > most_map_classes)
    return "";
  if (question.model.class_names.size() == layout.classes())
    return "the model names a class for each of its channels";
  if (layout.channels > 1 && question.says(output, {"seg", "mask", "logit"})) return "of its name";
  if (layout.channels > 4 && is_full_size)
    return fmt::format("it has {} scores for each pixel", layout.channels);
  const std::vector<double> values = question.first_values(output);
  if (layout.channels == 1) {
    const auto sure =
        std::ranges::count_if(values, [](double value) { return value < 0.05 || value > 0.95; });
    const bool is_mask = layout.is_probability && question.spec_of(output).origin.is_sigmoid &&
                         10 * sure >= 8 * std::ssize(values);
    return is_mask ? "it has a probability for each pixel" : "";
  }
  const std::size_t pixels = layout.height * layout.width;
  for (std::size_t pixel = 0; pixel < pixels; ++pixel) {
    double sum = 0;
    for (std::size_t channel = 0; channel < layout.channels; ++channel)
      sum += std::abs(
          values[layout.is_channels_last ? pixel * layout.channels + channel : channel * pixels + pixel]);
    if (!(std::abs(sum - 1) < 0.02)) return "";
  }
  return "each pixel's values are probabilities";
}

}  // namespace

std::unique_ptr<Task> as_segmenter(const TaskQuestion& question, std::size_t output, bool is_asked) {
  const auto layout = map_layout(question, output);
  const std::string why = layout ? evidence_of_classes(question, output, *layout) : "";
  if (!layout || (why.empty() && !is_asked)) return nullptr;
  auto task = std::make_unique<Segmenter>(question, *layout);
  task->kind = TaskKind::segmenter;
  task->outputs = {output};
  task->why = why;
  return task;
}

std::unique_ptr<Metric> mask_metric(const TaskQuestion& question, std::size_t output) {
  const MapLayout layout = map_layout(question, output).value();
  const std::int64_t last = question.given.labels.value().categories.rbegin()->first;
  if (layout.classes() > 0 && last >= static_cast<std::int64_t>(layout.classes()))
    throw InputError(
        "the masks have classes up to {}, and those of output \"{}\" are 0 to {}; number them as the model "
        "does, with 255 for pixels that do not count",
        last, question.name_of(output), layout.classes() - 1);
  return std::make_unique<MaskMetric>(question, layout);
}

}  // namespace bakeoff
