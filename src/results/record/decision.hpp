// A decision says what to ship, and why. Reports, exit statuses, bundles and Python all read it.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bakeoff {

/// Why a row cannot be shipped.
enum class Obstacle {
  none,
  unsupported,
  failed,
  mismatch,
  untimed,
  requirement,
  unverified,
  suspicious,
  erratic
};
inline constexpr std::array<std::string_view, 9> obstacle_names{"none",       "unsupported", "failed",
                                                                "mismatch",   "untimed",     "requirement",
                                                                "unverified", "suspicious",  "erratic"};

/// What settled a decision. The last four name no row. Where several apply, the earliest counts.
enum class Ground {
  speed,           ///< No other row that could be shipped keeps up with it.
  no_rival,        ///< No other row could be shipped.
  precision,       ///< Speed could not decide, and it gives up the least precision.
  memory,          ///< Speed could not decide, and it needs the least memory.
  size,            ///< Speed could not decide, and it has the smallest file.
  level,           ///< Nothing sets the leading rows apart, and it measured fastest.
  default_stands,  ///< A tuning showed nothing to be faster than the default.
  picked,          ///< The user chose it among a tuning's finalists.
  by_workload,     ///< Each workload has a row to ship, and no one candidate suits them all.
  requirement,     ///< No row both agrees and meets the rate or the limits that were asked for.
  unverified,      ///< Rows ran, but their answers or their work are in doubt.
  nothing_ran,     ///< No row ran and agreed.
};
inline constexpr std::array<std::string_view, 12> ground_names{
    "speed",          "no_rival", "precision",   "memory",      "size",       "level",
    "default_stands", "picked",   "by_workload", "requirement", "unverified", "nothing_ran"};

enum class CaveatKind {
  unsettled,          ///< Another row may be faster.
  untried,            ///< Rows or settings were never timed.
  faster_unverified,  ///< A faster row's answers could not be verified.
  faster_suspicious,  ///< A faster function may not do its work.
  faster_unfit,       ///< A faster row misses a requirement.
  late_calls,         ///< Some calls take longer than their period.
  slows_down,         ///< It slowed down under a sustained load.
  faster_erratic,     ///< A row with a better median has a worse mean.
  wrong_function,     ///< A function of the race gives wrong answers.
};
inline constexpr std::array<std::string_view, 9> caveat_names{
    "unsettled",  "untried",    "faster_unverified", "faster_suspicious", "faster_unfit",
    "late_calls", "slows_down", "faster_erratic",    "wrong_function"};

inline std::string_view name_of(Obstacle value) { return obstacle_names[static_cast<std::size_t>(value)]; }
inline std::string_view name_of(Ground value) { return ground_names[static_cast<std::size_t>(value)]; }
inline std::string_view name_of(CaveatKind value) { return caveat_names[static_cast<std::size_t>(value)]; }

struct Caveat {
  CaveatKind kind = CaveatKind::unsettled;
  std::string text;
};

struct Decision {
  std::optional<std::size_t> workload;  ///< A decision for all workloads has none.
  /// An index into the record's rows. For all workloads, it is the candidate's row in the first.
  std::optional<std::size_t> ship;
  Ground ground = Ground::nothing_ran;
  std::string text;
  std::vector<Caveat> caveats;

  /// The text with its caveats, as every report prints it.
  std::string in_full() const {
    std::string whole = text;
    for (const Caveat& caveat : caveats) whole += ' ' + caveat.text;
    return whole;
  }
};

}  // namespace bakeoff
