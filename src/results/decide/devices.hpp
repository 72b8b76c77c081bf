// This file derives the figures of a row on an accelerator from its samples.
#pragma once

#include "results/record/record.hpp"

namespace bakeoff {

/// Sets the derived part of `row.on_device`, from `row.latency` and the slices.
void conclude_device(Row& row, const Judging& judging);

void warn_of_devices(const Record& record, std::vector<std::string>& warnings);

}  // namespace bakeoff
