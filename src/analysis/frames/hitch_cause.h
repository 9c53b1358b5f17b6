#pragma once

#include "analysis/causes/cause.h"
#include "analysis/frames/frame_record.h"

namespace rsvp {

// Of a slow stretch, it explains the mean frame. The frame limiter is never the cause.
Cause explain(const Snapshot& snapshot, const Hitch& hitch);

}  // namespace rsvp
