// The sentences that answer the question: which one to ship, and why.
#pragma once

#include "record/record.hpp"

namespace bakeoff {

/// One for each workload and, if there are several, a last one for all of them.
std::vector<std::string> verdict_sentences(const Record& record);

/// What shipping a verified row does to the answers, as a clause.
std::string answers_of(const Row& row);

/// For a record of two equal candidates: how small a difference the machine can resolve.
std::string noise_sentence(const Record& twins);

}  // namespace bakeoff
