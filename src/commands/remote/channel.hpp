// A channel carries messages between two bakeoffs, over the input and output of ssh.
#pragma once

#include <functional>
#include <span>

#include <map>
#include "base/os/files.hpp"

namespace bakeoff {

/// The far side's first line. What comes before it is its shell's.
inline constexpr std::string_view greeting = "bakeoff serves\n";

struct JobFile {
  std::string name;  ///< The file goes here within the job's folder.
  std::string hash;
  std::uint64_t bytes = 0;
  bool is_model = false;  ///< Runtimes refuse weights that are links, so it is copied.
};

/// Each message sets only some of these.
struct ChannelMessage {
  std::string version;                ///< The far side begins with this,
  std::vector<std::string> backends;  ///< with the backends that can run there,
  /// and with a record of its machine. It ends with the record of the run.
  std::optional<std::string> record;
  std::string job;
  std::vector<JobFile> files;
  /// The far side asks for these hashes, of these sizes.
  std::optional<std::map<std::string, std::uint64_t>> lacking;
  std::optional<std::string> work, detail, refusal, error;
};

/// A message is its length and then CBOR. Methods throw StreamClosed, and Error for damage.
struct Channel {
  std::function<void(std::span<std::byte>)> read;
  std::function<void(std::span<const std::byte>)> write;

  void send(const ChannelMessage& message) const;
  ChannelMessage receive() const;
  void send_file(const fs::path& path, std::uint64_t bytes) const;
  void receive_file(const fs::path& path, std::uint64_t bytes) const;
  void await_greeting() const;
};

}  // namespace bakeoff
