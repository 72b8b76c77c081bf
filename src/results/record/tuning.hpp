// `bakeoff tune` adds these to the record of its final race.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "results/record/decision.hpp"
#include "results/record/explanation.hpp"

namespace bakeoff {

/// What the setting that is shipped must keep to, besides its answers.
struct ShippingLimits {
  std::optional<double> latency_s;
  std::optional<std::uint64_t> memory_bytes, file_bytes;
};

/// A row of the final race is another with one choice changed, unless it is the default.
struct Finalist {
  std::optional<std::size_t> parent;
  std::string choice;
  std::optional<double> loss;  ///< A lower precision has its Loss in the final race.
};

/// A trial is a setting that was screened. Its figures come from one short race, and vouch for nothing.
struct Trial {
  std::string name;
  std::optional<double> cost;  ///< This is its cost over the default's.
  Obstacle obstacle = Obstacle::none;
  std::string rejection;  ///< The obstacle in words.
  std::optional<std::uint64_t> peak_bytes, file_bytes;
  std::string backend, precision;
  std::optional<double> loss;  ///< A lower precision has its Loss on the search's samples.
};

struct Tuning {
  ShippingLimits limits;
  std::vector<Trial> trials;
  std::vector<WayOut> repairs;        ///< Each names the trial that it began from.
  std::string loss_figure;            ///< See Loss::figure.
  std::optional<std::size_t> picked;  ///< The user has chosen this row.
  std::uint64_t resumed_races = 0;
  bool cut_short = false;             ///< The time limit ended the search.
  std::vector<Finalist> finalists;    ///< Each row has one, and the first is the default.
  std::optional<std::size_t> winner;  ///< The row that the decision named, and so the bundle's.
};

}  // namespace bakeoff
