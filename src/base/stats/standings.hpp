// Standings turn the slices of a race into ratios, intervals and ranks. docs/method.md gives the reasoning.
#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <vector>

namespace bakeoff {

/// A round has the log of each candidate's median call in its slice, or NaN if it had no slice.
using Round = std::vector<double>;

/// The rounds that followed one fresh launch of each candidate.
struct Generation {
  std::vector<Round> rounds;
  bool interleaved = true;  ///< If the candidates took turns instead, a round's slices lie far apart in time.
  /// These say which inputs each round timed, where they differ in cost as photos do. There may be none.
  std::vector<std::size_t> inputs;
  /// These are for a figure that no one slice can give, such as p99: each candidate's from all its slices,
  /// and then from resamples of the rounds, or NaN for too few calls. If there are any, they count in place
  /// of `rounds`.
  std::vector<Round> pooled;
  /// Other programs may have raised each value of `rounds` by up to this much. There may be none.
  std::vector<Round> stretches;

  double stretch(std::size_t round, std::size_t candidate) const {
    return round < stretches.size() ? stretches[round][candidate] : 0;
  }
};

/// The constants that a verdict depends on. The record keeps them, and one that it lacks has the value given
/// here; judging_for() has those of a new race.
struct Judging {
  double margin = 0.03;              ///< A smaller difference is a tie.
  double launch_spread = 0.01;       ///< The prior for how much one launch differs from the next.
  double turn_spread = 0.05;         ///< That prior for candidates that take turns.
  double early_half_width = 0.06;    ///< No interval is narrower before the third generation.
  int first_verdict_generation = 1;  ///< Before this generation, only a factor of two is called.
  /// By chance alone, the quiet rounds' estimate is off by this many of the estimate's own variances.
  double chance_shift = 0;
};

enum class Outcome { faster, slower, tie, unresolved };

/// One candidate's time over another's, on the log scale.
struct Comparison {
  double estimate = 0;
  double half_width = 0;
  int generations = 0;
  bool load_dependent = false;  ///< The machine's load leaves more doubt than the rest of the noise does.
  Outcome outcome = Outcome::unresolved;
};

/// How one candidate fared against another at its best, on the log scale.
struct Shortfall {
  std::size_t rounds = 0;  ///< The interleaved ones that they shared.
  double least_gap = HUGE_VAL;
  double least_time = HUGE_VAL;
};

enum class Rank { best, tie, unresolved, slower };

class Standings {
 public:
  /// `generations` must outlive it. `candidates` counts all that were timed; intervals widen with it.
  Standings(const std::vector<Generation>& generations, std::size_t candidates, const Judging& judging)
      : generations_(generations), candidates_(candidates), judging_(judging) {}

  /// Returns nothing if the two never shared a round.
  std::optional<Comparison> compare(std::size_t candidate, std::size_t against) const;

  Shortfall shortfall(std::size_t loser, std::size_t winner) const;

  /// Returns those of `eligible` that no other in it beats. There is at least one unless `eligible` is empty.
  std::vector<std::size_t> unbeaten(const std::vector<std::size_t>& eligible) const;
  /// The one in `eligible` whose worst comparison is best.
  std::size_t leader(const std::vector<std::size_t>& eligible) const;
  /// The leader of the unbeaten; but among those that it cannot be told from, the one with the least
  /// `median_s`, so that a table's best row is its fastest.
  std::size_t best(const std::vector<std::size_t>& eligible, const std::vector<double>& median_s) const;
  Rank rank(std::size_t candidate, std::size_t best) const;
  /// The same, but one that any other in `eligible` beats is slower too, since the race dropped it for that.
  Rank rank_in(const std::vector<std::size_t>& eligible, std::size_t candidate, std::size_t best) const;

 private:
  const std::vector<Generation>& generations_;
  std::size_t candidates_;
  Judging judging_;
};

}  // namespace bakeoff
