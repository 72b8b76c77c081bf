// These functions put a record's scenario, devices, photos, sweeps and noise into sentences.
#pragma once

#include "results/decide/figures.hpp"

namespace bakeoff {

/// The label is for the heading, as in "paced at 30 a second". The median of calls back to back has none.
std::string scenario_label(const Scenario& scenario);
/// Says how to read the scenario's figures, if it has a label.
std::string scenario_note(const Scenario& scenario);

/// Returns where each device's best row overtakes the CPU's, as far as the intervals show.
std::vector<std::string> overtaking_sentences(const Record& record);

/// Says which hardware each device is, and what the table's figures mean, if any row ran on one.
std::string devices_note(const Record& record);

/// Each workload from photos gets one, with the best row's time from file to answer and its lead on that.
std::vector<std::string> end_to_end_sentences(const Record& record);

/// The log of its time over the other's, if the gap is shown; else 0. Either may be null.
double shown_gap(const Record& record, const Row* row, const Row* other);

/// They say only what the intervals show. A record of models has none.
std::vector<std::string> crossover_sentences(const Record& record);

/// Says what the shares of the peak are of, if any work was declared.
std::string limits_note(const Record& record);

/// Returns how small a difference the machine can resolve.
std::string noise_sentence(const Record& twins);

}  // namespace bakeoff
