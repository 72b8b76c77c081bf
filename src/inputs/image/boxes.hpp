// A box is what a detector finds. This file suppresses overlapping ones, and takes them back to the photo.
#pragma once

#include <vector>

#include "inputs/image/placement.hpp"

namespace bakeoff {

struct Box {
  float left = 0, top = 0, right = 0, bottom = 0;
  float score = 0;
  int number = 0;  ///< This is its class.

  double area() const { return (double{right} - left) * (double{bottom} - top); }
};
using Boxes = std::vector<Box>;

double shared_area(const Box& one, const Box& other);
double iou(const Box& one, const Box& other);

struct Suppression {
  double min_score = 0.25;
  double iou = 0.6;  ///< A box that overlaps a better one of its class by more than this is dropped.
  std::size_t most = 1000;
};

/// Only this many of the best boxes enter the suppression.
inline constexpr std::size_t max_candidate_boxes = 1000;

/// Returns the boxes that stay, the best first. Those with a score or a corner that is not finite are
/// dropped.
Boxes suppressed(Boxes boxes, const Suppression& suppression);

/// Takes a box from the tensor's pixels to those of the upright photo.
Box in_photo(Box box, const Placement& placement);
Box clipped(Box box, Size size);

}  // namespace bakeoff
