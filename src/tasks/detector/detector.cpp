#include "tasks/detector/detector.hpp"

#include <algorithm>
#include <cmath>

#include "base/core/lists.hpp"
#include "base/core/units.hpp"
#include "base/stats/summary.hpp"
#include "tasks/detector/head_choice.hpp"

namespace bakeoff {
namespace {

constexpr double default_least_ap = 0.8;
constexpr double scoring_min_score = 0.01;
constexpr std::size_t most_scored_boxes = 100;
/// The reference's best boxes stand for the truth: this many a photo, taken from whichever photos have them.
constexpr std::size_t true_boxes_a_photo = 5;
constexpr std::size_t answer_columns = 6;
/// AP goes by the order of the scores alone, and an application by a threshold on them.
constexpr double most_score_change = 0.25;

/// A box is kept if one of its class covers it, with at least half of its score.
bool is_kept(const Box& box, const Boxes& others) {
  return std::ranges::any_of(others, [&](const Box& other) {
    return other.number == box.number && other.score >= box.score / 2 && iou(box, other) >= 0.5;
  });
}

/// Returns the median relative change in the scores of the true boxes that were found again.
double score_change(const std::vector<TrueBoxes>& truths, const std::vector<Boxes>& found) {
  std::vector<double> changes;
  for (std::size_t photo = 0; photo < truths.size(); ++photo) {
    for (const TrueBox& truth : truths[photo]) {
      double least = HUGE_VAL;
      for (const Box& box : found[photo]) {
        if (box.number == truth.box.number && iou(box, truth.box) >= 0.5)
          least = std::min<double>(least, std::abs(box.score / truth.box.score - 1));
      }
      if (least < HUGE_VAL) changes.push_back(least);
    }
  }
  return changes.empty() ? 0 : median(changes);
}

std::vector<TrueBoxes> best_boxes(const std::vector<Boxes>& found) {
  std::vector<float> scores;
  for (const Boxes& boxes : found) append(scores, mapped(boxes, &Box::score));
  std::ranges::sort(scores, std::greater{});
  const float least =
      scores.empty() ? 0 : scores[std::min(scores.size(), true_boxes_a_photo * found.size()) - 1];
  return mapped(found, [&](const Boxes& boxes) {
    TrueBoxes best;
    for (const Box& box : boxes) {
      if (box.score >= least) best.push_back({box});
    }
    return best;
  });
}

/// A box without an area overlaps nothing, not even itself.
Boxes solid_boxes(const Answer& answer) {
  Boxes boxes = boxes_in(answer);
  std::erase_if(boxes, [](const Box& box) { return !(iou(box, box) > 0); });
  return boxes;
}

Statistic ap_statistic(BoxMatches matches) {
  return std::bind_front(&BoxMatches::average_precisions, std::move(matches));
}

class Detector final : public Task {
 public:
  Detector(const TaskQuestion& question, const Head& its_head)
      : frames_(question.given, its_head.size),
        names_(question.class_names()),
        suppression_(suppression_for(its_head, question.request, false)) {
    head = its_head;
    // The names may count a background that the head leaves out.
    if (its_head.has_background && names_.size() == its_head.columns) names_.erase(names_.begin());
  }

  Answer read(const Sample& sample) const override {
    const Placement placement = frames_.placement_of(sample.index);
    Answer answer;
    for (const Box& given : sample.boxes) {
      const Box box = head->is_in_photo ? given : in_photo(given, placement);
      append(answer,
             std::array{box.left, box.top, box.right, box.bottom, box.score, static_cast<float>(box.number)});
    }
    return answer;
  }

  void compare(AnswerComparison& comparison) const override {
    const std::vector<TrueBoxes> truths = best_boxes(mapped(comparison.reference, solid_boxes));
    const std::vector<Boxes> found = mapped(comparison.own, solid_boxes);
    PartTally classes, regions, sizes;
    std::size_t count = 0;
    for (std::size_t photo = 0; photo < truths.size(); ++photo) {
      const Size size = frames_.size_of(photo);
      for (const TrueBox& truth : truths[photo]) {
        const Box& box = truth.box;
        const bool kept = is_kept(box, found[photo]);
        const double share = box.area() / size.width / size.height;
        classes.add("best boxes of " + class_in_words(names_, static_cast<std::size_t>(box.number)), kept);
        regions.add("best boxes " + region_at((box.left + box.right) / 2.0 / size.width,
                                              (box.top + box.bottom) / 2.0 / size.height),
                    kept);
        sizes.add(share < 0.01  ? "best small boxes"
                  : share < 0.1 ? "best boxes of medium size"
                                : "best large boxes",
                  kept);
        ++count;
      }
    }
    if (count == 0)
      return comparison.finding.doubt(
          "the reference finds no object in the samples; give --data photos that have some");
    const Statistic ap = ap_statistic({truths, found, true});
    comparison.hold_above("ap", clamped(bootstrap(truths.size(), ap).front().own, 0, 1),
                          comparison.least_agreement(default_least_ap));
    for (const PartTally* tally : {&classes, &regions, &sizes})
      comparison.check_parts(*tally, "class, region or size of object");
    if (const double change = score_change(truths, found),
        limit = most_score_change * comparison.limits.strictness;
        change > limit && count >= min_telling_samples)
      comparison.fail(fmt::format(
          "changes the scores of the best boxes by {:.0f}% in the median, over the limit of {:.3g}%",
          100 * change, 100 * limit));
    if (count < comparison.limits.enough_samples.value_or(need.least))
      comparison.finding.doubt(
          fmt::format("the reference finds only {} in the samples; give --data photos that have more",
                      count_of(count, "object")));
  }

  /// It adds up the scores of the boxes that only one side has.
  double distance(const Answer& reference, const Answer& own) const override {
    double sum = 0;
    for (const auto& [one, other] : {std::pair(&reference, &own), std::pair(&own, &reference)}) {
      const Boxes others = boxes_in(*other);
      for (const Box& box : solid_boxes(*one))
        sum += box.score > suppression_.min_score && !is_kept(box, others) ? box.score : 0;
    }
    return sum;
  }

  Prediction predict(const Answer& answer, std::size_t sample, std::size_t /*top*/) const override {
    Prediction prediction{.boxes = Boxes{}};
    for (const Box& box : boxes_in(answer)) {
      const auto number = static_cast<std::size_t>(box.number);
      if (!(box.score > suppression_.min_score)) continue;
      prediction.boxes->push_back(clipped(box, frames_.size_of(sample)));
      prediction.box_names.push_back(number < names_.size() ? names_[number] : "");
    }
    return prediction;
  }

  std::string describe(TaskFile& file) const override {
    file.head = head;
    file.suppression = suppression_;
    file.class_names = names_;
    return "";
  }

 private:
  PhotoFrames frames_;
  std::vector<std::string> names_;
  Suppression suppression_;
};

class BoxMetric final : public Metric {
 public:
  explicit BoxMetric(const Labels& labels) : names_(labels.names) {
    usual_drop = 0.02;
    least_samples = 64;
    for (std::size_t sample = 0; sample < labels.size(); ++sample)
      truths_.push_back(true_boxes(labels, sample));
  }

  Accuracy score(const Answers& marks, const Answers* reference) const override {
    const BoxMatches matches(truths_, mapped(marks, boxes_in));
    const auto estimates =
        bootstrap(marks.size(), ap_statistic(matches),
                  reference != nullptr ? ap_statistic({truths_, mapped(*reference, boxes_in)}) : Statistic{});
    Accuracy accuracy =
        Accuracy::of({share_figure("map", estimates[0]), share_figure("map50", estimates[1])}, marks.size());
    for (const auto& [number, count] : matches.classes())
      accuracy.classes.push_back(share_figure(class_name(names_, static_cast<std::size_t>(number)),
                                              estimates[2 + accuracy.classes.size()], count));
    return accuracy;
  }

  Trust trust(const Answers& reference) const override {
    constexpr double least_map50 = 0.05;
    const double map50 = BoxMatches(truths_, mapped(reference, boxes_in))
                             .average_precisions(std::vector<double>(truths_.size(), 1))[1];
    if (map50 >= least_map50 || std::isnan(map50)) return {map50 >= least_map50};
    return {
        false,
        fmt::format("the reference finds almost none of the labelled boxes (mAP50 {:.1f}%); the likely "
                    "causes are photos that are not preprocessed as in training (give --preset), the wrong "
                    "head (give --decode), and classes that the model numbers otherwise (give --class-names)",
                    100 * map50)};
  }

 private:
  std::vector<std::string> names_;
  std::vector<TrueBoxes> truths_;
};

}  // namespace

std::unique_ptr<Task> as_detector(const TaskQuestion& question) {
  const auto choice = choose_head(question);
  if (!choice) return nullptr;
  auto task = std::make_unique<Detector>(question, choice->head);
  task->kind = TaskKind::detector;
  for (const std::size_t output : choice->head.outputs) {
    if (!contains(task->outputs, output)) task->outputs.push_back(output);
  }
  task->why = choice->why;
  task->need.least = 64;
  return task;
}

Suppression suppression_for(const Head& head, const TaskRequest& request, bool is_for_scoring) {
  const Suppression usual;
  return {request.min_score.value_or(is_for_scoring ? scoring_min_score : usual.min_score),
          request.nms_iou.value_or(head.overlaps() ? usual.iou : 1),
          is_for_scoring ? most_scored_boxes : usual.most};
}

std::unique_ptr<Metric> box_metric(const Labels& labels) { return std::make_unique<BoxMetric>(labels); }

Boxes boxes_in(const Answer& answer) {
  Boxes boxes;
  for (std::size_t at = 0; at + answer_columns <= answer.size(); at += answer_columns)
    boxes.push_back({answer[at], answer[at + 1], answer[at + 2], answer[at + 3], answer[at + 4],
                     static_cast<int>(answer[at + 5])});
  return boxes;
}

TrueBoxes true_boxes(const Labels& labels, std::size_t sample) {
  const Answer rows = narrowed(labels.read(labels.position_of(sample)).numbers());
  TrueBoxes truths;
  for (std::size_t at = 0; at < rows.size(); at += box_label_columns)
    truths.push_back({{rows[at], rows[at + 1], rows[at + 2], rows[at + 3], 1,
                       static_cast<int>(std::clamp(rows[at + 4], -1e9F, 1e9F))},
                      rows[at + 5] != 0});
  return truths;
}

}  // namespace bakeoff
