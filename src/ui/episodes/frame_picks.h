#pragma once

#include "ui/presenter/control.h"

// Picking frames and transactions that no list has.
namespace rsvp::ui {

// A click on a graph of frames, in which a hairline is `pixel` long. It picks a hitch within reach, or else
// the frame at `time`, if that is wide enough to aim at or the timeline is open. False if it picks nothing.
bool pick_frame_at(Timestamp time, Duration pixel, const View& view, ViewState& state);

void pick_transaction(const FinishedTransaction& transaction, const View& view, ViewState& state);

// A pick takes the place of a range or a slice, and the axis goes to it.
void follow_new_pick(const View& view, ViewState& state);

}  // namespace rsvp::ui
