// A drawing is a photo with a model's answer painted on it.
#pragma once

#include <functional>
#include <string>

#include "inputs/image/boxes.hpp"

namespace bakeoff {

class Drawing {
 public:
  /// The photo is turned as `settings` say, and shrunk until no side is longer than `longest_side`. Throws
  /// InputError.
  Drawing(const std::string& path, const Preprocessing& settings, int longest_side);

  /// Tints each pixel with its class's colour. `class_at` takes a position in the photo, and classes below 1
  /// stay as they are.
  void tint(const std::function<int(double x, double y)>& class_at);
  /// Frames each box in its class's colour, and tags it with its place in the list from 1.
  void frame(const Boxes& boxes);

  std::string png() const;

 private:
  using Rgb = std::array<unsigned, 3>;

  void paint(Window window, const Rgb& colour, unsigned percent = 100);
  void tag(int left, int top, std::size_t number, const Rgb& colour, int dot);

  Preprocessing settings_;
  Tensor pixels_;
  double scale_ = 1;
};

}  // namespace bakeoff
