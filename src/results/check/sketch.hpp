// A sketch is a few numbers that stand for tensors, so that records can tell if two runs saw the same values.
#pragma once

#include "base/core/tensor.hpp"

namespace bakeoff {

/// Each tensor has a count sketch (Charikar, Chen and Farach-Colton, 2002), which keeps L2 distances to
/// within about a third.
using Sketch = std::vector<std::vector<double>>;

/// Generated inputs go through each machine's own logarithms, and so may differ in their last bit.
inline constexpr double same_inputs_distance = 1e-5;

Sketch sketch_of(const Tensors& tensors);

/// Sketches a series of calls at several lengths, since two runs need not get equally far in it.
class Sketcher {
 public:
  void add(const Tensors& call);
  const Sketch& first() const { return first_; }
  /// Returns sketches of the first 4, 16 and 64 calls together, as far as there were as many.
  const std::vector<Sketch>& longer() const { return longer_; }

 private:
  Sketch sums_, first_;
  std::vector<Sketch> longer_;
  std::uint64_t calls_ = 0;
};

/// An estimate of the largest relative L2 error among the tensors; infinity if their counts differ.
double sketch_distance(const Sketch& expected, const Sketch& actual);
/// The largest over the lengths that both have.
double sketch_distance(const std::vector<Sketch>& expected, const std::vector<Sketch>& actual);

}  // namespace bakeoff
