// `bakeoff cache` lists the cache or prunes it.
#include "pipeline/context/cache.hpp"

#include <unistd.h>

#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "programs/cli/commands.hpp"
#include "programs/cli/console.hpp"
#include "results/decide/exit_code.hpp"

namespace bakeoff {
namespace {

std::uint64_t bytes_of(const std::vector<CacheEntry>& entries) {
  std::uint64_t bytes = 0;
  for (const CacheEntry& entry : entries) bytes += entry.bytes;
  return bytes;
}

Table kinds_table(const std::vector<CacheEntry>& entries) {
  std::map<std::string, std::vector<CacheEntry>> by_kind;
  for (const CacheEntry& entry : entries) by_kind[entry.kind].push_back(entry);
  Table::Rows lines;
  for (const auto& [kind, own] : by_kind) {
    const auto days =
        std::chrono::floor<std::chrono::days>(fs::file_time_type::clock::now() - own.back().used).count();
    lines.push_back({{kind},
                     {format_count(own.size())},
                     {format_bytes(bytes_of(own))},
                     {days < 1 ? "under a day" : count_of(static_cast<std::uint64_t>(days), "day")}});
  }
  return Table({"kind", "entries", "size", "longest unused"}, "<>>>", lines);
}

}  // namespace

int cache_command(const Settings& command) {
  const fs::path cache = cache_folder();
  const Style style = style_for(STDOUT_FILENO);
  if (command.max_cache_bytes)
    print(fmt::format("Removed {}.\n", format_bytes(bytes_of(prune_cache(cache, *command.max_cache_bytes)))));
  const auto entries = list_cache(cache);
  if (!entries.empty()) print(kinds_table(entries).render(style) + '\n');
  print(style.paint(fmt::format("{} holds {}.", cache.string(), format_bytes(bytes_of(entries)))) + '\n');
  return exit_ok;
}

}  // namespace bakeoff
