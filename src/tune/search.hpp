// Screens settings in short races, and confirms the best in a fresh one.
#pragma once

#include "tune/journal.hpp"
#include "tune/space.hpp"

namespace bakeoff {

/// The final race. The plan holds its candidates as they were raced.
struct Final {
  Plan plan;
  Record record;
  std::vector<std::size_t>
      workloads;  ///< Each row's among the job's. The record has only those that it uses.
};

/// From each promising start, the search takes the one change that gains most, for as long as one does.
class Search {
 public:
  /// `workloads` differ only in their batch size; the first is the default's.
  Search(Job& job, const Space& space, const Journal& journal, std::vector<std::size_t> workloads,
         const Limits& limits);

  /// Throws Interrupted.
  Final run(double seconds);

 private:
  struct Node {
    Entry entry;
    std::optional<std::size_t> parent;
    std::string choice;
    Trial trial;
    bool is_sound = false;  ///< Its answers agree, whatever limit it breaks.
    /// Its tail met the limit on latency, and did so with room to spare.
    bool is_prompt = false, is_well_prompt = false;
  };

  std::size_t add(const Entry& entry, std::optional<std::size_t> parent, const std::string& choice);
  Record race(const std::vector<std::size_t>& nodes);
  /// Gives each node its cost, by its ratio to `anchor`.
  void screen(std::size_t anchor, const std::vector<std::size_t>& nodes);
  void note(std::size_t node, const Record& record, std::size_t row, std::size_t anchor_row,
            double anchor_cost);
  void link_starts(const std::vector<std::size_t>& starts);
  std::vector<std::size_t> promising(std::vector<std::size_t> starts) const;
  std::size_t climb(std::size_t node);
  std::vector<std::size_t> finalists(std::vector<std::size_t> ends) const;
  Final confirm(const std::vector<std::size_t>& nodes, double seconds);
  void close(Record& record, const std::vector<std::size_t>& nodes);
  /// Less is better.
  std::pair<bool, double> standing(std::size_t node) const;

  Job& job_;
  const Space& space_;
  const Journal& journal_;
  std::vector<std::size_t> workloads_;
  Tuning tuning_;
  std::vector<Node> nodes_;
  std::size_t default_ = 0;
};

}  // namespace bakeoff
