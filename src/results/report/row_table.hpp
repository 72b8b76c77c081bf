// A RowTable has a line for each of some rows, fastest first, and begins with the settings that vary.
#pragma once

#include "results/record/record.hpp"
#include "results/report/table.hpp"

namespace bakeoff {

class RowTable {
 public:
  /// With `names_workloads`, it also says which workload each row is of.
  RowTable(const Record& record, const std::function<bool(const Row&)>& wanted, bool names_workloads = true);

  void cells(const std::string& heading, Table::Align align, const std::function<Cell(const Row&)>& cell);
  void text(const std::string& heading, Table::Align align,
            const std::function<std::string(const Row&)>& text);
  /// Adds a column for a member of a part. A row that lacks the part or the member has an empty cell.
  template <typename Part, typename Member, typename Format>
  void figure(const std::string& heading, std::optional<Part> Row::*part, Member Part::*member,
              Format format) {
    text(heading, Table::Align::right, [&](const Row& row) {
      const auto value = row.*part ? std::optional(*(row.*part).*member) : std::nullopt;
      return value ? format(*value) : "";
    });
  }

  Table table;

 private:
  void add_workloads(const Record& record);

  std::vector<const Row*> rows_;
};

/// Returns "1.52", with fewer decimals from 10 on.
std::string format_times(double ratio);
/// Returns "1.40–1.65", or nothing for an interval that is too wide to mean anything.
std::string format_span(const Ratio& ratio);

/// Returns the row's cost by the goal, as it would have been while the best row's was measured, if that
/// differs notably from its own. A row that left the race early saw only a part of the machine's moods.
std::optional<double> paired_cost_s(const Record& record, const Row& row);

/// Returns the output that holds the answer if it has task figures, and else the one that is furthest off.
const OutputAgreement* judged_output(const Record& record, const Row& row);

}  // namespace bakeoff
