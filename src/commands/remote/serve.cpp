#include "commands/remote/serve.hpp"

#include <csignal>
#include <cstdio>
#include <sstream>

#include "base/core/error.hpp"
#include "base/core/version.hpp"
#include "commands/remote/channel.hpp"
#include "commands/remote/remote_job.hpp"
#include "pipeline/context/cache.hpp"
#include "results/decide/exit_code.hpp"
#include "results/store/json.hpp"

namespace bakeoff {
namespace {

/// Without a terminal, ssh sends no signal when the other side goes. A write that fails stands for it.
class SentProgress final : public Progress {
 public:
  explicit SentProgress(const Channel& channel) : channel_(channel) {}
  void begin(const std::string& work) override { say({.work = work}); }
  void detail(const std::string& text) override { say({.detail = text}); }
  void tick() override { say({}); }

 private:
  void say(const ChannelMessage& message) const {
    try {
      channel_.send(message);
    } catch (const StreamClosed&) {
      std::raise(SIGHUP);
    }
  }

  const Channel& channel_;
};

std::string text_of(const Record& record) {
  std::ostringstream text;
  write_json(text, record);
  return std::move(text).str();
}

/// Files are kept by their hash, so that none is sent twice.
fs::path receive_files(Context& context, const Channel& channel, const std::vector<JobFile>& files) {
  const fs::path store = context.cache / "received";
  fs::path folder = context.scratch.fresh("");
  fs::create_directories(store);
  std::map<std::string, std::uint64_t> lacking;
  for (const JobFile& file : files) {
    if (!stays_inside(file.name) || !stays_inside(file.hash))
      throw Error("a file of the run lies outside its folder");
    if (!fs::exists(store / file.hash) || context.hashes.of_file(store / file.hash) != file.hash)
      lacking[file.hash] = file.bytes;
  }
  channel.send({.lacking = lacking});
  std::exception_ptr failure;
  for (const auto& [hash, bytes] : lacking) {
    try {
      const fs::path partial = context.scratch.fresh("");
      channel.receive_file(partial, bytes);
      if (context.hashes.of_file(partial) != hash) throw Error("a file changed while it was being sent");
      fs::rename(partial, store / hash);
    } catch (const std::exception&) {
      if (!failure) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
  for (const JobFile& file : files) {
    fs::create_directories((folder / file.name).parent_path());
    mark_used(store / file.hash);
    std::error_code refused;
    if (!file.is_model) fs::create_hard_link(store / file.hash, folder / file.name, refused);
    if (file.is_model || refused) fs::copy_file(store / file.hash, folder / file.name);
  }
  return folder;
}

void serve_on(const Channel& channel) {
  SentProgress progress(channel);
  Engine engine(progress);
  std::vector<std::string> ready;
  for (const Backend& backend : engine.catalog.backends()) {
    if (backend.missing.empty()) ready.push_back(backend.manifest.name);
  }
  channel.send({version, ready, text_of({.machine = engine.machine})});
  const ChannelMessage sent = channel.receive();
  const fs::path folder = receive_files(engine, channel, sent.files);
  channel.send({.record = text_of(run_remote_job(engine, sent.job, folder))});
}

}  // namespace

int serve_one_run() {
  const Channel channel{
      [](std::span<std::byte> bytes) {
        if (std::fread(bytes.data(), 1, bytes.size(), stdin) != bytes.size()) throw StreamClosed{};
      },
      [](std::span<const std::byte> bytes) {
        if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size() || std::fflush(stdout) != 0)
          throw StreamClosed{};
      }};
  try {
    channel.write(std::as_bytes(std::span(greeting)));
    try {
      serve_on(channel);
      return exit_ok;
    } catch (const std::exception& error) {
      const bool is_refusal = dynamic_cast<const InputError*>(&error) != nullptr;
      channel.send(is_refusal ? ChannelMessage{.refusal = error.what()}
                              : ChannelMessage{.error = error.what()});
      return exit_fault;
    }
  } catch (const StreamClosed&) {
    return exit_fault;
  }
}

}  // namespace bakeoff
