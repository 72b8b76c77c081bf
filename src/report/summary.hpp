// What a report says, apart from how it looks. The terminal, Markdown and HTML all start from it.
#pragma once

#include <span>

#include "record/record.hpp"
#include "report/table.hpp"

namespace bakeoff {

struct Remark {
  Tone tone = Tone::plain;  ///< `bad` for a fault, `warning` for a doubt, and `faint` for the small print.
  std::string text;
  std::vector<std::string> logs;
  bool is_doubt = false;  ///< Of answers, and not of times.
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
  Tone tone = Tone::good;            ///< Of that.
  std::vector<TitledTable> tables;   ///< None is empty. The first is the main one.
  std::vector<Remark> remarks;
  std::vector<std::string> reasons;  ///< Why the times are as they are.
  std::vector<RatioGroup> ratios;    ///< Of a comparison.
};

Summary summarise(const Record& record);
/// One line for each of a suite's records.
Summary summarise_suite(std::span<const Record> records);

/// What `explain` and `tune` add, in aligned text. Mostly empty.
std::string render_findings(const Record& record, const Style& style);

}  // namespace bakeoff
