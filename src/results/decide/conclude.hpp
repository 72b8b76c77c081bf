// Concluding derives every figure and verdict of a record from its raw samples.
#pragma once

#include "results/record/record.hpp"

namespace bakeoff {

/// Sets each row's latency, ratios, rank and break-even, and the record's warnings and decisions. It reads
/// nothing but the record, so running it on a stored one recomputes the verdict.
void conclude(Record& record);

/// Returns what was wrong with the machine while it measured, each with what to do about it.
std::vector<std::string> warnings_for(const Record& record);

/// Returns those warnings that are of the machine's wandering speed, which moves times and not ratios.
std::vector<std::string> drift_warnings(const Record& record);
/// Returns those warnings that say that other work competed for the CPUs.
std::vector<std::string> load_warnings(const Record& record);

/// The two rows are different ones of one workload. There is no ratio if they never raced each other.
std::optional<Ratio> ratio_between(const Record& record, const Row& row, const Row& against);

/// Returns whether the race showed `row` to be slower than `against`.
bool is_shown_slower(const Record& record, const Row& row, const Row& against);

/// Where a row stands among some of those that it raced.
struct Placing {
  std::size_t row = 0;
  Rank rank = Rank::best;
  std::optional<Ratio> ratio;  ///< This is its time over the best of them.
};

/// Ranks these timed rows of one race as if no other could win. The best comes first, then the nearest.
std::vector<Placing> placings_among(const Record& record, const std::vector<std::size_t>& rows);

}  // namespace bakeoff
