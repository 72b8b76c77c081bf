// The inputs of a workload's calls: the user's values where there are any, seeded ones elsewhere.
#pragma once

#include "data/workload.hpp"

namespace bakeoff {

/// Calls are made on demand, and the same index always gives the same bytes. The arguments must outlive it.
class Feed {
 public:
  Feed(const ModelDescription& model, const Given& given, const Workload& workload, std::uint64_t seed)
      : model_(model), given_(given), workload_(workload), seed_(seed) {}

  /// How many different calls there are; at least one.
  std::size_t size() const;
  /// Past `size()`, samples go on until they start over.
  Tensors call(std::size_t index) const;
  /// One for each sample, if the user gave any.
  const std::optional<Tensor>& labels() const { return given_.labels; }
  /// Where the values come from, in a few words.
  std::string origin() const;

 private:
  Tensor generate(std::size_t input, std::size_t call) const;

  const ModelDescription& model_;
  const Given& given_;
  const Workload& workload_;
  std::uint64_t seed_;
};

}  // namespace bakeoff
