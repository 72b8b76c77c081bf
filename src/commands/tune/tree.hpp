// The tree holds the settings that a search has tried, and says which to go on from and which to confirm.
#pragma once

#include "pipeline/plan/spec.hpp"

namespace bakeoff {

/// A change must make a setting this much faster to be taken.
inline constexpr double least_gain = 1.03;

/// A node is its parent with one choice changed. It comes after its parent.
struct SearchNode {
  CandidateSpec spec;
  std::optional<std::size_t> parent;
  std::string choice;
  Trial trial;
  bool is_sound = false;  ///< Its answers agree, whatever limit it breaks.
  bool meets_latency_limit = false, meets_it_with_margin = false;  ///< Its short race's tail tells these.
};

struct SearchTree {
  /// A lower standing is better.
  std::pair<bool, double> standing(std::size_t node) const;
  /// Returns the node with the best standing among those that are wanted.
  std::optional<std::size_t> best(const std::function<bool(const SearchNode&)>& is_wanted) const;
  /// Returns whether a lower precision is too slow for a change to make it the best. One that is wrong must
  /// lead already, since making it right will not make it faster.
  bool is_far_behind(std::size_t node) const;
  /// A lower precision follows its backend's fp32, and that follows the default.
  void link_starts(const std::vector<std::size_t>& starts);
  /// Returns the starts that are worth going on from, the fastest first.
  std::vector<std::size_t> promising(std::vector<std::size_t> starts) const;
  /// Returns the start and its other conversions that are wrong and faster than `converted`, if they are
  /// about as fast as the fastest of them. The one that loses least comes first.
  std::vector<std::size_t> repairable(std::size_t start, std::size_t converted) const;
  /// Returns the default; the way to the best end, so that each choice on it is measured; its near rivals;
  /// and what trades speed for precision, memory, size or a shorter tail. If races `are_costly`, it has only
  /// the ends.
  std::vector<std::size_t> finalists(std::vector<std::size_t> ends, bool are_costly) const;
  /// Returns at most `count` of the finalists: the default, the best, the best in fp32, and then the next
  /// best.
  std::vector<std::size_t> fewer(std::vector<std::size_t> finalists, std::size_t count) const;
  /// Describes each by the choices since the nearest of its ancestors among them.
  std::vector<Finalist> describe(const std::vector<std::size_t>& finalists) const;

  std::vector<SearchNode> nodes;
  std::size_t usual = 0;  ///< This node is the default.
};

}  // namespace bakeoff
