// Messages between two bakeoffs, over the input and output of an ssh session.
#pragma once

#include <functional>
#include <span>

#include "core/json.hpp"
#include "os/files.hpp"

namespace bakeoff {

/// The far side's first line. What comes before it is its shell's.
inline constexpr std::string_view greeting = "bakeoff serves\n";

/// A message is its length and then CBOR. Methods throw StreamClosed, and Error for damage.
struct Channel {
  std::function<void(std::span<std::byte>)> read;
  std::function<void(std::span<const std::byte>)> write;

  void send(const Json& message) const;
  Json receive() const;
  void send_file(const fs::path& path, std::uint64_t bytes) const;
  void receive_file(const fs::path& path, std::uint64_t bytes) const;
  void await_greeting() const;
};

}  // namespace bakeoff
