// A scenario says how the application calls the model, and which figure it wants to be best.
#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace bakeoff {

enum class Pattern { back_to_back, paced, throughput, server, sustained };
enum class Goal { median, p90, p99, throughput };

inline constexpr std::array<std::string_view, 5> pattern_names{"back-to-back", "paced", "throughput",
                                                               "server", "sustained"};
inline constexpr std::array<std::string_view, 4> goal_names{"median", "p90", "p99", "throughput"};

inline std::string_view name_of(Pattern pattern) { return pattern_names[static_cast<std::size_t>(pattern)]; }
inline std::string_view name_of(Goal goal) { return goal_names[static_cast<std::size_t>(goal)]; }

/// However short the time, each candidate gets this many slices, of at least one call each.
inline constexpr int least_slices = 3;

struct Scenario {
  Pattern pattern = Pattern::back_to_back;
  Goal goal = Goal::median;
  std::optional<double> rate;         ///< The unit is calls a second.
  std::optional<double> p99_bound_s;  ///< A server is to find the highest rate that holds this.
  std::optional<double> duration_s;   ///< A sustained turn lasts this long.
  std::optional<double> frame_s;      ///< A call takes this much new sound, and its p99 is set beside that.
  bool picks_batch = false;           ///< Batch sizes race each other, by their time for a sample.

  bool is_concurrent() const { return pattern == Pattern::throughput || pattern == Pattern::server; }
  /// Returns whether the figure needs many calls, and so comes from all of a launch's slices together.
  bool is_pooled() const { return goal == Goal::p90 || goal == Goal::p99 || p99_bound_s; }
};

/// These are the scenario's flags as they were typed.
struct ScenarioFlags {
  std::optional<Pattern> pattern;
  std::optional<Goal> goal;
  std::optional<double> rate, max_latency_s, duration_s;  ///< If there are several rates, this is the lowest.
  bool has_concurrency = false;
};

/// Fills in what the flags imply. Throws InputError for one that would have no effect, but leaves a
/// `max_latency_s` that is no server's bound to the caller.
Scenario choose_scenario(const ScenarioFlags& flags);

}  // namespace bakeoff
