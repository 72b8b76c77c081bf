// What a report says of photos: what was guessed, and the whole way to an answer.
#pragma once

#include "record/record.hpp"

namespace bakeoff {

/// Empty unless the normalisation is a guess.
std::string guess_warning(const std::vector<PixelChoice>& choices);

/// The best row's time from file to answer, and its lead on that. `rivals` are in order. Empty without
/// stages.
std::string end_to_end_sentence(const Record& record, const Row& best, const std::vector<const Row*>& rivals);

}  // namespace bakeoff
