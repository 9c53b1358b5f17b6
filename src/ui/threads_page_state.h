#pragma once

namespace rsvp::ui {

struct ThreadsPageState {};

}  // namespace rsvp::ui
