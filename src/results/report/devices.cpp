// These sentences report on accelerators.
#include "results/report/sentences.hpp"

#include <algorithm>
#include <cmath>

#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "results/decide/names.hpp"

namespace bakeoff {
namespace {

const Row* best_on(const Record& record, std::size_t workload, const std::string& device) {
  const Row* best = nullptr;
  for (const std::size_t index : record.rows_of(workload)) {
    const Row& row = record.results[index];
    if (row.device_label() != device || !row.rank || !row.versus_best) continue;
    if (best == nullptr || row.versus_best->value < best->versus_best->value) best = &row;
  }
  return best;
}

/// Runs of workloads that grow along one axis: the batch size if it varies, else the dimensions.
std::vector<std::vector<std::size_t>> series_of(const Record& record, const Names& names) {
  std::map<std::map<std::string, std::int64_t>, std::vector<std::size_t>> by_rest;
  for (std::size_t index = 0; index < record.workloads.size(); ++index) {
    auto rest = record.workloads[index].dimensions;
    if (!names.batch_varies) rest.clear();
    by_rest[rest].push_back(index);
  }
  std::vector<std::vector<std::size_t>> all;
  for (auto& entry : by_rest) {
    std::ranges::sort(all.emplace_back(std::move(entry.second)), {}, [&](std::size_t index) {
      return std::tie(record.workloads[index].batch, record.workloads[index].dimensions);
    });
  }
  return all;
}

std::string overtaking(const Record& record, const std::string& device,
                       const std::vector<std::size_t>& series) {
  const Names names(record);
  std::vector<std::pair<std::string, double>> gaps;
  for (const std::size_t workload : series) {
    const Row *own = best_on(record, workload, device), *cpu = best_on(record, workload, "cpu");
    if (own != nullptr && cpu != nullptr)
      gaps.emplace_back(names.workload(workload), shown_gap(record, own, cpu));
  }
  if (gaps.size() < 2) return "";
  std::size_t first = gaps.size();
  while (first > 0 && gaps[first - 1].second < 0) --first;
  if (first == gaps.size()) {
    return fmt::format("With its transfers, {} is {} than the CPU at {}, the largest tried.", device,
                       gaps.back().second > 0 ? "still slower" : "not shown to be faster", gaps.back().first);
  }
  const double lead = std::exp(-gaps[first].second);
  if (first == 0) {
    return fmt::format(
        "With its transfers, {} is {:.2f}× as fast as the CPU already at {}, the smallest tried.", device,
        lead, gaps.front().first);
  }
  return fmt::format(
      "With its transfers, {} overtakes the CPU at {}, where it is {:.2f}× as fast; at {} it is {}.", device,
      gaps[first].first, lead, gaps[first - 1].first,
      gaps[first - 1].second > 0 ? "slower" : "not shown to be faster");
}

}  // namespace

std::vector<std::string> overtaking_sentences(const Record& record) {
  std::vector<std::string> devices, sentences;
  for (const Row& row : record.results) {
    if (row.on_device && row.rank) add_once(devices, row.device_label());
  }
  for (const auto& device : devices) {
    for (const auto& series : series_of(record, Names(record))) {
      if (auto sentence = overtaking(record, device, series); !sentence.empty())
        sentences.push_back(std::move(sentence));
    }
  }
  return sentences;
}

std::string devices_note(const Record& record) {
  std::vector<std::string> parts;
  for (const Row& row : record.results) {
    if (!row.on_device || !row.latency) continue;
    const DeviceUse& use = *row.on_device;
    const auto gpu = std::ranges::find(record.gpus, use.uuid, &Gpu::uuid);
    std::string text = fmt::format("{} is {}", row.device, use.hardware.empty() ? "unknown" : use.hardware);
    if (gpu != record.gpus.end())
      text +=
          fmt::format(" with {} and driver {}",
                      gpu->memory_bytes ? format_bytes(*gpu->memory_bytes) : "unknown memory", gpu->driver);
    add_once(parts, text);
  }
  if (parts.empty()) return "";
  return fmt::format(
      "Here {}. Rows are ranked host to host, from ordinary memory. Compute alone leaves the tensors on the "
      "device, and cold is the time of a call after the device has rested.",
      list_in_words(parts));
}

}  // namespace bakeoff
