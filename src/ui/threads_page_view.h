#pragma once

#include <memory>

#include "ui/view.h"

namespace rsvp::ui {

struct ThreadsPageView {};

// `view` has the new profile, and still the page from before. Null while it is closed.
std::shared_ptr<const ThreadsPageView> make_threads_page_view(const View& view);

}  // namespace rsvp::ui
