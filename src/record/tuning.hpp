// What `bakeoff tune` adds to the record of its final race.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bakeoff {

/// What the setting that is shipped must keep to, besides its answers.
struct Limits {
  std::optional<double> latency_s;
  std::optional<std::uint64_t> memory_bytes, file_bytes;
};

/// A row of the final race is another with one choice changed, unless it is the default.
struct Finalist {
  std::optional<std::size_t> parent;
  std::string choice;
};

/// One that was screened. Its figures come from one short race, and vouch for nothing.
struct Trial {
  std::string name;
  std::optional<double> cost;  ///< Over the default's.
  std::string rejection;       ///< Empty if it could be shipped.
  std::optional<std::uint64_t> peak_bytes, file_bytes;
};

struct Tuning {
  Limits limits;
  std::vector<Trial> trials;
  std::uint64_t resumed_races = 0;
  bool cut_short = false;             ///< The time limit ended the search.
  std::vector<Finalist> finalists;    ///< One for each row. The first is the default.
  std::optional<std::size_t> winner;  ///< Follows from the rest; see conclude().
};

}  // namespace bakeoff
