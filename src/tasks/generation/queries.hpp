// These are the queries that every language model of a workload is given.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

namespace bakeoff {

using TokenIds = std::vector<std::int64_t>;

/// A query is a reset, one call with the prompt, and then one call with each further token. Those tokens are
/// forced, so that all candidates do the same work whatever they would choose.
struct TokenQuery {
  TokenIds tokens;
  std::size_t prompt = 0;  ///< The first so many tokens are the prompt.

  std::size_t calls() const { return 1 + tokens.size() - prompt; }
};

/// A passage is a query that is scored, on the logits of this many calls.
inline constexpr std::size_t passage_calls = 64;
/// A text needs this many tokens for each passage, so that a passage has some text of its own before it.
inline constexpr std::size_t text_tokens_per_passage = 96;

struct QueryPlan {
  TokenIds lead;           ///< The tokenizer puts these before every text.
  TokenIds text;           ///< Queries are cut from this, which starts over where it is too short.
  TokenIds sample_prompt;  ///< Each candidate continues this greedily. It has its lead.
  std::size_t prompt_tokens = 0, new_tokens = 0, passages = 0;
  std::size_t context_tokens = 0;  ///< No query is longer.
  double scoring_s = HUGE_VAL;     ///< After this long, the reference begins no passage beyond the second.
  std::optional<double> max_kl;    ///< This is the user's limit for lower precisions.

  /// Neighbouring numbers give prompts that begin differently, so no runtime gains by remembering one.
  TokenQuery timed(std::uint64_t number) const;
  /// The tokens that it scores are never in its prompt, from which a model would copy them. The second
  /// passage goes as deep as a timed query.
  TokenQuery passage(std::size_t index) const;
};

}  // namespace bakeoff
