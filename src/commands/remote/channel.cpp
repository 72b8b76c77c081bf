#include "commands/remote/channel.hpp"

#include <fstream>

#include "base/core/error.hpp"
#include "base/core/json_reader.hpp"
#include "base/os/descriptor.hpp"

namespace bakeoff {

BAKEOFF_FIELDS(JobFile, name, hash, bytes, is_model)
BAKEOFF_FIELDS(ChannelMessage, version, backends, record, job, files, lacking, work, detail, refusal, error)

namespace {

constexpr std::uint32_t max_message_bytes = 1U << 30;
constexpr std::size_t chunk_bytes = 1 << 20, max_preamble_bytes = 1 << 16;

template <typename Transfer>
void in_chunks(std::uint64_t bytes, Transfer transfer) {
  std::vector<char> buffer(chunk_bytes);
  while (bytes > 0) {
    const auto chunk =
        std::span(buffer).first(static_cast<std::size_t>(std::min<std::uint64_t>(bytes, chunk_bytes)));
    transfer(chunk);
    bytes -= chunk.size();
  }
}

}  // namespace

void Channel::send(const ChannelMessage& message) const {
  const auto bytes = to_cbor(message);
  if (bytes.size() > max_message_bytes) throw Error("a message for the other machine is larger than 1 GiB");
  const auto size = static_cast<std::uint32_t>(bytes.size());
  write(std::as_bytes(std::span(&size, 1)));
  write(std::as_bytes(std::span(bytes)));
}

ChannelMessage Channel::receive() const {
  std::uint32_t size = 0;
  read(std::as_writable_bytes(std::span(&size, 1)));
  std::string bytes(size > max_message_bytes ? 0 : size, '\0');
  read(std::as_writable_bytes(std::span(bytes)));
  try {
    return read_cbor<ChannelMessage>(bytes);
  } catch (const std::exception&) {
    throw Error("a message from the other machine is damaged");
  }
}

void Channel::send_file(const fs::path& path, std::uint64_t bytes) const {
  std::ifstream file(path, std::ios::binary);
  in_chunks(bytes, [&](std::span<char> chunk) {
    if (!file.read(chunk.data(), std::ssize(chunk))) throw Error("cannot read all of {}", path.string());
    write(std::as_bytes(chunk));
  });
}

void Channel::receive_file(const fs::path& path, std::uint64_t bytes) const {
  std::ofstream file(path, std::ios::binary);
  // It reads on after a failure, so that the other side is listening when it hears of it.
  in_chunks(bytes, [&](std::span<char> chunk) {
    read(std::as_writable_bytes(chunk));
    file.write(chunk.data(), std::ssize(chunk));
  });
  if (!file.flush()) throw Error("cannot write {}: {}", path.string(), last_os_error());
}

void Channel::await_greeting() const {
  for (std::string said; !said.ends_with(greeting);) {
    if (said.size() > max_preamble_bytes) throw Error("what answers there is not bakeoff");
    said += '\0';
    read(std::as_writable_bytes(std::span(&said.back(), 1)));
  }
}

}  // namespace bakeoff
