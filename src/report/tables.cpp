#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "core/units.hpp"
#include "report/names.hpp"
#include "report/terminal.hpp"

namespace bakeoff {
namespace {

using Align = Table::Align;

/// A table with a line for each of some rows, which starts with the settings that vary.
class RowTable {
 public:
  RowTable(const Record& record, bool (*wanted)(const Row&)) {
    for (const Row& row : record.results) {
      if (wanted(row)) rows_.push_back(&row);
    }
    // Paired ratios order the rows better than medians do: a dropped row's median comes from another time.
    std::ranges::stable_sort(rows_, {}, [](const Row* row) {
      const double time = row->versus_best ? row->versus_best->value
                          : row->latency   ? row->latency->median_s
                                           : HUGE_VAL;
      return std::tuple(row->workload, row->rank != Rank::best, !row->rank, time);
    });
    for (std::size_t line = 1; line < rows_.size(); ++line) {
      if (rows_[line]->workload != rows_[line - 1]->workload) table.add_gap(line);
    }
    const Names names(record);
    if (names.batch_varies)
      text("batch", Align::right, [](const Row& row) { return std::to_string(row.batch); });
    std::map<std::string, std::set<std::int64_t>> dimensions;
    for (const auto& workload : record.workloads) {
      for (const auto& [name, size] : workload.dimensions) dimensions[name].insert(size);
    }
    for (const auto& dimension : dimensions) {
      if (dimension.second.size() < 2) continue;
      text(dimension.first, Align::right, [&](const Row& row) {
        return std::to_string(record.workloads[row.workload].dimensions.at(dimension.first));
      });
    }
    if (names.source_varies) text("source", Align::left, &Row::source);
    cells("backend", Align::left, [](const Row& row) {
      return Cell{Names::backend(row), row.rank == Rank::best ? Tone::strong : Tone::plain};
    });
    if (names.precision_varies) text("precision", Align::left, &Row::precision);
    if (names.device_varies) text("device", Align::left, &Row::device);
    if (names.threads_vary)
      text("threads", Align::right, [](const Row& row) { return std::to_string(row.threads); });
  }

  void cells(const std::string& heading, Align align, const std::function<Cell(const Row&)>& cell) {
    std::vector<Cell> column;
    column.reserve(rows_.size());
    for (const Row* row : rows_) column.push_back(cell(*row));
    table.add_column(heading, align, std::move(column));
  }

  void text(const std::string& heading, Align align, const std::function<std::string(const Row&)>& text) {
    cells(heading, align, [&](const Row& row) { return Cell{text(row)}; });
  }

  Table table;

 private:
  std::vector<const Row*> rows_;
};

std::string seconds(std::optional<double> value) { return value ? format_seconds(*value) : ""; }
std::string bytes(std::optional<std::uint64_t> value) { return value ? format_bytes(*value) : ""; }
std::string times(double ratio) {
  return fmt::format("{:.{}f}", ratio, ratio >= 99.95 ? 0 : ratio >= 9.995 ? 1 : 2);
}

Cell rank_cell(const Row& row) {
  if (row.rank)
    return {std::string(name_of(*row.rank)), row.rank == Rank::slower       ? Tone::plain
                                             : row.rank == Rank::unresolved ? Tone::warning
                                                                            : Tone::good};
  return {std::string(name_of(row.status)),
          row.status == Status::unsupported || row.status == Status::unavailable ? Tone::faint : Tone::bad};
}

Cell agreement_cell(const Row& row) {
  if (!row.agreement) return {};
  const Verdict verdict = row.agreement->verdict;
  if (verdict == Verdict::inconclusive) return {"inconclusive", Tone::warning};
  return {fmt::format("{} {}", name_of(verdict), format_error(row.agreement->max_abs)),
          verdict == Verdict::fail ? Tone::bad : Tone::plain};
}

/// Only a model whose one output is a row of scores for each sample has labels.
std::string labels_cell(const Row& row) {
  if (!row.agreement || row.agreement->outputs.size() != 1 || row.agreement->outputs[0].labels == 0)
    return "";
  const OutputAgreement& output = row.agreement->outputs[0];
  return output.same_labels == output.labels
             ? "same"
             : fmt::format("{} of {} differ", output.labels - output.same_labels, output.labels);
}

}  // namespace

Table results_table(const Record& record) {
  RowTable rows(record, [](const Row&) { return true; });
  rows.text("median", Align::right,
            [](const Row& row) { return row.latency ? format_seconds(row.latency->median_s) : ""; });
  if (std::ranges::any_of(record.workloads, [](const auto& workload) { return workload.batch > 1; })) {
    rows.text("a sample", Align::right,
              [](const Row& row) { return row.latency ? format_seconds(row.latency->per_sample_s) : ""; });
  }
  rows.text("p90", Align::right, [](const Row& row) {
    return !row.latency ? "" : row.latency->p90_s ? seconds(row.latency->p90_s) : "–";
  });
  rows.text("ratio", Align::right,
            [](const Row& row) { return row.versus_best ? times(row.versus_best->value) + "×" : ""; });
  rows.cells("interval", Align::left, [](const Row& row) {
    if (!row.versus_best || row.rank == Rank::best) return Cell{};
    return Cell{times(row.versus_best->low) + "–" + times(row.versus_best->high), Tone::faint};
  });
  rows.cells("rank", Align::left, rank_cell);
  rows.cells("agreement", Align::left, agreement_cell);
  rows.text("top answers", Align::left, labels_cell);
  rows.text("top-1", Align::right, [](const Row& row) {
    return row.accuracy ? fmt::format("{:.2f}%", 100 * row.accuracy->top1) : "";
  });
  rows.text("top-5", Align::right, [](const Row& row) {
    return row.accuracy && row.accuracy->top5 ? fmt::format("{:.2f}%", 100 * *row.accuracy->top5) : "";
  });
  rows.text("loss", Align::right, [](const Row& row) {
    return row.accuracy && row.accuracy->loss ? fmt::format("{:.4f}", *row.accuracy->loss) : "";
  });
  rows.text("load", Align::right, [](const Row& row) { return seconds(row.setup.load_s); });
  rows.text("memory", Align::right, [](const Row& row) { return bytes(row.peak_bytes); });
  return rows.table;
}

Table setup_table(const Record& record) {
  RowTable rows(record, [](const Row& row) { return row.latency.has_value(); });
  rows.text("host", Align::left, &Row::host);
  rows.text("convert", Align::right, [](const Row& row) { return seconds(row.setup.convert_s); });
  rows.cells("", Align::left, [](const Row& row) {
    return Cell{row.setup.cached ? "cached" : "", Tone::faint};
  });
  rows.text("start", Align::right, [](const Row& row) { return seconds(row.setup.start_s); });
  rows.text("first call", Align::right, [](const Row& row) { return seconds(row.setup.first_call_s); });
  rows.text("CPU a call", Align::right, [](const Row& row) { return format_seconds(row.latency->cpu_s); });
  rows.text("file", Align::right, [](const Row& row) { return bytes(row.setup.artifact_bytes); });
  rows.text("package", Align::right, [](const Row& row) { return bytes(row.setup.installed_bytes); });
  return rows.table;
}

}  // namespace bakeoff
