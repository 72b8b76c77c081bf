// These rules choose a row for shipping. decide() puts their results into words.
#pragma once

#include "results/decide/conclude.hpp"

namespace bakeoff {

struct Choice {
  std::vector<std::size_t> rows;     ///< The choice is made among these.
  std::vector<Placing> placings;     ///< These could be shipped, and the fastest is first.
  std::vector<std::size_t> leaders;  ///< Speed cannot tell these from the fastest.
  std::optional<std::size_t> ship;
  Ground ground = Ground::nothing_ran;
};

/// The fastest row that nothing rejects. Among leaders, precision decides, then memory, then the file's size.
Choice choose_in_workload(const Record& record, std::size_t workload);

/// A tuning keeps its default, unless that is rejected or another row is shown to be faster. Of such rows, it
/// takes those that keep up with the fastest, and of these the one that loses least, with the fewest changes.
Choice choose_finalist(const Record& record);

/// A candidate that is a leader in every workload, by its row in the first; the one that most of them ship.
Choice choose_for_all(const Record& record, const std::vector<Choice>& choices);

/// The rows from the default's child down to this one.
std::vector<std::size_t> lineage(const Tuning& tuning, std::size_t row);

}  // namespace bakeoff
