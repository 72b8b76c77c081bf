#include "pipeline/convert/artifact.hpp"

#include <ostream>

#include "base/core/json_reader.hpp"

namespace bakeoff {

struct CachedArtifact {
  std::string file, hash;
  std::uint64_t bytes = 0;
  double convert_s = 0;
  std::vector<std::string> notes;
  StringMap facts;
};
BAKEOFF_FIELDS(CachedArtifact, file, hash, bytes, convert_s, notes, facts)

namespace {

std::string hash_contents(const FileHashes& hashes, const fs::path& folder) {
  return hashes.of_folder(folder, [](const fs::path& path) { return path.filename() != entry_file; });
}

std::optional<Artifact> read_entry(const FileHashes& hashes, const fs::path& folder) {
  try {
    const auto entry = read_json<CachedArtifact>(read_text(folder / entry_file).value_or(""));
    if (entry.hash != hash_contents(hashes, folder)) return std::nullopt;
    return Artifact{folder / entry.file, folder.filename(), entry.bytes, entry.convert_s, true, true, {},
                    entry.notes,         entry.facts};
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace

std::optional<Artifact> find_artifact(const Context& context, const std::string& key) {
  const fs::path folder = context.cache / "artifacts" / key;
  std::error_code ignored;
  if (!fs::exists(folder, ignored)) return std::nullopt;
  auto artifact = read_entry(context.hashes, folder);
  if (!artifact) fs::remove_all(folder, ignored);
  mark_used(folder);
  return artifact;
}

Artifact store_artifact(const Context& context, Artifact made) {
  const fs::path folder = made.path.parent_path(), artifacts = context.cache / "artifacts";
  const CachedArtifact entry{made.path.filename(), hash_contents(context.hashes, folder),
                             made.bytes,           made.convert_s,
                             made.notes,           made.facts};
  replace_file(folder / entry_file, [&](std::ostream& out) { out << dump(entry); });

  std::error_code error;
  fs::create_directories(artifacts, error);
  fs::rename(folder, artifacts / made.key, error);
  // If the rename failed and there is no entry either, this run can still use what it made.
  if (error) return find_artifact(context, made.key).value_or(made);
  made.path = artifacts / made.key / made.path.filename();
  return made;
}

std::uint64_t bytes_under(const fs::path& path) {
  if (!fs::is_directory(path)) return fs::file_size(path);
  std::uint64_t bytes = 0;
  for (const auto& entry : list_folder(path)) bytes += bytes_under(entry);
  return bytes;
}

}  // namespace bakeoff
