// A study sets the times of several models, runtimes and machines in one table, as a paper would.
#pragma once

#include <span>

#include "results/record/record.hpp"
#include "results/report/table.hpp"

namespace bakeoff {

struct Study {
  struct Entry {
    std::optional<Interval> time_s;
    std::string otherwise;  ///< Without a time, this is the row's status, or empty if there is no such row.
    bool is_shipped = false, is_verified = true;
  };
  struct Line {
    std::string model, workload;
    std::string figure;          ///< This is what ranks, such as "median", or else a stage or "total".
    bool is_stage = false;       ///< The total is none.
    std::vector<Entry> entries;  ///< Each candidate has one.
  };

  std::vector<std::string> candidates;  ///< Each name has its machine, if there are several.
  std::vector<Line> lines;
};

Study study_of(std::span<const Record> records);

/// Its times have one unit, which the caption names.
Table study_table(const Study& study);
std::string study_caption(const Study& study);

inline constexpr std::array<std::string_view, 3> study_extensions{".md", ".csv", ".tex"};
/// The extension is one of those.
std::string render_study(const Study& study, std::string_view extension);
/// Returns whether render_study() wrote it.
bool is_study(std::string_view text);

}  // namespace bakeoff
