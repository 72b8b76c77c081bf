#include "commands/resume/resume.hpp"

#include "base/core/error.hpp"
#include "base/core/hash.hpp"
#include "base/core/version.hpp"
#include "pipeline/plan/spec.hpp"
#include "results/store/json.hpp"

namespace bakeoff {

std::string resume_key(const Engine& engine, const Settings& settings, const std::string& more) {
  Fingerprint parts;
  parts.add(version)
      .add(more)
      .add(engine.machine.cpu)
      .add(std::to_string(engine.machine.usable_cpus))
      .add(engine.catalog.installed());
  try {
    for (const BackendChoice& choice : check_choices(engine.catalog, settings.run)) {
      if (choice.backend->python_was_named && choice.backend->package)
        parts.add(choice.backend->package->version);
    }
  } catch (const InputError& error) {
    parts.add(error.what());  // A backend or its environment may exist only on another machine.
  }
  for (const std::string& word : command_line(settings)) parts.add(word);
  auto paths = input_files(settings);
  // Its configs and its tokenizer lie beside a model.
  for (const fs::path source : settings.run.sources) {
    for (const auto& near :
         glob((source.has_parent_path() ? source.parent_path() : ".") / "*.json", std::nothrow)) {
      const std::string name = near.filename();
      if (name.ends_with("config.json") || name == "tokenizer.json" || name == "special_tokens_map.json")
        paths.push_back(near);
    }
  }
  return parts.add(engine.hashes.of_paths(paths)).hex();
}

std::optional<Record> finished_record(const fs::path& file) {
  try {
    Record record = parse_record(MappedFile(file).text());
    return record.interrupted ? std::nullopt : std::optional(std::move(record));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void Checkpoint::write_key() const {
  replace_file(file(".key"), [&](std::ostream& out) { out << key; });
}

void Checkpoint::keep(const Record& record) const {
  fs::create_directories(stem.parent_path());
  replace_file(file(".json"), [&](std::ostream& out) { write_json(out, record); });
  write_key();
}

}  // namespace bakeoff
