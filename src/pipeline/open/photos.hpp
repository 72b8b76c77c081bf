// This file turns photos and a model into workloads.
#pragma once

#include "pipeline/open/inputs.hpp"

namespace bakeoff {

/// Returns whether the flags name photos: as --data, as an --input, or one by one.
bool names_photos(const InputFlags& flags);

/// Which inputs take the photos, and how they are preprocessed.
struct PhotoPlan {
  PhotoInputs inputs;
  std::vector<PixelChoice> preprocessing;
  std::string question;          ///< What is left open about it besides the normalisation, if anything.
  Given others;                  ///< What the flags give the other inputs, with the config's notes.
  std::vector<Workload> shaped;  ///< These exist if --shape or --dim gave the photos' input its size.
};

/// Reads no photo. Both throw InputError.
PhotoPlan plan_photos(const Source& source, InputFlags flags);

/// Looks at each photo that the run will use, and leaves out the broken ones.
Inputs read_photo_inputs(Context& context, const Source& source, const InputFlags& flags);

}  // namespace bakeoff
