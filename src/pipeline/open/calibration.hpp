// This file decides which samples calibrate a run's quantisers, and which are left to judge them.
#pragma once

#include "pipeline/open/inputs.hpp"
#include "pipeline/open/settings.hpp"

namespace bakeoff {

inline constexpr std::size_t default_calibration_samples = 256;

/// Each workload has a calibration of its own.
struct Calibration {
  std::shared_ptr<const Given> samples;
  std::shared_ptr<const Given> rest;  ///< The data without them, if they were drawn from it.
  std::string note;                   ///< What happened, once a quantiser has used them.
  Doubt doubt;                        ///< Why what was calibrated on them cannot pass.
  std::string skipped;                ///< This names the photos that could not be used.
};

/// Returns how many samples --data must have, for `judged` of them to be left once int8 has had its share.
std::size_t samples_needed(const RunSettings& settings, std::size_t judged);

/// The samples are --calibration's, else --data's, else the workload's own calls. Throws
/// InputError.
std::vector<Calibration> plan_calibration(const Opener& opener, const Source& source,
                                          const RunSettings& settings, const Inputs& inputs);

}  // namespace bakeoff
