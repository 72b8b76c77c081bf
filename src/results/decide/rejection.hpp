// A rejection says why a row cannot be shipped, however fast it is.
#pragma once

#include "results/record/record.hpp"

namespace bakeoff {

struct Rejection {
  Obstacle obstacle = Obstacle::none;
  std::string text;  ///< A clause, such as "it needs 2 GB, over the limit of 1 GB".

  explicit operator bool() const { return obstacle != Obstacle::none; }
};

/// The row must be concluded.
Rejection rejection(const Scenario& scenario, const ShippingLimits& limits, const Row& row);
/// The same, by what the record's user asked for, and beside its rivals.
Rejection rejection(const Record& record, const Row& row);

}  // namespace bakeoff
