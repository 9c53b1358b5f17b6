#pragma once

#include "ui/toolkit/parts.h"

namespace rsvp::ui {

// The busiest threads. They spread over columns, and the least busy are left out, to stay within `limit`.
int threads_height(const Metrics& metrics, int width, const View& view, int limit);
void draw_threads(Canvas& canvas, Box box, const View& view);

// The name of a thread that is left out of the profile is struck through.
void draw_thread_slot(Canvas& canvas, Box row, const ThreadSlot& slot, int name_columns, bool is_included);

// "postgres/walwriter", if there are several processes and the thread has a name of its own. A pool
// then has its count too.
ThreadSlot with_process_name(ThreadSlot slot, const Snapshot& snapshot);

// The same, with its tid if another thread has its name. That takes a search, so it is done only for the rows
// in sight.
ThreadSlot with_distinct_name(ThreadSlot slot, const Snapshot& snapshot);

}  // namespace rsvp::ui
