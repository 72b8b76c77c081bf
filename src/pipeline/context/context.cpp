#include "pipeline/context/context.hpp"

#include <algorithm>
#include <fstream>

#include "base/os/self.hpp"
#include "pipeline/context/error_file.hpp"

namespace bakeoff {
namespace {

constexpr std::size_t max_log_bytes = 1 << 20;
constexpr std::size_t runs_with_logs = 50;

void remove_old_logs(const fs::path& logs) {
  std::error_code ignored;
  std::vector<std::pair<fs::file_time_type, fs::path>> runs;
  for (const auto& run : glob(logs / "run-*", std::nothrow))
    runs.emplace_back(fs::last_write_time(run, ignored), run);
  std::ranges::sort(runs, std::greater{});
  for (std::size_t i = runs_with_logs; i < runs.size(); ++i) fs::remove_all(runs[i].second, ignored);
}

}  // namespace

Context::Context(Progress& sink, const Platform& platform)
    : progress(sink),
      clock(*platform.clock),
      start_worker(platform.start_worker),
      home(platform.home),
      cache(platform.cache),
      probe(environment_variable("BAKEOFF_SYSTEM_ROOT").value_or("/"), allowed_cpus()),
      machine(platform.machine ? *platform.machine : probe.machine()) {
  fs::create_directory(scratch.path() / "tmp");
  environment = {
      {"TMPDIR", scratch.path() / "tmp"},  // So that children's temporary files go when ours do.
      {"PYTHONHASHSEED", "0"},             // So that the same source gives the same snapshot.
      {"PYTHONUNBUFFERED", "1"},
      {"PYTHONFAULTHANDLER", "1"},
      {"NO_COLOR", "1"},
      {error_file_variable, ""},
  };
}

std::string Context::keep_log(const fs::path& log, const std::string& reason) {
  const fs::path kept = cache / "logs" / scratch.path().filename() / log.filename();
  std::error_code ignored;
  if (fs::create_directories(kept.parent_path(), ignored)) remove_old_logs(cache / "logs");
  std::ofstream file(kept, std::ios::binary);
  file << read_tail(log, max_log_bytes) << "\nbakeoff: " << reason << '\n' << std::flush;
  return file ? kept.string() : "";
}

}  // namespace bakeoff
