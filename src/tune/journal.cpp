#include "tune/journal.hpp"

#include <sstream>

#include "core/error.hpp"
#include "core/hash.hpp"

namespace bakeoff {

Journal::Journal(const Job& job) {
  const RunSettings& settings = job.settings;
  // The head has the machine, the source's hash, the scenario, the seed and the workloads.
  Record head{.version = job.head.version,
              .machine = job.head.machine,
              .method = job.head.method,
              .workloads = job.head.workloads};
  std::ostringstream text;
  write_json(text, head);
  Fingerprint key;
  key.add(text.str()).add(job.sources.front().artifact.key);
  key.add(fmt::format("{} {} {} {} {} {} {} {}", settings.tolerance.relative.value_or(-1),
                      settings.tolerance.absolute.value_or(-1), settings.max_accuracy_drop.value_or(-1),
                      settings.task ? name_of(*settings.task) : "", settings.calibration_samples.value_or(0),
                      settings.timeout_s, settings.convert_timeout_s, settings.no_fallback));
  std::vector<fs::path> samples;
  for (const auto& path : {settings.inputs.data, settings.inputs.labels, settings.calibration}) {
    if (path) samples.push_back(*path);
  }
  key.add(job.context.hashes.of_paths(samples)).add(job.catalog.installed());
  for (std::size_t workload = 0; workload < job.inputs.workloads.size(); ++workload) {
    if (!job.inputs.workloads[workload].unsupported.empty()) continue;
    key.add(std::to_string(job.feed(workload).samples()));
    for (const Tensor& input : job.feed(workload).call(0)) key.add(hash_bytes(input.data));
  }
  folder_ = job.context.cache / "tuning" / key.hex();
}

fs::path Journal::file_of(const std::string& race) const {
  return folder_ / (Fingerprint().add(race).hex() + ".json");
}

std::optional<Record> Journal::find(const std::string& race) const {
  try {
    return parse_record(read_text(file_of(race)).value_or(""));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void Journal::keep(const std::string& race, const Record& record) const {
  std::error_code ignored;
  fs::create_directories(folder_, ignored);
  try {
    replace_file(file_of(race), [&](std::ostream& out) { write_json(out, record); });
  } catch (const Error&) {
    return;
  }
}

void Journal::discard() const {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

}  // namespace bakeoff
