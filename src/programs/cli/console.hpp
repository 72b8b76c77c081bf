// Results go to stdout, and progress goes to stderr.
#pragma once

#include "base/core/stopwatch.hpp"
#include "pipeline/context/progress.hpp"
#include "results/report/table.hpp"

namespace bakeoff {

/// There is colour only on a terminal and without NO_COLOR. A first screen is wrapped to 80 columns, and
/// a `verbose` report only on a terminal.
Style style_for(int descriptor, bool verbose = true);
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
  void expect(double seconds, bool is_most) override;
  void tick() override;
  void clear();

 private:
  bool quiet_;
  std::size_t columns_;
  bool drawn_ = false;
  std::string work_, detail_;
  double expected_end_s_ = 0;
  bool expects_most_ = false;
  Stopwatch since_start_, since_line_;
};

}  // namespace bakeoff
