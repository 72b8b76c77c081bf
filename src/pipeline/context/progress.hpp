// The engine tells a waiting user what it is doing through this interface.
#pragma once

#include <string>

namespace bakeoff {

class Progress {
 public:
  virtual ~Progress() = default;

  /// A piece of work that deserves a line in a log has begun.
  virtual void begin(const std::string& work) = 0;
  /// Returns where that work stands. It changes often.
  virtual void detail(const std::string& text) = 0;
  /// Says how many seconds the present work and its like will still take, or at most take.
  virtual void expect(double /*seconds*/, bool /*is_most*/) {}
  /// About a second has passed with no news.
  virtual void tick() = 0;
};

}  // namespace bakeoff
