#pragma once

#include <vector>

#include "ui/source_listing.h"

namespace rsvp::ui {

struct CodeView {
  SourceListing source;
  std::vector<Warning> warnings;
};

}  // namespace rsvp::ui
