// These errors end a command. Each names the cause and the way out.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace bakeoff {

/// Something went wrong that is not the caller's fault.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// The call or its input is wrong, or past a limit.
class InputError : public Error {
 public:
  using Error::Error;
};

/// The user asked the run to end. Not a std::exception, so that no handler of faults swallows it.
struct Interrupted {
  int signal = 0;
};

}  // namespace bakeoff
