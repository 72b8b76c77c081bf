// A recipe makes up values for an input that the user gave none for.
#pragma once

#include <string>

#include "inputs/model/description.hpp"

namespace bakeoff {

/// Generated calls repeat after this many.
inline constexpr std::size_t generated_calls = 4;

bool is_sample_rate(const TensorSpec& spec);

class Recipe {
 public:
  /// `spec` must outlive it.
  Recipe(const TensorSpec& spec, DType dtype);

  /// Returns why only the user can give the values; empty if they can be made up.
  const std::string& refusal() const { return refusal_; }
  /// Returns what to type after "--input NAME=" where they cannot.
  std::string suggestion() const;
  std::string describe() const;
  /// Returns whether the values follow from something in the model, and so deserve a word in the report.
  bool is_particular() const { return kind_ != Kind::reals; }

  Tensor make(const Shape& shape, std::size_t call, std::uint64_t seed) const;

 private:
  enum class Kind { reals, whole_numbers, mask, categories };

  const TensorSpec& spec_;
  DType dtype_;
  Kind kind_ = Kind::whole_numbers;
  double low_ = 0, high_ = 1;
  Tensor categories_;
  std::string refusal_, reason_;
};

}  // namespace bakeoff
