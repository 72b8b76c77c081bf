// These functions give order statistics and Student's t.
#pragma once

#include <cstdint>
#include <vector>

namespace bakeoff {

/// Interpolates between neighbours, as NumPy's default does. `values` must not be empty.
double quantile(std::vector<double> values, double probability);
double median(std::vector<double> values);
double mean(const std::vector<double>& values);
/// Returns the sum of the squared distances from the mean.
double sum_of_squares(const std::vector<double>& values);

struct TrimmedMean {
  double value = 0;
  double variance = 0;  ///< Its squared standard error; NaN with fewer than three values.
};

/// Drops a quarter of the values at each end. The variance is Yuen's (1974), from the winsorised values.
TrimmedMean trimmed_mean(std::vector<double> values);

double student_t_quantile(double probability, double degrees_of_freedom);

/// The calls needed before a tail percentile means anything (MLPerf's early-stopping bounds).
inline constexpr std::uint64_t calls_for_p90 = 64;
inline constexpr std::uint64_t calls_for_p99 = 662;

}  // namespace bakeoff
