#pragma once

#include <optional>

#include "ui/toolkit/parts.h"

namespace rsvp::ui {

// The top line: the target's CPU use, the keys that act on the whole window, and rsvp's own cost.
// It cuts its strip off the top of `screen`.
void draw_header(Canvas& canvas, Box& screen, const View& view, double frames_per_second);

// The bottom line: how samples are taken and how many are in view, with notices above it. It cuts its strip
// off the bottom of `screen`.
void draw_footer(Canvas& canvas, Box& screen, const View& view);

// Above the profile: the search, the baseline, merges and other settings that are not at their defaults.
// `typing` is the text of the search field while that is open.
int settings_bar_height(const Metrics& metrics, int width, const View& view,
                        const std::optional<std::string>& typing);
void draw_settings_bar(Canvas& canvas, Box box, const View& view, const std::optional<std::string>& typing);

}  // namespace rsvp::ui
