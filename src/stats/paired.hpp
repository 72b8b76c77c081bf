// 95% intervals on the change between two candidates that answered the same samples.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace bakeoff {

struct Interval {
  double value = 0;
  double low = 0;
  double high = 0;
};

/// Of the share that is right, from the samples on which the two differ. This is Bonett and Price's (2012)
/// adjusted Wald interval, which keeps a width when no sample differs.
Interval paired_share_change(std::uint64_t gained, std::uint64_t lost, std::uint64_t samples);

/// Student's interval on the mean. Nothing with fewer than two values, or one that is not finite.
std::optional<Interval> mean_interval(const std::vector<double>& values);

}  // namespace bakeoff
