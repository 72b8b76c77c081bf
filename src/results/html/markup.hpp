// These functions write HTML. Whatever came from a model, a file or a runtime goes through `escaped`.
#pragma once

#include "results/report/table.hpp"

namespace bakeoff {

/// The result is safe in an element and in a quoted attribute.
std::string escaped(const std::string& text);
std::string_view class_of(Tone tone);

/// A table that is too wide for the page is divided. What its headings mean is folded under it.
std::string html_table(const Table& table);
/// `title` and `hint` are text, and `body` is markup. Without a body there is no card.
std::string html_card(const std::string& title, const std::string& hint, const std::string& body);
std::string html_section(const std::string& title, const std::string& body);
/// Sets the cards side by side where there is room.
std::string html_grid(const std::string& cards);

}  // namespace bakeoff
