// These parts of the page show where a row's answers differ: by class, and in single samples.
#pragma once

#include "results/record/record.hpp"

namespace bakeoff {

std::string html_classes(const Record& record);
std::string html_changed_samples(const Record& record);

}  // namespace bakeoff
