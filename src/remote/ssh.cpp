#include "remote/ssh.hpp"

#include <algorithm>
#include <cctype>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "core/version.hpp"
#include "remote/channel.hpp"
#include "remote/parcel.hpp"

namespace bakeoff {
namespace {

constexpr std::string_view ssh_scheme = "ssh://";

Venue ssh_venue(const std::string& word) {
  const std::size_t slash = std::min(word.find('/', ssh_scheme.size()), word.size());
  const std::string authority = word.substr(ssh_scheme.size(), slash - ssh_scheme.size());
  const std::string host = authority.substr(authority.rfind('@') + 1);
  const auto is_plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           std::string_view("._-@:[]").find(letter) != std::string_view::npos;
  };
  if (host.empty() || host.starts_with('-') || authority.starts_with('-') ||
      !std::ranges::all_of(authority, is_plain))
    throw InputError("--on cannot take \"{}\"; write ssh://[USER@]HOST[:PORT][/PATH/TO/bakeoff]", word);
  if (authority.find(':') < authority.size() - host.size())
    throw InputError("--on takes no password; use a key or an agent");
  // ssh starts in the home folder.
  const std::string path = word.substr(slash);
  return {Venue::Kind::ssh, host, word.substr(0, slash),
          path.size() <= 1          ? "bakeoff"
          : path.starts_with("/~/") ? "." + path.substr(2)
                                    : path};
}

/// It runs without a terminal, so it must never ask. The keep-alives find a machine that has gone silently.
Command ssh_command(Context& context, const Venue& venue) {
  const auto ssh = find_on_path("ssh");
  if (!ssh) throw Error("there is no ssh on the PATH; run: sudo apt-get install openssh-client");
  const std::string script = R"(PATH="$PATH:$HOME/.local/bin" exec "$0" serve)";
  return {{*ssh, "-T", "-oBatchMode=yes", "-oServerAliveInterval=15", "--", venue.destination,
           fmt::format("exec sh -c {} {}", shell_word(script), shell_word(venue.program))},
          {},
          context.scratch.fresh("-ssh.log"),
          true};
}

class Visit {
 public:
  Visit(Context& context, const Venue& venue)
      : context_(context),
        venue_(venue),
        command_(ssh_command(context, venue)),
        process_(context.supervisor, command_) {}

  Record run(const Catalog& catalog, const RunSettings& settings) {
    try {
      context_.progress.begin("connecting to " + venue_.name);
      channel_.await_greeting();
      is_greeted_ = true;
      const Json hello = reply();
      if (hello.at("version") != version)
        throw Error("it has bakeoff {}, and this machine {}", hello["version"].get<std::string>(), version);
      send(pack(context_, catalog, settings, record_in(hello).machine, hello.at("backends")));
      return record_in(reply());
    } catch (const StreamClosed&) {
      throw Error("{}", last_words());
    } catch (const Json::exception& error) {
      throw Error("it answers otherwise than this bakeoff expects: {}", error.what());
    }
  }

 private:
  static Record record_in(const Json& message) {
    try {
      return parse_record(message.at("record").get_ref<const std::string&>());
    } catch (const InputError& error) {
      throw Error("its record is of no use: {}", error.what());
    }
  }

  /// The next message that is not progress.
  Json reply() {
    for (;;) {
      Json message = channel_.receive();
      if (message.contains("refusal")) throw RefusedThere("{}", message["refusal"].get<std::string>());
      if (message.contains("error")) throw Error("{}", message["error"].get<std::string>());
      if (message.contains("work"))
        context_.progress.begin(venue_.name + ": " + message["work"].get<std::string>());
      if (message.contains("detail")) context_.progress.detail(message["detail"]);
      if (message.contains("record") || message.contains("lacking")) return message;
    }
  }

  void send(const Parcel& parcel) {
    channel_.send({{"contents", parcel.contents}, {"files", parcel.files}});
    const auto lacking = reply().at("lacking").get<std::map<std::string, std::uint64_t>>();
    std::uint64_t total = 0;
    for (const auto& file : lacking) total += file.second;
    context_.progress.begin(fmt::format("sending {} of {} to {}, {}", lacking.size(),
                                        count_of(parcel.origins.size(), "file"), venue_.name,
                                        format_bytes(total)));
    for (const auto& [hash, bytes] : lacking) channel_.send_file(parcel.origins.at(hash), bytes);
  }

  std::string last_words() {
    const auto exit = process_.wait(5);
    const std::string said = one_line(trim(read_tail(command_.log, 300)), 400);
    if (is_greeted_) return "the connection was lost" + (said.empty() ? "" : ": " + said);
    if (exit && (exit->code == 126 || exit->code == 127))
      return fmt::format("{}; install bakeoff there, or name it as in {}/PATH/TO/bakeoff", said,
                         venue_.destination);
    return fmt::format("{} `ssh {}` must work without asking anything", said, venue_.destination);
  }

  Context& context_;
  const Venue& venue_;
  const Command command_;
  Process process_;
  const Stream stream_{process_.socket(),
                       [this](short events) { context_.supervisor.wait(process_.socket(), events, 1); }};
  const Channel channel_{[this](std::span<std::byte> bytes) { stream_.read(bytes); },
                         [this](std::span<const std::byte> bytes) { stream_.write(bytes); }};
  bool is_greeted_ = false;
};

}  // namespace

std::vector<Venue> parse_venues(const std::vector<std::string>& words) {
  std::vector<Venue> venues;
  for (const auto& word : words) {
    if (word != "local" && word != "slurm" && !word.starts_with(ssh_scheme))
      throw InputError("--on cannot take \"{}\"; it takes: local, ssh://HOST, slurm", word);
    Venue venue = word.starts_with(ssh_scheme)
                      ? ssh_venue(word)
                      : Venue{word == "local" ? Venue::Kind::local : Venue::Kind::slurm, word};
    const std::string plain = file_name_for(venue.name);
    venue.name = plain;
    for (int copy = 2; std::ranges::count(venues, venue.name, &Venue::name) > 0; ++copy)
      venue.name = fmt::format("{}-{}", plain, copy);
    venues.push_back(venue);
  }
  return venues;
}

Record run_over_ssh(Context& context, const Catalog& catalog, const RunSettings& settings,
                    const Venue& venue) {
  Record record = Visit(context, venue).run(catalog, settings);
  for (Row& row : record.results) {
    if (!row.log.empty()) row.log = venue.name + ":" + row.log;
  }
  return record;
}

}  // namespace bakeoff
