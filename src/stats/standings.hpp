// From the slices of a race to ratios, intervals and ranks. docs/method.md gives the reasoning.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace bakeoff {

/// For each entrant, the log of its slice's median call; NaN if it had no slice.
using Round = std::vector<double>;

/// The rounds that followed one fresh launch of each entrant.
struct Generation {
  std::vector<Round> rounds;
  bool interleaved =
      true;  ///< False if the entrants took turns, so that a round's slices lie far apart in time.
  /// For each round, which inputs it timed, where they differ in cost as photos do. May be empty.
  std::vector<std::size_t> inputs;
  /// For a figure that no one slice can give, such as p99: each entrant's from all its slices, and then from
  /// resamples of the rounds. NaN where it had too few calls. If there are any, they count in place of
  /// `rounds`.
  std::vector<Round> pooled;
};

/// The constants that a verdict depends on. The record keeps them.
struct Judging {
  double margin = 0.03;              ///< A smaller difference is a tie.
  double launch_spread = 0.01;       ///< Prior for how much one launch differs from the next.
  double turn_spread = 0.05;         ///< The same when entrants take turns.
  double early_half_width = 0.06;    ///< No interval is narrower before the third generation.
  int first_verdict_generation = 1;  ///< Before it, only a factor of two is called.
};

enum class Outcome { faster, slower, tie, unresolved };

/// One entrant's time over another's, on the log scale.
struct Comparison {
  double estimate = 0;
  double half_width = 0;
  int generations = 0;
  bool load_dependent = false;  ///< Quiet and busy rounds disagree by more than the rest of the noise.
  Outcome outcome = Outcome::unresolved;
};

enum class Rank { best, tie, unresolved, slower };

class Standings {
 public:
  /// `generations` must outlive it. `entrants` counts all that were timed; intervals widen with it.
  Standings(const std::vector<Generation>& generations, std::size_t entrants, const Judging& judging)
      : generations_(generations), entrants_(entrants), judging_(judging) {}

  /// Nothing if the two never shared a round.
  std::optional<Comparison> compare(std::size_t entrant, std::size_t against) const;

  /// Those of `field` that no other in it beats. Never empty unless `field` is.
  std::vector<std::size_t> unbeaten(const std::vector<std::size_t>& field) const;
  /// The one in `field` whose worst comparison is best.
  std::size_t leader(const std::vector<std::size_t>& field) const;
  /// The leader of the unbeaten; but among those that it cannot be told from, the one with the least
  /// `median_s`, so that a table's best row is its fastest.
  std::size_t best(const std::vector<std::size_t>& field, const std::vector<double>& median_s) const;
  Rank rank(std::size_t entrant, std::size_t best) const;

 private:
  const std::vector<Generation>& generations_;
  std::size_t entrants_;
  Judging judging_;
};

}  // namespace bakeoff
