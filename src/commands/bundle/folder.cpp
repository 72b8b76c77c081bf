#include "commands/bundle/folder.hpp"

#include <unistd.h>

#include <algorithm>
#include <ostream>

#include "base/core/error.hpp"
#include "base/core/hash.hpp"
#include "base/core/json_reader.hpp"
#include "base/core/text.hpp"
#include "base/os/descriptor.hpp"

namespace bakeoff {

struct Contents {
  int format = 0;
  std::vector<std::string> parts;
  std::map<std::string, std::string> files;  ///< Path to hash.
};

void fields(auto& field, Contents& value) {
  field("format", value.format);
  field("parts", value.parts);
  field("files", value.files);
}

namespace {

constexpr const char* contents_name = "bundle.json";
constexpr std::size_t max_contents_bytes = 16 << 20;

/// Never a remembered one: damage need not change a file's time.
std::string fresh_hash(const fs::path& file) {
  const MappedFile mapped(file);
  return hash_bytes(std::as_bytes(std::span(mapped.text())));
}

/// Without its own list, and what Python leaves when it imports.
std::vector<std::string> files_under(const fs::path& folder) {
  std::vector<std::string> names;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    const fs::path name = entry.path().lexically_relative(folder);
    if ((!entry.is_directory() || entry.is_symlink()) && name != contents_name &&
        name.parent_path().filename() != "__pycache__")
      names.push_back(name);
    if (names.size() > 100'000) break;
  }
  std::ranges::sort(names);
  return names;
}

Contents read_contents(const fs::path& folder) {
  std::string buffer;
  Contents contents;
  try {
    contents = read_json<Contents>(read_into(buffer, folder / contents_name, max_contents_bytes));
  } catch (const std::exception& error) {
    throw Error("{} is damaged: {} cannot be read: {}", folder.string(), contents_name, error.what());
  }
  if (contents.format > bundle_format)
    throw InputError("{} has format {} and this bakeoff reads up to {}; upgrade bakeoff", folder.string(),
                     contents.format, bundle_format);
  bool is_whole = contents.format > 0 && std::ranges::all_of(contents.files, [](const auto& file) {
                    return stays_inside(file.first);
                  });
  for (const auto& part : contents.parts.empty() ? std::vector<std::string>{""} : contents.parts) {
    for (const char* name : {"settings.json", "record.json"})
      is_whole = is_whole && contents.files.contains(fs::path(part) / name);
  }
  if (!is_whole)
    throw Error("{} is damaged: {} does not list a bundle's files", folder.string(), contents_name);
  return contents;
}

std::string some_of(std::vector<std::string> items) {
  if (const std::size_t count = items.size(); count > 5) {
    items.resize(4);
    items.push_back(fmt::format("{} more", count - 4));
  }
  return list_in_words(items);
}

/// Through any link, and without a slash at its end.
fs::path real_place(const fs::path& folder) {
  const fs::path path = fs::weakly_canonical(fs::absolute(folder));
  return path.has_filename() ? path : path.parent_path();
}

}  // namespace

void write_text(const fs::path& path, const std::string& text) {
  fs::create_directories(path.parent_path());
  replace_file(path, [&](std::ostream& out) { out << text; });
}

void copy_in(const fs::path& file, const fs::path& to) {
  fs::create_directories(to.parent_path());
  fs::copy_file(file, to);
  fs::permissions(to, fs::perms::owner_write, fs::perm_options::add);
}

void write_contents(const fs::path& folder, const std::vector<std::string>& parts) {
  Contents contents{bundle_format, parts, {}};
  for (const auto& name : files_under(folder)) contents.files[name] = fresh_hash(folder / name);
  replace_file(folder / contents_name, [&](std::ostream& out) { out << Json(contents).dump(2) << '\n'; });
}

bool is_bundle(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(folder / contents_name, ignored);
}

std::vector<fs::path> check_files(const fs::path& folder) {
  std::error_code ignored;
  if (!fs::is_directory(folder, ignored)) throw InputError("{} is not a folder", folder.string());
  if (!is_bundle(folder))
    throw InputError("{} is not a bundle: it has no {}; `bakeoff tune` makes one", folder.string(),
                     contents_name);
  const Contents contents = read_contents(folder);
  std::vector<std::string> faults;
  for (const auto& [name, hash] : contents.files) {
    if (!fs::is_regular_file(folder / name, ignored)) {
      faults.push_back(name + " is missing");
    } else if (fresh_hash(folder / name) != hash) {
      faults.push_back(name + " has changed");
    }
  }
  if (!faults.empty()) throw Error("{} is damaged: {}", folder.string(), some_of(faults));
  const auto parts = mapped(contents.parts, [&](const auto& part) { return folder / part; });
  return parts.empty() ? std::vector{folder} : parts;
}

void require_replaceable(const fs::path& folder) {
  const fs::path place = real_place(folder);
  const auto refuse = [&](const std::string& why) {
    throw InputError("cannot write the bundle to {}: {}", folder.string(), why);
  };
  if (is_mount_point(place)) refuse("it is a mount point; name a folder within it");
  fs::path above = place.parent_path();
  while (!fs::exists(above)) above = above.parent_path();
  if (!fs::is_directory(above)) refuse(above.string() + " is not a folder");
  if (::access(above.c_str(), W_OK) != 0) refuse(last_os_error());
  if (!fs::exists(place)) return;
  if (!fs::is_directory(place)) refuse("it is a file");
  if (fs::equivalent(place, ".")) refuse("it is the current folder; name one within it");
  Contents contents;
  std::vector<std::string> others;
  try {
    if (fs::exists(place / contents_name)) contents = read_contents(place);
  } catch (const Error&) {
    others.emplace_back(contents_name);
  }
  for (const auto& name : files_under(place)) {
    if (!contents.files.contains(name)) {
      others.push_back(name);
    } else if (fresh_hash(place / name) != contents.files[name]) {
      others.push_back("an edited " + name);
    }
  }
  if (!others.empty())
    refuse(fmt::format("it holds {}, which would be lost; name a new or an empty folder", some_of(others)));
}

StagedFolder::StagedFolder(const fs::path& target)
    : target_(real_place(target)),
      path_(target_.parent_path() / fmt::format(".bakeoff-{}.partial-folder", ::getpid())) {
  fs::remove_all(path_);
  fs::create_directories(path_);
  copy_access(target_, path_);
}

StagedFolder::~StagedFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void StagedFolder::commit() {
  require_replaceable(target_);  // Tuning takes minutes.
  if (!fs::exists(target_)) return fs::rename(path_, target_);
  for (const auto& entry : fs::recursive_directory_iterator(path_))
    copy_access(target_ / entry.path().lexically_relative(path_), entry.path());
  exchange_paths(path_, target_);
}

}  // namespace bakeoff
