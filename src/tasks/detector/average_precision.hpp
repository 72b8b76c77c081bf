// This file computes COCO's average precision, as pycocotools does for boxes of all sizes.
#pragma once

#include <cstdint>
#include <map>
#include <span>

#include "inputs/image/boxes.hpp"

namespace bakeoff {

struct TrueBox {
  Box box;
  bool is_crowd = false;  ///< It need not be found, and a box inside it is not wrong.
};
using TrueBoxes = std::vector<TrueBox>;

/// It matches each photo's boxes with the true ones once, and then scores any weighting of the photos.
class BoxMatches {
 public:
  /// With `pools_classes`, a box must still have the right class, but all classes share one curve.
  BoxMatches(std::span<const TrueBoxes> truths, std::span<const Boxes> found, bool pools_classes = false);

  /// Returns the mean AP over IoU from 0.5 to 0.95, then that at 0.5, and then each class's AP. Each is NaN
  /// where there is no true box.
  std::vector<double> average_precisions(std::span<const double> weights) const;
  /// Returns the classes in that order, each with its count of true boxes.
  std::vector<std::pair<int, std::size_t>> classes() const;

 private:
  struct Match {
    float score = 0;
    std::uint32_t photo = 0;
    unsigned hits = 0, crowds = 0;  ///< Each has a bit for each threshold.
  };
  struct Curve {
    std::vector<Match> matches;       ///< The best come first.
    std::vector<std::size_t> truths;  ///< Each true box has its photo here.
  };

  static double area_under(const Curve& curve, unsigned threshold, std::span<const double> weights,
                           double truths);

  std::map<int, Curve> curves_;
};

}  // namespace bakeoff
