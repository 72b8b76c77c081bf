// Decides which samples calibrate a run's quantisers, and which are left to judge them.
#pragma once

#include "engine/inputs.hpp"
#include "engine/settings.hpp"

namespace bakeoff {

inline constexpr std::size_t default_calibration_samples = 256;

/// For one workload.
struct Calibration {
  std::shared_ptr<const Given> samples;
  std::shared_ptr<const Given> rest;  ///< The data without them, if they were drawn from it.
  std::string note;                   ///< What happened, once a quantiser has used them.
  Doubt doubt;                        ///< Why what was calibrated on them cannot pass.
};

/// From --calibration; else drawn from the samples of --data; else the workload's own calls. Throws
/// InputError.
std::vector<Calibration> plan_calibration(const Opener& opener, const Source& source,
                                          const RunSettings& settings, const Inputs& inputs);

}  // namespace bakeoff
