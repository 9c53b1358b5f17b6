#pragma once

namespace rsvp::ui {

struct TimelineState {};

}  // namespace rsvp::ui
