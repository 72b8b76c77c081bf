#include "tasks/generation/queries.hpp"

#include <algorithm>

namespace bakeoff {

TokenQuery QueryPlan::timed(std::uint64_t number) const {
  TokenQuery query{lead, prompt_tokens};
  const std::size_t length = prompt_tokens + new_tokens - 1;
  for (std::size_t place = number % text.size(); query.tokens.size() < length; ++place)
    query.tokens.push_back(text[place % text.size()]);
  return query;
}

TokenQuery QueryPlan::passage(std::size_t index) const {
  const std::size_t deepest = context_tokens - passage_calls;
  TokenQuery query{lead, index == 1 ? deepest : std::min(prompt_tokens, deepest)};
  // The rest of the text is a ring that begins after the scored tokens and ends just before them.
  const std::size_t end = text.size() - index * text.size() / passages, ring = text.size() - passage_calls;
  for (std::size_t back = query.prompt - lead.size(); back > 0; --back)
    query.tokens.push_back(text[(end + ring - 1 - (back - 1) % ring) % text.size()]);
  for (std::size_t place = end - passage_calls; place + 1 < end; ++place) query.tokens.push_back(text[place]);
  return query;
}

}  // namespace bakeoff
