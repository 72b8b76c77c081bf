// Results go to stdout, and progress goes to stderr.
#pragma once

#include "base/core/stopwatch.hpp"
#include "pipeline/context/progress.hpp"
#include "results/report/table.hpp"

namespace bakeoff {

/// There is colour only on a terminal and without NO_COLOR. Prose is wrapped only on a terminal.
Style style_for(int descriptor);
/// A reader that has gone away is no error. Any other failure to write is.
void print(const std::string& text);

/// Prints on stderr after "error: ", or else into the file that BAKEOFF_ERROR_FILE names.
void print_error(const std::string& message);

/// A terminal gets one line that is rewritten and leaves no trace. Elsewhere there is a line for each piece
/// of work, and one every half minute while it lasts.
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
