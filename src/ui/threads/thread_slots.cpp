#include "ui/threads/thread_slots.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/process/threads.h"
#include "analysis/wording/path_wording.h"
#include "analysis/wording/process_wording.h"
#include "analysis/wording/warnings.h"
#include "analysis/wording/wording.h"
#include "ui/threads/threads_page_view.h"
#include "ui/timeline/timeline_view.h"

namespace rsvp::ui {
namespace {

constexpr int kLeastSlotColumns = 46;
constexpr int kWideSlotColumns = 76;
constexpr int kStateColumns = 10;
constexpr int kLongestNameInSlot = 30;  // with a tid

int divided_up(int amount, int parts) {
  return (amount + parts - 1) / parts;
}

int most_slots_across(int columns) {
  return std::max(columns >= 2 * kLeastSlotColumns ? 2 : 1, columns / kWideSlotColumns);
}

Messages thread_messages(const Metrics& metrics, int width, const View& view) {
  std::vector<Warning> warnings = view.profile->warnings;
  // The presenter has already shown these as notices.
  if (!view.is_recording) std::erase_if(warnings, is_about_a_pause);
  return Messages(metrics, width).add(warnings, Topic::Threads);
}

Colour state_colour(ThreadState state) {
  if (state == ThreadState::Running) return theme::kRunning;
  return state == ThreadState::DiskWait || state == ThreadState::Stopped ? theme::kWarning : theme::kLabel;
}

// Each state has its own shape, for when there is no space for its name.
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
      return canvas.fill(icon, colour, Role::Bar);
    case ThreadState::Stopped:
      canvas.fill(icon.take_left(size * 3 / 8), colour, Role::Bar);
      return canvas.fill(icon.take_right(size * 3 / 8), colour, Role::Bar);
    case ThreadState::Ended:
      return canvas.fill(icon.inset(0, size * 3 / 8), colour, Role::HorizontalLine);
    case ThreadState::Unknown:
      return canvas.write(box, label("?"));
  }
}

Phrase place_phrase(const ThreadSlot& slot, int columns) {
  if (slot.state == ThreadState::Ended) {
    return label(" used ") + figure(padded(duration_text(slot.cpu_time), 7));
  }
  if (!slot.function) return {kUnknownFigure, theme::kFaint};
  const Colour colour = slot.state == ThreadState::Running || slot.is_past ? theme::kText : theme::kLabel;
  Phrase phrase(shorten_name(slot.function->name, columns), name_colour(*slot.function, colour));
  const int left = columns - phrase.columns() - 6;
  if (!slot.caller.empty() && left >= std::min(12, columns_of(slot.caller))) {
    phrase += {" from " + shorten_name(slot.caller, left), theme::kFaint};
  }
  return phrase;
}

Phrase times_phrase(Duration user_time, Duration system_time) {
  Phrase phrase = label("user ") + figure(duration_text(user_time)) + label(" · system ") +
                  figure(duration_text(system_time));
  if (const double both = to_seconds(user_time + system_time); both > 0) {
    phrase += optional_part(3, label(" (" + whole_percent(to_seconds(system_time) / both) + ")"));
  }
  return phrase;
}

void draw_threads_strip(Canvas& canvas, Box strip, const View& view, std::size_t shown) {
  const ResourceView& resources = *view.resources;
  const auto* ran = view.timeline->slots.get();
  const std::size_t all = ran != nullptr ? ran->size() : view.threads.alive;
  Phrase counts = label("all ended");
  if (ran != nullptr) {
    const bool has_pool = std::ranges::any_of(*ran, [&](const ThreadSlot& slot) {
      const std::optional<std::size_t> index = view.snapshot->index_of(slot.id);
      return index && view.snapshot->threads[*index].pooled > 1;
    });
    counts = time_label(view) + (has_pool ? label("at least ") : Phrase()) + figure(count_text(all)) +
             label(" ran");
  } else if (!view.snapshot->exit) {
    counts = figure(count_text(all)) + label(" alive · ") + figure(count_text(view.threads.running)) +
             label(" running");
  }
  if (all > shown && shown > 0)
    counts += optional_part(
        2, label(shown == 1 ? " · showing the busiest" : fmt::format(" · showing the {} busiest", shown)));

  const std::optional<Usage>& usage = resources.chosen;
  Phrase times =
      usage ? times_phrase(usage->user_time, usage->system_time) + counted_time_label(view) : Phrase();
  if (ran == nullptr && resources.totals)
    times = times_phrase(resources.totals->user_time, resources.totals->system_time);
  Phrase processes;
  if (const std::uint64_t count = count_processes(*view.snapshot).all; count > 1)
    processes = label("  ") + hint_before(Command::ShowProcesses, counted_processes(count));
  draw_strip(canvas, strip,
             heading("THREADS  ") + counts +
                 optional_part(4, label("  ") + hint_before(Command::ShowThreads, "list all")) + processes,
             optional_part(1, times));
}

std::span<const ThreadSlot> shown_slots(const View& view) {
  if (!view.timeline->slots) return view.threads.slots;
  return std::span(*view.timeline->slots).first(std::min(kThreadSlots, view.timeline->slots->size()));
}

}  // namespace

ThreadSlot with_process_name(ThreadSlot slot, const Snapshot& snapshot) {
  const std::optional<std::size_t> index = snapshot.index_of(slot.id);
  if (!index || !snapshot.has_several_processes()) return slot;
  const Thread& thread = snapshot.threads[*index];
  if (const std::string& process = snapshot.process_of(thread).name; process != thread.name)
    slot.name = process + '/' + slot.name;
  if (thread.pooled > 1) slot.name += " ×" + count_text(thread.pooled);
  return slot;
}

ThreadSlot with_distinct_name(ThreadSlot slot, const Snapshot& snapshot) {
  const std::optional<std::size_t> index = snapshot.index_of(slot.id);
  if (!index) return slot;
  const Thread& thread = snapshot.threads[*index];
  slot.name = bare_thread_name(snapshot, slot.id);
  const auto is_namesake = [&](const Thread& other) {
    return other.name == slot.name && other.id != slot.id;
  };
  if (thread.tid && std::ranges::any_of(snapshot.threads, is_namesake))
    slot.name += fmt::format(" ({})", thread.tid.value);
  return with_process_name(std::move(slot), snapshot);
}

void draw_thread_slot(Canvas& canvas, Box row, const ThreadSlot& slot, int name_columns, bool is_included) {
  name_columns = std::clamp(name_columns, 8, kLongestNameInSlot);
  const int columns = canvas.columns(row);
  if (!slot.is_past) draw_state_icon(canvas, row.take_left(2 * canvas.cell), slot.state);
  const Box name = row.take_left(name_columns * canvas.cell);
  canvas.write(name, {slot.name, is_included ? theme::kText : theme::kLabel});
  if (!is_included)
    canvas.fill(
        {name.x, name.middle(), std::min(name.width, columns_of(slot.name) * canvas.cell), canvas.hairline()},
        theme::kFaint);
  row.take_left(canvas.cell);
  if (columns - name_columns >= 44 && !slot.is_past) {
    canvas.write(row.take_left(kStateColumns * canvas.cell),
                 {" " + std::string(name_of(slot.state)), state_colour(slot.state)});
  }
  if (slot.state != ThreadState::Ended) {
    const int bar_columns = columns >= kWideSlotColumns ? 8 : 4;
    canvas.write(row.take_left((bar_columns + 6) * canvas.cell),
                 Phrase(fmt::format("{:3.0f}% ", slot.load * 100),
                        slot.load < 0.005 ? theme::kLabel : theme::kBright) +
                     meter(slot.load, bar_columns, theme::kAccent));
  }
  canvas.write(row, place_phrase(slot, canvas.columns(row)));
}

int threads_height(const Metrics& metrics, int width, const View& view, int limit) {
  const int fixed = metrics.strip() + 2 * metrics.gap() + thread_messages(metrics, width, view).height();
  // A range leaves the height alone, so that the profile does not jump as the cursor moves.
  const auto slots =
      static_cast<int>(view.timeline->run_slots ? std::min(kThreadSlots, view.timeline->run_slots->size())
                                                : view.threads.slots.size());
  const int columns = width / metrics.cell;
  const int most_rows = std::max(1, (limit - fixed) / metrics.row());
  int rows = divided_up(slots, std::max(1, columns / kWideSlotColumns));
  if (rows > std::min(most_rows, 6)) rows = divided_up(slots, most_slots_across(columns));
  return fixed + std::min(rows, most_rows) * metrics.row();
}

void draw_threads(Canvas& canvas, Box box, const View& view) {
  canvas.begin_panel(box);
  const Box strip = box.take_top(canvas.strip());
  thread_messages(canvas, box.width, view).draw(canvas, box);
  const Box body = box.inset(0, canvas.gap());
  std::vector<ThreadSlot> slots;
  for (const ThreadSlot& slot : shown_slots(view)) slots.push_back(with_distinct_name(slot, *view.snapshot));
  const int rows = std::max(1, canvas.rows(body));
  const int columns = std::clamp(divided_up(static_cast<int>(slots.size()), rows), 1,
                                 most_slots_across(canvas.columns(body)));
  const int shown = std::min(static_cast<int>(slots.size()), canvas.rows(body) * columns);
  draw_threads_strip(canvas, strip, view, static_cast<std::size_t>(shown));

  int name_columns = 0;
  for (const ThreadSlot& slot : slots) name_columns = std::max(name_columns, columns_of(slot.name));
  const int width = body.width / columns;
  for (int i = 0; i < shown; ++i) {
    const ThreadSlot& slot = slots[static_cast<std::size_t>(i)];
    const Box row{body.x + i / rows * width, body.y + i % rows * canvas.row(), width, canvas.row()};
    const bool is_alone = view.state.query.only_thread == slot.id;
    if (is_alone || canvas.is_under_pointer(row))
      canvas.fill(row, is_alone ? theme::kSelection : theme::kStrip, is_alone ? Role::Selected : Role::Strip);
    canvas.clickable(row, Spot{Part::Threads, static_cast<int>(ThreadSpot::Slot), slot.id.value});
    const std::optional<std::size_t> index = view.snapshot->index_of(slot.id);
    draw_thread_slot(canvas, row.inset(canvas.cell), slot, name_columns,
                     !index || includes(*view.snapshot, view.state.query, view.snapshot->threads[*index]));
  }
}

}  // namespace rsvp::ui
