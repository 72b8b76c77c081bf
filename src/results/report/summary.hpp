// A summary is what a report says, apart from how it looks. The terminal, Markdown and HTML render it.
#pragma once

#include <span>

#include "results/record/record.hpp"
#include "results/report/findings.hpp"

namespace bakeoff {

struct Remark {
  Tone tone = Tone::plain;  ///< It is `bad` for a fault, `warning` for a doubt, `faint` for small print.
  std::string text;
  std::vector<std::string> logs;
  bool is_doubt = false;                                       ///< It doubts answers, and not times.
  bool is_vital = tone == Tone::bad || tone == Tone::warning;  ///< It could change the decision.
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

struct KeyFigure {
  std::string label, value, detail;
};

/// What a report says to someone who reads only a few lines.
struct FirstScreen {
  std::string settings;
  Table table;
  std::string key;  ///< It says how to read the table, where the headings do not.
  std::vector<std::string> caveats, verdict;
  std::vector<KeyFigure> figures;  ///< They are of the row to ship.
};

struct Summary {
  std::string title, settings;
  std::vector<std::string> verdict;  ///< The last sentence answers the question.
  Tone tone = Tone::good;            ///< The verdict has this tone.
  std::vector<TitledTable> tables;   ///< None is empty. The first is the main one.
  std::vector<Remark> remarks;
  std::vector<std::string> reasons;  ///< Why the times are as they are.
  std::vector<RatioGroup> ratios;    ///< A comparison has these.
  std::vector<Section> findings;     ///< None is empty.
  /// A summary of several runs has none, and its main table and its verdict stand in.
  std::optional<FirstScreen> first_screen;
};

Summary summarise(const Record& record);
/// The summary has one line for each of a suite's records.
Summary summarise_suite(std::span<const Record> records);

/// Passes every text of a summary of several runs through `edit`.
void edit_texts(Summary& summary, const std::function<void(std::string&)>& edit);

}  // namespace bakeoff
