// These types find which of a detector's classes each class of the labelled boxes is.
#pragma once

#include "tasks/detector/detector.hpp"

namespace bakeoff {

/// Each box that the model finds where a labelled one lies votes for the numberings that give them one class.
class BoxNumbering {
 public:
  /// `classes` is how many the model has, or 0 if that is not known. Throws InputError if no numbering fits.
  BoxNumbering(const Labels& labels, std::size_t classes);

  void add(std::size_t sample, const Boxes& found);
  bool is_settled() const;
  /// Among equals it is the likeliest.
  Binding best() const;

 private:
  const Labels& labels_;
  std::vector<Binding> bindings_;
  std::vector<std::size_t> votes_;
};

/// Gives the boxes the model's classes, and leaves out those of classes that it does not have.
Labels bound_boxes(Labels labels, const Binding& binding);

}  // namespace bakeoff
