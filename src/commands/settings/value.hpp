// A value is what was typed for one setting. Its methods throw InputError naming the flag.
#pragma once

#include <span>

#include <array>
#include <cmath>
#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"

namespace bakeoff {

struct Value {
  std::string flag, text;

  [[noreturn]] void refuse(const std::string& wanted) const {
    throw InputError("{} takes {}, not \"{}\"", flag, wanted, text);
  }

  /// Each returns the items of a list with commas.
  std::vector<Value> items() const {
    return mapped(split(text, ','), [&](const auto& item) { return Value{flag, std::string(trim(item))}; });
  }
  std::vector<std::string> texts() const { return mapped(items(), &Value::text); }
  std::vector<std::string> words() const { return mapped(texts(), lower_case); }
  template <typename Count>
  std::vector<Count> counts(std::int64_t most) const {
    return mapped(items(), [&](const Value& item) {
      const auto count = parse_integer(item.text);
      if (!count || *count < 1 || *count > most)
        item.refuse("whole numbers from 1 to " + format_count(static_cast<std::uint64_t>(most)));
      return static_cast<Count>(*count);
    });
  }

  std::uint64_t whole_number(std::int64_t least, std::int64_t most = INT64_MAX) const {
    const auto number = parse_integer(text);
    if (!number || *number < least || *number > most)
      refuse(
          fmt::format("a whole number from {}{}", least, number > most ? fmt::format(" to {}", most) : ""));
    return static_cast<std::uint64_t>(*number);
  }

  /// The number must be from `least` to `most`, which `wanted` says in words.
  double within(std::optional<double> number, double least, double most, const std::string& wanted) const {
    if (!(number >= least && number <= most)) refuse(wanted);
    return *number;
  }
  double seconds() const {
    return within(parse_seconds(text), 1e-300, HUGE_VAL, "a positive number of seconds");
  }
  double fraction() const { return within(parse_number(text), 0, 1, "a number from 0 to 1"); }

  /// Returns a percentage as a share.
  double share(double least = 0) const {
    return within(parse_number(text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0))), least,
                  std::nextafter(100.0, 0),
                  fmt::format("a percentage from {} to below 100, such as 2%", least)) /
           100;
  }
  std::uint64_t bytes() const {
    if (!parse_bytes(text)) refuse("a size such as 512MB or 2GiB");
    return *parse_bytes(text);
  }

  /// Returns its place among the words, as an index or an enumeration.
  template <typename Place = std::size_t>
  Place place_in(std::span<const std::string_view> known) const {
    const auto found = std::ranges::find(known, lower_case(text));
    if (found == known.end())
      throw InputError("{} cannot be \"{}\"; it takes: {}", flag, text, join({known.begin(), known.end()}));
    return static_cast<Place>(found - known.begin());
  }
  std::string one_of(const std::vector<std::string_view>& known) const {
    return std::string(known[place_in(known)]);
  }
  bool truth() const {
    return contains(std::array{"true", "yes", "on", "1"},
                    one_of({"true", "false", "yes", "no", "on", "off", "1", "0"}));
  }
};

}  // namespace bakeoff
