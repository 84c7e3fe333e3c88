// What a sample's targets must be like, for a loader and for `check` alike.
#pragma once

#include <functional>

#include "pinfeed/sample.h"
#include "plan/landmarks.h"

namespace pinfeed::detail {

/// A sample's boxes and keypoints, in pixels. Throws SampleError if its objects do not fit `spec`,
/// each other or the image.
Landmarks landmarks_of(const Objects& objects, const TargetSpec& spec, Size image);

/// The file of companion `number`. Throws SampleError if the source gave none.
const Sample& companion_of(const Sample& sample, std::size_t number);

/// Throws SampleError unless a companion has the size that goes with the image's.
void require_companion_size(const CompanionSpec& spec, Size companion, Size image);

/// Runs `work`, and says of a SampleError which companion it is about.
void about_companion(const CompanionSpec& spec, const std::function<void()>& work);

}  // namespace pinfeed::detail
