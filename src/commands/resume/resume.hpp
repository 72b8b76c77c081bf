// A command keeps its finished records, so that the same command goes on where it was interrupted.
#pragma once

#include "commands/settings/settings.hpp"
#include "pipeline/catalog/catalog.hpp"
#include "results/record/record.hpp"

namespace bakeoff {

/// The key changes with bakeoff, the machine, the runtimes, any setting that affects results, the files that
/// those name, and `more`.
std::string resume_key(const Engine& engine, const Settings& settings, const std::string& more);

/// Returns nothing if the file is missing or damaged, or if its run was interrupted.
std::optional<Record> finished_record(const fs::path& file);

/// The record STEM.json may be taken up again for as long as STEM.key holds the key.
struct Checkpoint {
  fs::path stem;
  std::string key;

  fs::path file(std::string_view ending) const { return stem.string().append(ending); }
  bool has_key() const { return read_text(file(".key")) == key; }
  std::optional<Record> find() const { return has_key() ? finished_record(file(".json")) : std::nullopt; }
  void write_key() const;
  void keep(const Record& record) const;
};

}  // namespace bakeoff
