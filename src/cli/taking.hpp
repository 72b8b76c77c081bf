// The ways in which a flag takes its value.
#pragma once

#include <CLI/CLI.hpp>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace bakeoff {

using Take = std::function<void(const std::string&)>;

/// A flag that takes one value each time, so that it never swallows a source that follows it.
inline CLI::Option* repeatable(CLI::App& app, const std::string& flag, const std::string& form,
                               const std::string& help, const Take& take) {
  const auto each = [take](const CLI::results_t& values) {
    std::ranges::for_each(values, take);
    return true;
  };
  return app.add_option(flag, each, help)
      ->type_name(form)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

inline CLI::Option* single(CLI::App& app, const std::string& flag, const std::string& form,
                           const std::string& help, const Take& take) {
  return repeatable(app, flag, form, help, take)->multi_option_policy(CLI::MultiOptionPolicy::Throw);
}

inline Take append_to(std::vector<std::string>& values) {
  return [&values](const std::string& value) { values.push_back(value); };
}

inline Take words_to(std::vector<std::string>& values) {
  return [&values](const std::string& text) {
    for (const auto& word : split(text, ',')) values.push_back(lower_case(std::string(trim(word))));
  };
}

template <typename Count>
Take counts_to(std::vector<Count>& values, const std::string& flag, std::int64_t most) {
  return [&values, flag, most](const std::string& text) {
    for (const auto& part : split(text, ',')) {
      const auto count = parse_integer(part);
      if (!count || *count < 1 || *count > most)
        throw InputError("{} takes whole numbers from 1 to {}, not \"{}\"", flag,
                         format_count(static_cast<std::uint64_t>(most)), part);
      values.push_back(static_cast<Count>(*count));
    }
  };
}

inline Take seconds_to(double& value, const std::string& flag) {
  return [&value, flag](const std::string& text) {
    value = parse_seconds(text).value_or(0);
    if (!(value > 0)) throw InputError("{} takes a positive number of seconds, not \"{}\"", flag, text);
  };
}

inline Take bytes_to(std::optional<std::uint64_t>& value, const std::string& flag) {
  return [&value, flag](const std::string& text) {
    value = parse_bytes(text);
    if (!value) throw InputError("{} takes a size such as 512MB or 2GiB, not \"{}\"", flag, text);
  };
}

template <typename Share>
Take percent_to(Share& share, const std::string& flag, double least = 0) {
  return [&share, flag, least](const std::string& text) {
    const double percent =
        parse_number(text.ends_with('%') ? text.substr(0, text.size() - 1) : text).value_or(-1);
    if (!(percent >= least && percent < 100))
      throw InputError("{} takes a percentage from {} to below 100, such as 2%, not \"{}\"", flag, least,
                       text);
    share = percent / 100;
  };
}

template <typename Choice, std::size_t Count>
Take word_to(std::optional<Choice>& value, const std::string& flag,
             const std::array<std::string_view, Count>& words) {
  return [&value, flag, &words](const std::string& text) {
    const auto found = std::ranges::find(words, lower_case(text));
    if (found == words.end())
      throw InputError("{} cannot be \"{}\"; it takes: {}", flag, text, join({words.begin(), words.end()}));
    value = static_cast<Choice>(found - words.begin());
  };
}

}  // namespace bakeoff
