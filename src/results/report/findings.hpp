// A section holds one finding of `explain` or `tune`, as paragraphs and tables.
#pragma once

#include "results/report/table.hpp"

namespace bakeoff {

/// It has a text or a table.
struct Passage {
  std::string text;
  Tone tone = Tone::plain;
  Table table;
  bool is_vital = true;  ///< The first screen shows it too.
};

struct Section {
  std::string title, hint;
  std::vector<Passage> passages;  ///< Without any, there is nothing to show.

  void say(std::string text, Tone tone = Tone::plain) { passages.push_back({std::move(text), tone}); }
  void show(Table table) {
    if (!table.columns().empty()) passages.push_back({.table = std::move(table)});
  }
};

}  // namespace bakeoff
