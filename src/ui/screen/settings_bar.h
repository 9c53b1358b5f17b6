#pragma once

#include <optional>

#include "ui/toolkit/parts.h"

namespace rsvp::ui {

// Above the profile: the search, the baseline, merges and other settings that are not at their defaults.
// `typing` is the text of the search field while that is open.
int settings_bar_height(const Metrics& metrics, int width, const View& view,
                        const std::optional<std::string>& typing);
void draw_settings_bar(Canvas& canvas, Box box, const View& view, const std::optional<std::string>& typing);

}  // namespace rsvp::ui
