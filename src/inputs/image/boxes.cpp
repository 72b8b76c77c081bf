#include "inputs/image/boxes.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace bakeoff {

double shared_area(const Box& one, const Box& other) {
  const double width = double{std::min(one.right, other.right)} - std::max(one.left, other.left);
  const double height = double{std::min(one.bottom, other.bottom)} - std::max(one.top, other.top);
  return width > 0 && height > 0 ? width * height : 0;
}

double iou(const Box& one, const Box& other) {
  const double shared = shared_area(one, other);
  return shared > 0 ? shared / (one.area() + other.area() - shared) : 0;
}

Boxes suppressed(Boxes boxes, const Suppression& suppression) {
  std::erase_if(boxes, [&](const Box& box) {
    return !(box.score > suppression.min_score) || !std::isfinite(box.area() + box.score);
  });
  std::stable_sort(boxes.begin(), boxes.end(),
                   [](const Box& one, const Box& other) { return one.score > other.score; });
  boxes.resize(std::min(boxes.size(), max_candidate_boxes));
  Boxes kept;
  for (const Box& box : boxes) {
    const auto hides_it = [&](const Box& better) {
      return better.number == box.number && iou(better, box) > suppression.iou;
    };
    if (kept.size() == suppression.most) break;
    if (suppression.iou >= 1 || std::ranges::none_of(kept, hides_it)) kept.push_back(box);
  }
  return kept;
}

Box in_photo(Box box, const Placement& placement) {
  for (float* x : {&box.left, &box.right}) *x = static_cast<float>(placement.across.to_photo(*x));
  for (float* y : {&box.top, &box.bottom}) *y = static_cast<float>(placement.down.to_photo(*y));
  return box;
}

Box clipped(Box box, Size size) {
  for (float* x : {&box.left, &box.right}) *x = std::clamp(*x, 0.0F, static_cast<float>(size.width));
  for (float* y : {&box.top, &box.bottom}) *y = std::clamp(*y, 0.0F, static_cast<float>(size.height));
  return box;
}

}  // namespace bakeoff
