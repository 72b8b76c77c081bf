#include "base/core/units.hpp"

#include <algorithm>

#include <array>
#include <cmath>

#include "base/core/text.hpp"

namespace bakeoff {
namespace {

template <std::size_t Count>
std::string scaled(double value, const std::array<std::string_view, Count>& units) {
  std::size_t unit = 0;
  for (; value >= 999.5 && unit + 1 < Count; ++unit) value /= 1000;
  return fmt::format("{:.{}f} {}", value, value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2, units[unit]);
}

}  // namespace

std::string format_seconds(double seconds) { return scaled<4>(seconds * 1e9, {"ns", "µs", "ms", "s"}); }

std::string format_wait(double seconds) {
  return seconds < 100 ? fmt::format("{:.0f} s", seconds) : fmt::format("{:.0f} min", seconds / 60);
}

std::string format_bytes(std::uint64_t bytes) {
  if (bytes < 1000) return fmt::format("{} B", bytes);
  return scaled<5>(static_cast<double>(bytes), {"B", "kB", "MB", "GB", "TB"});
}

std::string format_count(std::uint64_t count) {
  return count < 1000 ? std::to_string(count)
                      : fmt::format("{},{:03}", format_count(count / 1000), count % 1000);
}

std::string format_error(double error) {
  if (error == 0 || error >= 0.01 || std::isnan(error)) return fmt::format("{:.3g}", error);
  const auto parts = split(fmt::format("{:.1e}", error), 'e');
  return fmt::format("{:g}e{}", std::stod(parts[0]), std::stoi(parts[1]));
}

std::string count_of(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

std::optional<double> parse_seconds(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, double>, 8> units{
      {{"ms", 1e-3}, {"us", 1e-6}, {"µs", 1e-6}, {"s", 1}, {"min", 60}, {"m", 60}, {"h", 3600}, {"", 1}}};
  text = trim(text);
  const auto& [name, size] =
      *std::ranges::find_if(units, [&](const auto& unit) { return text.ends_with(unit.first); });
  const auto number = parse_number(text.substr(0, text.size() - name.size()));
  return number ? std::optional(*number * size) : std::nullopt;
}

std::optional<std::uint64_t> parse_bytes(std::string_view text) {
  std::string digits = lower_case(std::string(trim(text)));
  const double base = digits.ends_with("ib") ? 1024 : 1000;
  if (digits.ends_with('b')) digits.resize(digits.size() - (base == 1024 ? 2 : 1));
  double unit = 1;
  if (const auto power = digits.empty() ? std::string::npos : std::string_view("kmgt").find(digits.back());
      power != std::string::npos) {
    unit = std::pow(base, power + 1);
    digits.pop_back();
  }
  const auto number = parse_number(digits);
  if (!number || !(*number * unit >= 1 && *number * unit < 0x1p63)) return std::nullopt;
  return static_cast<std::uint64_t>(*number * unit);
}

}  // namespace bakeoff
