// These plots show a study's table: the times of all models on one axis, and each model's stages.
#pragma once

#include "results/html/plot.hpp"
#include "results/report/study.hpp"

namespace bakeoff {

Plots study_plots(const Study& study);

}  // namespace bakeoff
