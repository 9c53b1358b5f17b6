#include "ui/panels/thread_slots.h"

#include <fmt/core.h>

#include <cmath>

#include "analysis/threads.h"
#include "analysis/wording.h"

namespace rsvp::ui {
namespace {

constexpr int kLeastSlotColumns = 46;
constexpr int kRoomySlotColumns = 76;
constexpr int kStateColumns = 10;
constexpr int kLongestThreadName = 15;

int divided_up(int amount, int parts) {
  return (amount + parts - 1) / parts;
}

int most_slots_across(int columns) {
  return std::max(columns >= 2 * kLeastSlotColumns ? 2 : 1, columns / kRoomySlotColumns);
}

Messages thread_messages(const Metrics& metrics, int width, const View& view) {
  return Messages(metrics, width).add(view.profile->warnings, Topic::Threads);
}

Colour state_colour(ThreadState state) {
  if (state == ThreadState::Running) return theme::kRunning;
  return state == ThreadState::DiskWait || state == ThreadState::Stopped ? theme::kWarning : theme::kLabel;
}

// Each state has its own shape, for when there is no room for its name.
void draw_state_icon(Canvas& canvas, const Box& box, ThreadState state) {
  const Colour colour = state_colour(state);
  const int size = canvas.cell;
  Box icon{box.x, box.middle() - size / 2, size, size};
  const float radius = static_cast<float>(size) / 2;
  const Point centre{static_cast<float>(icon.x) + radius, static_cast<float>(icon.y) + radius};
  switch (state) {
    case ThreadState::Running:
      return canvas.add(CircleShape{centre, radius, 0, colour});
    case ThreadState::Sleeping:
      return canvas.add(CircleShape{centre, radius, static_cast<float>(canvas.hairline()), colour});
    case ThreadState::DiskWait:
      return canvas.fill(icon, colour);
    case ThreadState::Stopped:
      canvas.fill(icon.take_left(size * 3 / 8), colour);
      return canvas.fill(icon.take_right(size * 3 / 8), colour);
    case ThreadState::Ended:
      return canvas.fill(icon.inset(0, size * 3 / 8), colour);
    case ThreadState::Unknown:
      return canvas.write(box, label("?"));
  }
}

Phrase place_phrase(const ThreadSlot& slot, int columns) {
  if (slot.state == ThreadState::Ended) {
    return label(" used ") + figure(padded(duration_text(slot.cpu_time), 7));
  }
  if (!slot.function) return {kUnknownFigure, theme::kFaint};
  const Colour colour = slot.state == ThreadState::Running ? theme::kText : theme::kLabel;
  Phrase phrase(shorten_name(slot.function->name, columns), name_colour(*slot.function, colour));
  const int left = columns - phrase.columns() - 4;
  if (!slot.caller.empty() && left >= std::min(12, columns_of(slot.caller))) {
    phrase += {" in " + shorten_name(slot.caller, left), theme::kFaint};
  }
  return phrase;
}

void draw_slot(Canvas& canvas, Box row, const ThreadSlot& slot, int name_columns) {
  const int columns = canvas.columns(row);
  draw_state_icon(canvas, row.take_left(2 * canvas.cell), slot.state);
  canvas.write(row.take_left(name_columns * canvas.cell), {slot.name, theme::kText});
  row.take_left(canvas.cell);
  if (columns - name_columns >= 44) {
    canvas.write(row.take_left(kStateColumns * canvas.cell),
                 {" " + std::string(name_of(slot.state)), state_colour(slot.state)});
  }
  if (slot.state != ThreadState::Ended) {
    const int bar_columns = columns >= kRoomySlotColumns ? 8 : 4;
    canvas.write(row.take_left((bar_columns + 6) * canvas.cell),
                 Phrase(fmt::format("{:3.0f}% ", slot.load * 100),
                        slot.load < 0.005 ? theme::kLabel : theme::kBright) +
                     meter(slot.load, bar_columns, theme::kAccent));
  }
  canvas.write(row, place_phrase(slot, canvas.columns(row)));
}

Phrase times_phrase(const std::optional<Resources>& totals) {
  if (!totals) return {};
  Phrase phrase = label("user ") + figure(duration_text(totals->user_time)) + label(" · system ") +
                  figure(duration_text(totals->system_time));
  if (const double both = to_seconds(totals->user_time + totals->system_time); both > 0) {
    const long user = std::lround(100 * to_seconds(totals->user_time) / both);
    phrase += label(" · ratio ") + figure(fmt::format("{}:{}", user, 100 - user));
  }
  return phrase;
}

}  // namespace

int threads_height(const Metrics& metrics, int width, const View& view, int limit) {
  const int fixed = metrics.strip() + 2 * metrics.gap() + thread_messages(metrics, width, view).height();
  const auto slots = static_cast<int>(view.threads.slots.size());
  const int columns = width / metrics.cell;
  const int most_rows = std::max(1, (limit - fixed) / metrics.row());
  int rows = divided_up(slots, std::max(1, columns / kRoomySlotColumns));
  if (rows > std::min(most_rows, 6)) rows = divided_up(slots, most_slots_across(columns));
  return fixed + std::min(rows, most_rows) * metrics.row();
}

void draw_threads(Canvas& canvas, Box box, const View& view) {
  canvas.begin_panel(box);
  thread_messages(canvas, box.width, view).draw(canvas, box);
  Box strip = box.take_top(canvas.strip());
  const Box body = box.inset(0, canvas.gap());
  const ThreadsView& threads = view.threads;
  const int rows = std::max(1, canvas.rows(body));
  const int columns = std::clamp(divided_up(static_cast<int>(threads.slots.size()), rows), 1,
                                 most_slots_across(canvas.columns(body)));
  const int shown = std::min(static_cast<int>(threads.slots.size()), rows * columns);

  Phrase counts = figure(count_text(threads.alive)) + label(" alive · ") +
                  figure(count_text(threads.running)) + label(" running");
  if (threads.alive > static_cast<std::size_t>(shown))
    counts += label(fmt::format(" · the {} busiest", shown));
  draw_strip(canvas, strip, heading("THREADS  ") + (view.snapshot->exit ? label("all ended") : counts),
             times_phrase(view.resources->totals));

  int name_columns = 8;
  for (const ThreadSlot& slot : threads.slots) name_columns = std::max(name_columns, columns_of(slot.name));
  const int width = body.width / columns;
  for (int i = 0; i < shown && canvas.rows(body) > 0; ++i) {
    const Box row{body.x + i / rows * width, body.y + i % rows * canvas.row(), width, canvas.row()};
    draw_slot(canvas, row.inset(canvas.cell), threads.slots[static_cast<std::size_t>(i)],
              std::min(name_columns, kLongestThreadName));
  }
}

}  // namespace rsvp::ui
