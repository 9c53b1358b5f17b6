#pragma once

#include "ui/code/code_listing.h"

namespace rsvp::ui {

struct CodeView {
  std::shared_ptr<const CodeListing> listing = std::make_shared<const CodeListing>();
  std::size_t cursor = 0;         // a row, if there are any
  std::uint64_t recentrings = 0;  // changes when the cursor lands far from where it was
};

}  // namespace rsvp::ui
