#include "pipeline/judge/changed_samples.hpp"

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <numeric>

#include "base/core/text.hpp"
#include "base/os/files.hpp"

namespace bakeoff {
namespace {

constexpr std::size_t most_changed_samples = 4, most_named_classes = 3, most_named_boxes = 10;
constexpr int thumbnail_side = 256;

std::string base64(const std::string& bytes) {
  namespace iterators = boost::archive::iterators;
  using Encoder =
      iterators::base64_from_binary<iterators::transform_width<std::string::const_iterator, 6, 8>>;
  return std::string(Encoder(bytes.begin()), Encoder(bytes.end())).append((3 - bytes.size() % 3) % 3, '=');
}

std::string prediction_in_words(const Prediction& prediction) {
  const auto named = [](const std::string& name, std::int64_t number, double share) {
    return fmt::format("{} {:.0f}%", name.empty() ? fmt::format("class {}", number) : one_line(name, 40),
                       100 * share);
  };
  std::vector<std::string> parts;
  for (const ClassScore& own : prediction.classes.empty() ? prediction.areas : prediction.classes)
    parts.push_back(named(own.name, own.number, own.probability));
  if (prediction.score) parts.push_back(fmt::format("score {:.4g}", *prediction.score));
  if (!prediction.boxes) return join(parts, "; ");
  for (const Box& box : *prediction.boxes) {
    if (parts.size() == most_named_boxes)
      return join(parts, "; ") + fmt::format("; and {} more", prediction.boxes->size() - parts.size());
    parts.push_back(fmt::format("{}. {}", parts.size() + 1,
                                named(prediction.box_names[parts.size()], box.number, box.score)));
  }
  return parts.empty() ? "no object" : join(parts, "; ");
}

std::string sample_in_words(const Given& given, std::size_t sample) {
  if (given.texts) return one_line(join(given.texts->at(given.position_of(sample)), " | "), 400);
  if (given.photos) return fs::path(given.photos->files.rows(sample, 1).strings().front()).filename();
  return fmt::format("sample {}", given.position_of(sample));
}

}  // namespace

std::vector<ChangedSample> changed_samples(const Task& task, const Given& given, const Answers& reference,
                                           const Answers& own) {
  std::multimap<double, std::size_t, std::greater<>> by_distance;
  for (std::size_t sample = 0; sample < std::min(reference.size(), own.size()); ++sample) {
    if (const double distance = task.distance(reference[sample], own[sample]); distance > 0)
      by_distance.emplace(distance, sample);
  }
  std::vector<ChangedSample> changed;
  for (const auto& [distance, sample] : by_distance) {
    if (changed.size() == most_changed_samples) break;
    const Prediction before = task.predict(reference[sample], sample, most_named_classes),
                     after = task.predict(own[sample], sample, most_named_classes);
    ChangedSample& shown = changed.emplace_back(ChangedSample{
        sample_in_words(given, sample), prediction_in_words(before), prediction_in_words(after)});
    if (!after.embedding.empty())
      shown.answer = fmt::format("cosine {:.4f} with the reference's embedding", 1 - distance);
    if (!given.photos) continue;
    shown.reference_png = base64(drawing_of(given, sample, before, thumbnail_side).png());
    if (after.boxes || after.class_at)
      shown.answer_png = base64(drawing_of(given, sample, after, thumbnail_side).png());
  }
  return changed;
}

Drawing drawing_of(const Given& given, std::size_t sample, const Prediction& prediction, int longest_side) {
  const GivenPhotos& photos = given.photos.value();
  Drawing drawing(photos.files.rows(sample, 1).strings().front(), parse_preprocessing(photos.preprocessing),
                  longest_side);
  if (prediction.class_at) drawing.tint(prediction.class_at);
  if (prediction.boxes) drawing.frame(*prediction.boxes);
  return drawing;
}

}  // namespace bakeoff
