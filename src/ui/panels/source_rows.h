#pragma once

#include "ui/panels/parts.h"
#include "ui/source_listing.h"

namespace rsvp::ui {

// The selected function's hot lines. Returns how many rows of them fit.
std::size_t draw_source_rows(Canvas& canvas, Box box, const SourceListing& listing);

}  // namespace rsvp::ui
