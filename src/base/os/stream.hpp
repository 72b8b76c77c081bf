// A stream makes whole reads and writes on a socket, and leaves the waiting to its owner.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

namespace bakeoff {

/// The other side closed the socket, or died.
struct StreamClosed {};

class Stream {
 public:
  /// It is called with poll events whenever the socket is not ready, and may throw to give up.
  using Wait = std::function<void(short events)>;

  Stream(int socket, Wait wait) : socket_(socket), wait_(std::move(wait)) {}
  /// Waits for ever, and keeps the socket from programs that this process starts.
  static Stream inherited(int socket);

  void read(std::span<std::byte> bytes) const;
  void write(std::span<const std::byte> bytes) const;

 private:
  int socket_;
  Wait wait_;
};

}  // namespace bakeoff
