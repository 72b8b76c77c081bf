// These functions show what `bakeoff explain` found, as tables and sentences.
#pragma once

#include "results/record/record.hpp"
#include "results/report/table.hpp"

namespace bakeoff {

/// Each is empty if the record has nothing of the kind.
std::string render_profiles(const Record& record, const Style& style);
std::string render_roofline(const Record& record, const Style& style);
/// Returns where the answers go wrong, and the way out.
std::string render_errors(const Record& record, const Style& style);

/// These explain each row's speed: a lower precision against its fp32 twin, any other against the fastest.
std::vector<std::string> speed_sentences(const Record& record);

/// Returns "apply the passes round and keep 2 of 9 layers in float".
std::string changes_in_words(const WayOut& way);

}  // namespace bakeoff
