// Records of made-up races.
#pragma once

#include "results/decide/conclude.hpp"
#include "support.hpp"

namespace bakeoff {

/// A row that agreed, and took `time_s` in each call of each generation's 20 slices.
inline Row timed_row(const std::string& backend, double time_s, std::size_t workload = 0,
                     std::size_t generations = 4, std::size_t calls = 10) {
  Row row{.name = backend + " fp32",
          .source = "model.onnx",
          .backend = backend,
          .host = "native",
          .precision = "fp32",
          .device = "cpu",
          .workload = workload,
          .batch = workload == 0 ? 1 : 8};
  row.agreement = Agreement{.verdict = Verdict::pass};
  for (std::size_t slice = 0; slice < 20 * generations; ++slice) {
    row.slices.push_back({.generation = slice / 20,
                          .round = slice % 20,
                          .cpu_s = 2 * time_s * static_cast<double>(calls),
                          .samples_ns = std::vector<std::int64_t>(calls, std::llround(time_s * 1e9))});
  }
  return row;
}

/// One launch with one call in each round.
inline Row scattered_row(const std::string& backend, const std::vector<double>& times_s) {
  Row row = timed_row(backend, 1, 0, 0);
  for (const double time_s : times_s)
    row.slices.push_back({.round = row.slices.size(), .samples_ns = {std::llround(time_s * 1e9)}});
  return row;
}

inline Record concluded(std::vector<Row> rows) {
  Record record{.method = {.effort = "normal"}, .workloads = {{.batch = 1}}, .results = std::move(rows)};
  if (record.results.back().workload > 0) record.workloads.push_back({.batch = 8});
  conclude(record);
  return record;
}

}  // namespace bakeoff
