#include "results/store/sharing.hpp"

#include <algorithm>
#include <cctype>

#include "base/core/text.hpp"
#include "results/store/json.hpp"

namespace bakeoff {
namespace {

constexpr std::string_view path_ends = " \t\r\n\"'`,;()<>[]";

/// A path within the working folder says nothing of the machine.
bool is_local(std::string_view path) {
  return path.starts_with('/') || path.starts_with("../") || path.starts_with("~/");
}

bool may_begin_path(std::string_view text, std::size_t at) {
  const char before = at == 0 ? ' ' : text[at - 1];
  return std::isalnum(static_cast<unsigned char>(before)) == 0 &&
         std::string_view("._-/~").find(before) == std::string_view::npos;
}

}  // namespace

PathShortener::PathShortener(std::span<const Record> records, LocalFolders local)
    : exists_(std::move(local.exists)) {
  for (const auto& folder : local.known) {
    learn_folders_of(folder);
    if (folder.size() > 1) folders_.insert(folder);
  }
  for (const Record& record : records) {
    learn(record.on);
    for (const SourceRecord& source : record.sources) learn(source.path);
    for (const Row& row : record.results) {
      learn(row.pipeline);
      learn_folders_of(row.log.substr(std::min(row.log.find('/'), row.log.size())));
      for (const auto& [key, value] : row.options) {
        if (key.ends_with("python")) learn(value);
      }
    }
    for (const std::string& word : record.command) {
      // A backend's options may name layers, which look like paths.
      if (word.find("keep-float") == std::string::npos)
        learn(is_local(word) ? word : word.substr(word.rfind('=') + 1));
    }
  }
  for (auto& [path, name] : short_names_) {
    const auto is_shared = [&, &own = path](std::size_t slash) {
      return std::ranges::any_of(short_names_, [&](const auto& other) {
        return other.first != own && other.first.ends_with(std::string_view(own).substr(slash));
      });
    };
    std::size_t slash = path.rfind('/');
    while (slash > 0 && path.rfind('/', slash - 1) != std::string::npos && is_shared(slash))
      slash = path.rfind('/', slash - 1);
    name = path.substr(slash + 1);
  }
}

void PathShortener::learn(const std::string& path) {
  const std::string whole = path.substr(0, path.find_last_not_of('/') + 1);
  if (!is_local(whole)) return;
  short_names_[whole];
  learn_folders_of(whole);
}

/// Not the topmost, whose name may well be a layer's too.
void PathShortener::learn_folders_of(const std::string& path) {
  for (std::size_t slash = path.find('/', 1); slash != std::string::npos;) {
    slash = path.find('/', slash + 1);
    if (slash != std::string::npos) folders_.insert(path.substr(0, slash));
  }
}

/// The length of the local folders that the text begins with, up to and including their last slash.
std::size_t PathShortener::folders_at(std::string_view text) const {
  const auto known = std::ranges::find_if(folders_, [&](const std::string& folder) {
    return text.starts_with(folder) && text.substr(folder.size()).starts_with('/');
  });
  const std::string_view path =
      text.substr(0, text.find_first_of(path_ends, known == folders_.end() ? 0 : known->size()));
  const std::size_t second = path.find('/', 1);
  const bool is_here =
      known != folders_.end() ||
      (second != std::string_view::npos && exists_(std::string(path.substr(0, path.find('/', second + 1)))));
  return is_here ? path.rfind('/') + 1 : 0;
}

void PathShortener::operator()(std::string& text) const {
  for (std::size_t at = 0; (at = text.find_first_of("/.~", at)) != std::string::npos; ++at) {
    const std::string_view rest = std::string_view(text).substr(at);
    if (!is_local(rest) || !may_begin_path(text, at)) continue;
    if (rest.starts_with("//")) {
      // --on names the program on the other machine by its path.
      const std::size_t end = std::min(rest.find_first_of(path_ends), rest.size()), slash = rest.find('/', 2);
      if (text.substr(0, at).ends_with("ssh:") && slash < end) text.erase(at + slash, end - slash);
      continue;
    }
    const auto named = std::ranges::find_if(short_names_, [&](const auto& entry) {
      return rest.starts_with(entry.first) && !rest.substr(entry.first.size()).starts_with('/');
    });
    if (named != short_names_.end()) {
      text.replace(at, named->first.size(), named->second);
    } else {
      text.erase(at, folders_at(rest));
    }
  }
}

void PathShortener::operator()(Record& record) const {
  for (Row& row : record.results) row.log.clear();
  edit_texts(record, [this](std::string& text) { (*this)(text); });
}

void forget_samples(Record& record, const std::vector<std::string>& notes) {
  record.command.clear();
  record.drop_notes(notes);
  if (record.photos) record.photos->skipped.clear();
  for (WorkloadRecord& workload : record.workloads) {
    workload.sketch.clear();
    workload.longer_sketches.clear();
  }
  for (Row& row : record.results) {
    row.changed.clear();
    row.sketch.clear();
    row.longer_sketches.clear();
    if (row.accuracy && row.accuracy->change) row.accuracy->change->flips.clear();
  }
}

}  // namespace bakeoff
