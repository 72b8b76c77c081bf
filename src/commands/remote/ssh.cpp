#include "commands/remote/ssh.hpp"

#include <algorithm>
#include <cctype>

#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "base/core/version.hpp"
#include "commands/remote/channel.hpp"
#include "commands/remote/remote_job.hpp"
#include "results/store/json.hpp"

namespace bakeoff {
namespace {

constexpr std::string_view ssh_scheme = "ssh://";

Destination ssh_destination(const std::string& word) {
  const std::size_t slash = std::min(word.find('/', ssh_scheme.size()), word.size());
  const std::string authority = word.substr(ssh_scheme.size(), slash - ssh_scheme.size());
  const std::string host = authority.substr(authority.rfind('@') + 1);
  const auto is_plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           std::string_view("._-@:[]").find(letter) != std::string_view::npos;
  };
  // An IPv6 address stands in brackets.
  const bool is_bracketed = host.starts_with('[') && host.find(']') != std::string::npos;
  const std::size_t end = is_bracketed ? host.find(']') + 1 : std::min(host.find(':'), host.size());
  const std::string bare = is_bracketed ? host.substr(1, end - 2) : host.substr(0, end);
  const std::int64_t port =
      end < host.size() && host[end] == ':' ? parse_integer(host.substr(end + 1)).value_or(0) : 0;
  if (bare.empty() || bare.starts_with('-') || authority.starts_with('-') || authority.starts_with('@') ||
      (end < host.size() && (port < 1 || port > 65535)) || !std::ranges::all_of(authority, is_plain))
    throw InputError("--on cannot take \"{}\"; write ssh://[USER@]HOST[:PORT][/PATH/TO/bakeoff]", word);
  if (authority.find(':') < authority.size() - host.size())
    throw InputError("--on takes no password; use a key or an agent");
  std::vector<std::string> arguments{"--", bare};
  if (port > 0) arguments.insert(arguments.begin(), {"-p", std::to_string(port)});
  if (host != authority)
    arguments.insert(arguments.begin(), {"-l", authority.substr(0, authority.rfind('@'))});
  // ssh starts in the home folder.
  const std::string path = word.substr(slash);
  return {Destination::Kind::ssh, host, word.substr(0, slash),
          path.size() <= 1          ? "bakeoff"
          : path.starts_with("/~/") ? "." + path.substr(2)
                                    : path,
          arguments};
}

/// It runs without a terminal, so it must never ask. The keep-alives find a machine that has gone silently.
Command ssh_command(Context& context, const Destination& destination) {
  const auto ssh = find_on_path("ssh");
  if (!ssh) throw Error("there is no ssh on the PATH; run: sudo apt-get install openssh-client");
  const std::string script = R"(PATH="$PATH:$HOME/.local/bin" exec "$0" serve)";
  // What a host's configuration asks of an interactive login would get in the way.
  Command command{{*ssh, "-T", "-oBatchMode=yes", "-oServerAliveInterval=15", "-oConnectTimeout=30",
                   "-oRemoteCommand=none", "-oClearAllForwardings=yes"},
                  {},
                  context.scratch.fresh("-ssh.log"),
                  true};
  append(command.arguments, destination.arguments);
  command.arguments.push_back(
      fmt::format("exec sh -c {} {}", shell_word(script), shell_word(destination.program)));
  return command;
}

class SshConnection {
 public:
  SshConnection(Context& context, const Destination& destination)
      : context_(context),
        destination_(destination),
        command_(ssh_command(context, destination)),
        process_(context.supervisor, command_) {}

  FarEnd greet(double timeout_s) try {
    context_.progress.begin("connecting to " + destination_.name);
    greeting_s_ = timeout_s;
    channel_.await_greeting();
    is_greeted_ = true;
    const ChannelMessage hello = reply();
    if (hello.version != version)
      throw Error("it has bakeoff {}, and this machine {}", hello.version, version);
    return {destination_, record_in(hello).machine, hello.backends};
  } catch (const StreamClosed&) {
    throw Error("{}", last_words());
  }

  Record run(const RemoteJob& job) try {
    send(job);
    Record record = record_in(reply());
    for (Row& row : record.results) {
      if (!row.log.empty()) row.log = destination_.name + ":" + row.log;
    }
    return record;
  } catch (const StreamClosed&) {
    throw Error("{}", last_words());
  }

 private:
  static Record record_in(const ChannelMessage& message) {
    try {
      return parse_record(message.record.value_or(""));
    } catch (const InputError& error) {
      throw Error("its record is of no use: {}", error.what());
    }
  }

  /// The next message that is not progress.
  ChannelMessage reply() {
    for (;;) {
      ChannelMessage message = channel_.receive();
      if (message.refusal) throw RefusedThere("{}", *message.refusal);
      if (message.error) throw Error("{}", *message.error);
      if (message.work) context_.progress.begin(destination_.name + ": " + *message.work);
      if (message.detail) context_.progress.detail(*message.detail);
      if (message.record || message.lacking) return message;
    }
  }

  void send(const RemoteJob& job) {
    channel_.send({.job = job.contents, .files = job.files});
    const auto lacking = reply().lacking.value();
    std::uint64_t total = 0;
    for (const auto& file : lacking) total += file.second;
    context_.progress.begin(fmt::format("sending {} of {} to {}, {}", lacking.size(),
                                        count_of(job.origins.size(), "file"), destination_.name,
                                        format_bytes(total)));
    for (const auto& [hash, bytes] : lacking) channel_.send_file(job.origins.at(hash), bytes);
  }

  void wait(short events) {
    if (!is_greeted_ && watch_.seconds() > greeting_s_)
      throw Error("it did not answer within {}; `ssh {}` must work without asking anything",
                  format_seconds(greeting_s_), join(destination_.arguments, " "));
    context_.supervisor.wait(process_.socket(), events, 1);
  }

  std::string last_words() {
    const auto exit = process_.wait(5);
    const std::string said = one_line(trim(read_tail(command_.log, 300)), 400);
    if (is_greeted_) return "the connection was lost" + (said.empty() ? "" : ": " + said);
    if (exit && (exit->code == 126 || exit->code == 127))
      return fmt::format("{}; install bakeoff there, or name it as in {}/PATH/TO/bakeoff", said,
                         destination_.address);
    return fmt::format("{} `ssh {}` must work without asking anything", said,
                       join(destination_.arguments, " "));
  }

  Context& context_;
  const Destination& destination_;
  const Command command_;
  Process process_;
  const Stream stream_{process_.socket(), [this](short events) { wait(events); }};
  const Channel channel_{[this](std::span<std::byte> bytes) { stream_.read(bytes); },
                         [this](std::span<const std::byte> bytes) { stream_.write(bytes); }};
  const Stopwatch watch_;
  double greeting_s_ = 0;
  bool is_greeted_ = false;
};

}  // namespace

std::vector<Destination> parse_destinations(const std::vector<std::string>& words) {
  std::vector<Destination> destinations;
  for (const auto& word : words) {
    if (word != "local" && word != "slurm" && !word.starts_with(ssh_scheme))
      throw InputError("--on cannot take \"{}\"; it takes: local, ssh://HOST, slurm", word);
    Destination destination =
        word.starts_with(ssh_scheme)
            ? ssh_destination(word)
            : Destination{word == "local" ? Destination::Kind::local : Destination::Kind::slurm, word};
    const std::string plain = file_name_for(destination.name);
    destination.name = plain;
    for (int copy = 2; contains(destinations, destination.name, &Destination::name); ++copy)
      destination.name = fmt::format("{}-{}", plain, copy);
    destinations.push_back(destination);
  }
  return destinations;
}

FarEnd meet(Context& context, const Destination& destination, double timeout_s) {
  return SshConnection(context, destination).greet(timeout_s);
}

Record send_job(Context& context, const Destination& destination, const RemoteJob& job, double timeout_s) {
  SshConnection connection(context, destination);
  connection.greet(timeout_s);
  return connection.run(job);
}

Record run_over_ssh(Engine& engine, const Settings& settings, const Destination& destination) {
  SshConnection connection(engine, destination);
  const FarEnd far = connection.greet(settings.run.timeout_s);
  return connection.run(pack(engine, settings, far.machine, far.backends));
}

}  // namespace bakeoff
