// A summary is what a report says, apart from how it looks. The terminal, Markdown and HTML render it.
#pragma once

#include <span>

#include "results/record/record.hpp"
#include "results/report/table.hpp"

namespace bakeoff {

struct Remark {
  Tone tone = Tone::plain;  ///< It is `bad` for a fault, `warning` for a doubt, `faint` for small print.
  std::string text;
  std::vector<std::string> logs;
  bool is_doubt = false;  ///< It doubts answers, and not times.
};

struct TitledTable {
  std::string title;
  Table table;
};

/// Ratios that belong in one plot.
struct RatioGroup {
  struct Line {
    std::string name;
    Ratio ratio;
    std::string figure;
  };
  std::string title;
  std::vector<Line> lines;
};

struct Summary {
  std::string title, settings;
  std::vector<std::string> verdict;  ///< The last sentence answers the question.
  Tone tone = Tone::good;            ///< The verdict has this tone.
  std::vector<TitledTable> tables;   ///< None is empty. The first is the main one.
  std::vector<Remark> remarks;
  std::vector<std::string> reasons;  ///< Why the times are as they are.
  std::vector<RatioGroup> ratios;    ///< A comparison has these.
};

Summary summarise(const Record& record);
/// The summary has one line for each of a suite's records.
Summary summarise_suite(std::span<const Record> records);

/// Passes every text of it through `edit`.
void edit_texts(Summary& summary, const std::function<void(std::string&)>& edit);

/// Returns what `explain` and `tune` add, in aligned text. Other records have nothing.
std::string render_findings(const Record& record, const Style& style);

}  // namespace bakeoff
