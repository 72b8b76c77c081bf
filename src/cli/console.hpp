// Results on stdout, progress on stderr.
#pragma once

#include "core/stopwatch.hpp"
#include "engine/progress.hpp"
#include "report/table.hpp"

namespace bakeoff {

/// Colour only on a terminal and without NO_COLOR. Prose is wrapped only on a terminal.
Style style_for(int descriptor);
/// A reader that has gone away is no error. Any other failure to write is.
void print(const std::string& text);

/// On stderr, after "error: ".
void print_error(const std::string& message);

/// On a terminal, one line that is rewritten and leaves no trace. Elsewhere, a line for each piece of work,
/// and one every half minute while it lasts.
class ProgressLine final : public Progress {
 public:
  explicit ProgressLine(bool quiet);
  ~ProgressLine() override { clear(); }

  void begin(const std::string& work) override;
  void detail(const std::string& text) override;
  void tick() override;
  void clear();

 private:
  bool quiet_;
  std::size_t columns_;
  bool drawn_ = false;
  std::string work_, detail_;
  Stopwatch since_start_, since_line_;
};

}  // namespace bakeoff
