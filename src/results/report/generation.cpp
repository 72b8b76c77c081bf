#include "results/report/generation.hpp"

#include "base/core/text.hpp"
#include "base/core/units.hpp"

namespace bakeoff {
namespace {

bool has_generated(const Row& row) { return row.generation && row.latency; }

void add_generated(RowTable& rows, const std::string& heading, Table::Align align,
                   const std::function<std::string(const TextGeneration&)>& show) {
  rows.text(heading, align, [&](const Row& row) { return has_generated(row) ? show(*row.generation) : ""; });
}

std::string with_reach(const std::string& text, const Ratio& figure) {
  return figure.is_vague() ? text + " ?"
                           : fmt::format("{} ±{:.0f}%", text, 100 * (figure.high / figure.value - 1));
}

}  // namespace

void add_token_speeds(RowTable& rows) {
  add_generated(rows, "first token", Table::Align::right, [](const TextGeneration& own) {
    return with_reach(format_seconds(own.first_token_s),
                      {own.first_token_s, own.first_token_low_s, own.first_token_high_s});
  });
  add_generated(rows, "tokens/s", Table::Align::right, [](const TextGeneration& own) {
    return with_reach(format_rate(own.tokens_per_s),
                      {own.tokens_per_s, own.tokens_per_s_low, own.tokens_per_s_high});
  });
}

void add_bits_per_weight(RowTable& rows) {
  add_generated(rows, "bits", Table::Align::right, [](const TextGeneration& own) {
    return own.bits_per_weight ? fmt::format("{:.1f}", *own.bits_per_weight) : "";
  });
}

Table generation_table(const Record& record) {
  RowTable rows(record, has_generated);
  add_token_speeds(rows);
  add_bits_per_weight(rows);
  add_generated(rows, "cache", Table::Align::left, &TextGeneration::cache);
  add_generated(rows, "activations", Table::Align::left, &TextGeneration::activations);
  rows.figure("private", &Row::generation, &TextGeneration::private_bytes, format_bytes);
  rows.figure("mapped", &Row::generation, &TextGeneration::mapped_bytes, format_bytes);
  return rows.table;
}

Table continuations_table(const Record& record) {
  RowTable rows(
      record, [](const Row& row) { return has_generated(row) && row.workload == 0; }, false);
  add_generated(rows, "greedy continuation", Table::Align::left,
                [](const TextGeneration& own) { return one_line(own.continuation, 400); });
  return rows.table;
}

}  // namespace bakeoff
