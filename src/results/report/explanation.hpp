// These functions show what `bakeoff explain` found, as tables and sentences.
#pragma once

#include "results/record/record.hpp"
#include "results/report/findings.hpp"

namespace bakeoff {

/// Each is empty if the record has nothing of the kind.
Section profiles_finding(const Record& record);
Section roofline_finding(const Record& record);
Section divergences_finding(const Record& record);
Section ways_out_finding(const Record& record);

/// These explain each row's speed: a lower precision against its fp32 twin, any other against the fastest.
std::vector<std::string> speed_sentences(const Record& record);

/// Returns "apply the passes round and keep 2 of 9 layers in float".
std::string changes_in_words(const WayOut& way);

}  // namespace bakeoff
