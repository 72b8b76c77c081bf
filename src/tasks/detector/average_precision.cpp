#include "tasks/detector/average_precision.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/core/lists.hpp"

namespace bakeoff {
namespace {

constexpr unsigned iou_thresholds = 10;
constexpr int recall_steps = 100;

/// It rounds as NumPy's linspace does, since a box can lie exactly on a threshold.
double iou_threshold(unsigned index) {
  return index + 1 == iou_thresholds ? 0.95 : 0.5 + index * ((0.95 - 0.5) / (iou_thresholds - 1));
}

}  // namespace

BoxMatches::BoxMatches(std::span<const TrueBoxes> truths, std::span<const Boxes> found, bool pools_classes) {
  for (std::size_t photo = 0; photo < truths.size(); ++photo) {
    const TrueBoxes& wanted = truths[photo];
    for (const TrueBox& truth : wanted) {
      if (!truth.is_crowd) curves_[pools_classes ? 0 : truth.box.number].truths.push_back(photo);
    }
    Boxes boxes = found[photo];
    std::stable_sort(boxes.begin(), boxes.end(),
                     [](const Box& one, const Box& other) { return one.score > other.score; });
    std::vector<unsigned> taken(wanted.size());
    for (const Box& box : boxes) {
      const auto overlaps = mapped(wanted, [&](const TrueBox& truth) {
        return truth.box.number != box.number ? 0
               : truth.is_crowd               ? shared_area(box, truth.box) / box.area()
                                              : iou(box, truth.box);
      });
      Match match{box.score, static_cast<std::uint32_t>(photo)};
      for (unsigned threshold = 0; threshold < iou_thresholds; ++threshold) {
        const unsigned bit = 1U << threshold;
        std::size_t best = SIZE_MAX;
        bool is_in_crowd = false;
        for (std::size_t index = 0; index < wanted.size(); ++index) {
          if (!(overlaps[index] >= iou_threshold(threshold)) || (taken[index] & bit) != 0) continue;
          is_in_crowd = is_in_crowd || wanted[index].is_crowd;
          if (!wanted[index].is_crowd && (best == SIZE_MAX || overlaps[index] >= overlaps[best]))
            best = index;
        }
        if (best != SIZE_MAX) taken[best] |= bit;
        (best != SIZE_MAX ? match.hits : match.crowds) |= best != SIZE_MAX || is_in_crowd ? bit : 0;
      }
      curves_[pools_classes ? 0 : box.number].matches.push_back(match);
    }
  }
  std::erase_if(curves_, [](const auto& entry) { return entry.second.truths.empty(); });
  for (auto& [number, curve] : curves_)
    std::stable_sort(curve.matches.begin(), curve.matches.end(),
                     [](const Match& one, const Match& other) { return one.score > other.score; });
}

/// It averages the best precision that is reached at or beyond each of 101 recalls.
double BoxMatches::area_under(const Curve& curve, unsigned threshold, std::span<const double> weights,
                              double truths) {
  std::array<double, recall_steps + 1> precisions{};
  double hits = 0, all = 0;
  std::size_t step = 0;
  for (const Match& match : curve.matches) {
    const double weight = weights[match.photo];
    if (weight == 0 || (match.crowds >> threshold & 1) != 0) continue;
    all += weight;
    if ((match.hits >> threshold & 1) == 0) continue;
    hits += weight;
    while (step < recall_steps && static_cast<double>(step + 1) * (1.0 / recall_steps) <= hits / truths)
      ++step;
    precisions.at(step) = std::max(precisions.at(step), hits / all);
  }
  double sum = 0, best = 0;
  std::ranges::reverse(precisions);
  for (const double precision : precisions) sum += best = std::max(best, precision);
  return sum / static_cast<double>(precisions.size());
}

std::vector<double> BoxMatches::average_precisions(std::span<const double> weights) const {
  std::vector<double> figures(2);
  double classes = 0;
  for (const auto& [number, curve] : curves_) {
    double truths = 0, sum = 0;
    for (const std::size_t photo : curve.truths) truths += weights[photo];
    for (unsigned threshold = 0; truths > 0 && threshold < iou_thresholds; ++threshold) {
      sum += area_under(curve, threshold, weights, truths);
      if (threshold == 0) figures[1] += sum;
    }
    figures[0] += sum / iou_thresholds;
    figures.push_back(truths > 0 ? sum / iou_thresholds : NAN);
    classes += truths > 0 ? 1 : 0;
  }
  figures[0] /= classes;
  figures[1] /= classes;
  return figures;
}

std::vector<std::pair<int, std::size_t>> BoxMatches::classes() const {
  return mapped(curves_,
                [](const auto& entry) { return std::pair(entry.first, entry.second.truths.size()); });
}

}  // namespace bakeoff
