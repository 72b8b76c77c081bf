// A feed gives the inputs of a workload's calls: the user's values where there are any, and else seeded ones.
#pragma once

#include <algorithm>

#include "inputs/workload/workload.hpp"

namespace bakeoff {

/// Calls are made on demand, and the same index always gives the same bytes. The arguments must outlive it.
class Feed {
 public:
  Feed(std::span<const TensorSpec> specs, const Given& given, const Workload& workload, std::uint64_t seed)
      : specs_(specs), given_(given), workload_(workload), seed_(seed) {}

  /// The same, but if `by_name`, its calls hold the paths of photos in place of their pixels.
  Feed naming_photos(bool by_name) const {
    Feed other = *this;
    other.names_photos_ = by_name;
    return other;
  }

  /// Returns how many different calls there are; at least one.
  std::size_t size() const;
  /// Past `size()`, samples go on until they start over.
  Tensors call(std::size_t index) const;
  Tensor input(std::size_t input, std::size_t call) const;
  /// Returns whether the call takes its state from the one before it. `call` has the first state for it.
  bool continues_stream(std::size_t call) const;
  /// Returns several calls, with each input's tensors joined along axis 0.
  Tensors calls(std::size_t first, std::size_t count) const;
  /// Every value that an input takes, once, in pieces that are whole samples or whole calls.
  void each_piece(std::size_t input, const std::function<void(Tensor)>& take) const;

  std::int64_t batch() const { return std::max<std::int64_t>(1, workload_.batch); }
  /// Returns how many different samples the calls hold.
  std::size_t samples() const;
  const Given& given() const { return given_; }
  const std::optional<Labels>& labels() const { return given_.labels; }
  bool has_photos() const { return given_.photos.has_value(); }
  bool has_expected() const { return !given_.expected.empty(); }
  bool has_generated() const { return !std::ranges::all_of(given_.inputs, &GivenInput::has_values); }
  /// Returns where the values come from, in a few words.
  std::string origin() const;

 private:
  const Array* samples_of(std::size_t input) const;
  Tensor generate(std::size_t input, std::size_t call) const;

  std::span<const TensorSpec> specs_;  ///< These say how to generate the inputs that have no values.
  const Given& given_;
  const Workload& workload_;
  std::uint64_t seed_;
  bool names_photos_ = false;
};

}  // namespace bakeoff
