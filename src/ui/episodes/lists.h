#pragma once

#include "ui/toolkit/parts.h"
#include "ui/toolkit/scroller.h"

namespace rsvp::ui {

// The commonest causes, and below them the hitches, latest first.
void draw_hitch_list(Canvas& canvas, Box box, const View& view, Scroller& scroller);

// Every cause, with what it has cost.
void draw_hitch_groups(Canvas& canvas, Box box, const View& view, Scroller& scroller);

// The kinds of transaction, and under the open one its outliers and its latest.
void draw_transaction_list(Canvas& canvas, Box box, const View& view, Scroller& scroller);

// What the transactions of the open kind have in common.
void draw_transaction_summary(Canvas& canvas, Box box, const View& view);

}  // namespace rsvp::ui
