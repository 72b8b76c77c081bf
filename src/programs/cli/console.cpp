#include "programs/cli/console.hpp"

#include <cstdio>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "base/os/descriptor.hpp"
#include "base/os/files.hpp"
#include "base/os/self.hpp"
#include "pipeline/context/error_file.hpp"

namespace bakeoff {

Style style_for(int descriptor, bool verbose) {
  const std::size_t columns = terminal_columns(descriptor);
  const std::size_t width = columns > 0 ? columns : verbose ? SIZE_MAX : 80;
  return {.colour = columns > 0 && !environment_variable("NO_COLOR"),
          .columns = columns > 0 ? std::min<std::size_t>(columns, verbose ? 120 : 80) : width,
          .table_columns = width,
          .verbose = verbose};
}

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) return;
  if (errno != EPIPE) throw Error("cannot write the output: {}", last_os_error());
}

void print_error(const std::string& message) {
  if (const auto file = environment_variable(error_file_variable); file && write_error_file(*file, message))
    return;
  const Style style = style_for(STDERR_FILENO);
  std::fputs((style.paint("error: ", Tone::bad) + style.paint(message) + '\n').c_str(), stderr);
}

ProgressLine::ProgressLine(bool quiet) : quiet_(quiet), columns_(terminal_columns(STDERR_FILENO)) {}

void ProgressLine::begin(const std::string& work) {
  work_ = work;
  detail_.clear();
  expected_end_s_ = 0;
  if (quiet_ || columns_ > 0) return tick();
  std::fputs(fmt::format("[{:3.0f} s] {}\n", since_start_.seconds(), printable(work)).c_str(), stderr);
  since_line_ = {};
}

void ProgressLine::detail(const std::string& text) {
  detail_ = text;
  tick();
}

void ProgressLine::expect(double seconds, bool is_most) {
  expected_end_s_ = since_start_.seconds() + seconds;
  expects_most_ = is_most;
}

void ProgressLine::tick() {
  if (quiet_ || work_.empty()) return;
  const double left_s = expected_end_s_ - since_start_.seconds();
  const std::string left =
      left_s < 1 ? "" : fmt::format(", {} {} left", expects_most_ ? "up to" : "about", format_wait(left_s));
  const std::string line = printable(fmt::format("[{:3.0f} s{}] {}{}{}", since_start_.seconds(), left, work_,
                                                 detail_.empty() ? "" : ": ", detail_));
  if (columns_ > 0) {
    std::fputs(("\r\x1b[K" + one_line(line, std::max<std::size_t>(columns_, 12) - 2)).c_str(), stderr);
    drawn_ = true;
  } else if (since_line_.seconds() >= 30) {
    std::fputs((line + '\n').c_str(), stderr);
    since_line_ = {};
  }
}

void ProgressLine::clear() {
  if (drawn_) std::fputs("\r\x1b[K", stderr);
  drawn_ = false;
}

}  // namespace bakeoff
