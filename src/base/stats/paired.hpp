// These functions give 95% intervals on the change between two candidates that answered the same samples.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

namespace bakeoff {

struct Interval {
  double value = 0;
  double low = 0;
  double high = 0;
};

/// Returns the change in the share that is right, from the samples on which the two differ. This is Bonett
/// and Price's (2012) adjusted Wald interval, which keeps a width when no sample differs.
Interval paired_share_change(std::uint64_t gained, std::uint64_t lost, std::uint64_t samples);

/// The upper tail of the binomial distribution.
double chance_of_at_least(std::uint64_t hits, std::uint64_t trials, double rate);

/// Returns Student's interval on the mean, or nothing with fewer than two values or one that is not finite.
std::optional<Interval> mean_interval(const std::vector<double>& values);

/// Returns Wilson's interval on a share.
Interval share_interval(std::uint64_t hits, std::uint64_t trials);

/// It gives some figures of the samples, each of which counts as often as its weight says. A figure that does
/// not exist under those weights is NaN.
using Statistic = std::function<std::vector<double>(std::span<const double> weights)>;

struct Estimate {
  Interval own;
  std::optional<Interval> change;  ///< This is the candidate's less the reference's.
};

/// Takes each figure's standard error from a bootstrap over the samples, in which the candidate and the
/// `reference`, if there is one, get the same draws. The draws are the same in every call.
std::vector<Estimate> bootstrap(std::size_t samples, const Statistic& own, const Statistic& reference = {});

/// Returns the interval with its ends kept within what the figure can be.
Interval clamped(Interval interval, double least, double most);

}  // namespace bakeoff
