#include "base/os/stream.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>

namespace bakeoff {
namespace {

template <typename Bytes, typename Transfer>
void transfer_all(Bytes bytes, const Stream::Wait& wait, short events, Transfer transfer) {
  while (!bytes.empty()) {
    const ssize_t moved = transfer(bytes);
    if (moved > 0) {
      bytes = bytes.subspan(static_cast<std::size_t>(moved));
    } else if (moved < 0 && (errno == EAGAIN || errno == EINTR)) {
      wait(events);
    } else {
      throw StreamClosed{};
    }
  }
}

}  // namespace

Stream Stream::inherited(int socket) {
  ::fcntl(socket, F_SETFD, FD_CLOEXEC);
  return {socket, [socket](short events) {
            pollfd watched{socket, events, 0};
            ::poll(&watched, 1, -1);
          }};
}

void Stream::read(std::span<std::byte> bytes) const {
  transfer_all(bytes, wait_, POLLIN,
               [&](auto rest) { return ::recv(socket_, rest.data(), rest.size(), MSG_DONTWAIT); });
}

void Stream::write(std::span<const std::byte> bytes) const {
  transfer_all(bytes, wait_, POLLOUT, [&](auto rest) {
    return ::send(socket_, rest.data(), rest.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  });
}

}  // namespace bakeoff
