// bakeoff cache
#include "engine/cache.hpp"

#include <unistd.h>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "core/error.hpp"
#include "core/units.hpp"
#include "engine/exit_code.hpp"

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
  std::vector<Cell> kinds, counts, sizes, ages;
  for (const auto& [kind, own] : by_kind) {
    const auto days =
        std::chrono::floor<std::chrono::days>(fs::file_time_type::clock::now() - own.back().used).count();
    kinds.push_back({kind});
    counts.push_back({format_count(own.size())});
    sizes.push_back({format_bytes(bytes_of(own))});
    ages.push_back({days < 1 ? "under a day" : count_of(static_cast<std::uint64_t>(days), "day")});
  }
  Table table;
  table.add_column("kind", Table::Align::left, kinds);
  table.add_column("entries", Table::Align::right, counts);
  table.add_column("size", Table::Align::right, sizes);
  table.add_column("longest unused", Table::Align::right, ages);
  return table;
}

}  // namespace

int execute(const CacheCommand& command) {
  const fs::path cache = cache_folder();
  const Style style = style_for(STDOUT_FILENO);
  if (command.max_bytes)
    print(fmt::format("Removed {}.\n", format_bytes(bytes_of(prune_cache(cache, *command.max_bytes)))));
  const auto entries = list_cache(cache);
  if (!entries.empty()) print(kinds_table(entries).render(style) + '\n');
  print(style.paint(fmt::format("{} holds {}.", cache.string(), format_bytes(bytes_of(entries)))) + '\n');
  return exit_ok;
}

}  // namespace bakeoff
