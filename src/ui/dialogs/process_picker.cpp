#include "ui/dialogs/process_picker.h"

#include <algorithm>
#include <unordered_map>

#include "analysis/wording/wording.h"
#include "base/text.h"
#include "model/offered_process.h"
#include "ui/functions/search.h"
#include "ui/presenter/control.h"
#include "ui/toolkit/parts.h"

namespace rsvp::ui {
namespace {

constexpr int kTicksOfSteadyOrder = 50;
constexpr std::size_t kLongestProcessSearch = 80;

struct ProcessCells {
  Phrase load;
  Phrase bar;
  Phrase memory;
  Phrase pid;
  Phrase user;
  Phrase name;
  Phrase command;
  Phrase obstacle;
};

void draw_process_cells(Canvas& canvas, Box row, const ProcessCells& cells) {
  const auto take = [&](int columns, int gap) {
    const Box cell = row.take_left(columns * canvas.cell);
    row.take_left(gap * canvas.cell);
    return cell;
  };
  const bool is_wide = canvas.columns(row) >= 90;
  canvas.write_right(take(5, 1), cells.load);
  if (is_wide) canvas.write(take(6, 1), cells.bar);
  canvas.write_right(take(7, 1), cells.memory);
  canvas.write_right(take(7, 2), cells.pid);
  canvas.write(take(is_wide ? 10 : 6, 1), cells.user);
  canvas.write(take(15, 2), cells.name);
  canvas.spread(row, cells.command, cells.obstacle);
}

// Cuts the search field off the top of `box`.
void draw_process_search(Canvas& canvas, Box& box, const std::string& search) {
  const int padding = canvas.in_terminal ? 0 : canvas.cell;
  Box field = box.take_top(canvas.strip() + 2 * padding).inset(canvas.cell, padding);
  canvas.fill(field, theme::kRule, Role::Tint);
  if (!canvas.in_terminal) field = field.inset(canvas.hairline(), canvas.hairline());
  canvas.fill(field, theme::kBackground, Role::Tint);
  field = field.inset(canvas.cell - canvas.hairline());
  const std::string shown =
      keep_end(search, static_cast<std::size_t>(std::max(0, canvas.columns(field) - 1)));
  canvas.write(field.take_left(columns_of(shown) * canvas.cell), figure(shown));
  canvas.fill(field.take_left(2 * canvas.hairline()).inset(0, canvas.gap()), theme::kAccent,
              Role::VerticalLine);
  field.take_left(canvas.in_terminal ? canvas.cell : canvas.gap());
  if (search.empty()) canvas.write(field, faint("type to search by name, command line, user or pid"));
}

void draw_process_titles(Canvas& canvas, const Box& row) {
  draw_process_cells(
      canvas, row,
      {faint("cpu"), {}, faint("memory"), faint("pid"), faint("user"), faint("name"), faint("command")});
}

void draw_process_row(Canvas& canvas, const Box& row, const OfferedProcess& process, bool selected) {
  const bool is_barred = !process.obstacle.empty();
  const auto shown = [&](std::string text, Colour colour) {
    return Phrase(std::move(text), is_barred ? (selected ? theme::kLabel : theme::kFaint) : colour);
  };
  const Colour heat = process.load < 0.005 ? theme::kFaint : band_colour(process.load);
  const auto space = static_cast<std::size_t>(canvas.columns(row));
  draw_process_cells(
      canvas, row,
      {.load = shown(whole_percent(process.load), heat),
       .bar = meter(process.load, 6, is_barred ? theme::kFaint : heat.faded(215)),
       .memory = shown(bytes_text(static_cast<double>(process.resident_bytes)), theme::kText),
       .pid = shown(std::to_string(process.pid.value), theme::kLabel),
       .user = shown(process.user, theme::kLabel),
       .name = shown(process.name, selected ? theme::kAccent : theme::kBright),
       .command = shown(keep_start(process.command_line, space), selected ? theme::kText : theme::kLabel),
       .obstacle = {process.obstacle, selected ? theme::kWarning : theme::kFaint}});
}

// New processes go last.
void keep_order_of(const std::vector<OfferedProcess>& earlier, std::vector<OfferedProcess>& processes) {
  std::unordered_map<Pid, std::size_t> places;
  for (const OfferedProcess& process : earlier) places.emplace(process.pid, places.size());
  std::ranges::stable_sort(processes, {}, [&](const OfferedProcess& process) {
    const auto place = places.find(process.pid);
    return place != places.end() ? place->second : places.size();
  });
}

}  // namespace

void ProcessPicker::press(const KeyEvent& event) {
  const bool is_text = event.key.code < KeyCode::Escape || event.key.code == KeyCode::Space;
  if (event.key.code == KeyCode::Backspace) {
    if (event.key.control) search_.clear();
    erase_last_character(search_);
    search_anew();
  } else if (const auto command = command_for(event.key, event.is_repeat); command && !is_text) {
    perform(*command);
  }
}

void ProcessPicker::type(const std::string& text) {
  if (search_.size() < kLongestProcessSearch) search_ += printable(text);
  search_anew();
}

void ProcessPicker::point(const Input& input) {
  if (const Command* command = input.command()) return perform(*command);
  const Pointed* pointed = input.at(Part::Dialog);
  if (pointed == nullptr) return;
  const auto row =
      std::ranges::find(rows_, pointed->spot.id, [](auto* process) { return process->pid.value; });
  if (row == rows_.end()) return;
  select(static_cast<std::size_t>(row - rows_.begin()));
  if (pointed->gesture == Gesture::DoubleClick) perform(Command::Enter);
}

void ProcessPicker::perform(Command command) {
  if (command == Command::Back) {
    is_over_ = search_.empty();
    search_.clear();
    return search_anew();
  }
  if (rows_.empty()) return;
  if (command == Command::Enter) {
    choice_ = selected_;
    is_over_ = true;
  } else if (const auto moved = rows_moved(command, visible_rows_)) {
    select(moved_row(selected_row(), *moved, rows_.size()));
  }
}

bool ProcessPicker::tick() {
  ticks_to_hold_ = std::max(0, ticks_to_hold_ - 1);
  auto fresh = feed_();
  if (!fresh) return false;
  if (ticks_to_hold_ > 0 && processes_) keep_order_of(*processes_, *fresh);
  const std::size_t row = selected_row();
  processes_ = std::move(fresh);
  filter();
  if (!rows_.empty() && rows_[selected_row()]->pid != selected_)
    selected_ = rows_[std::min(row, rows_.size() - 1)]->pid;
  return true;
}

void ProcessPicker::refuse(std::string reason) {
  refusal_ = std::move(reason);
  choice_ = {};
  is_over_ = false;
}

// Matches of the name or the pid come before matches elsewhere.
void ProcessPicker::filter() {
  rows_.clear();
  if (!processes_) return;
  std::vector<const OfferedProcess*> mentions;
  for (const OfferedProcess& process : *processes_) {
    const std::string pid = std::to_string(process.pid.value);
    if (pid == search_ || has_words(process.name, "", search_)) {
      rows_.push_back(&process);
    } else if (has_words(pid + " " + process.user + " " + process.name, process.command_line, search_)) {
      mentions.push_back(&process);
    }
  }
  rows_.insert(rows_.end(), mentions.begin(), mentions.end());
}

void ProcessPicker::search_anew() {
  filter();
  if (!rows_.empty()) select(0);
}

void ProcessPicker::select(std::size_t row) {
  selected_ = rows_[row]->pid;
  ticks_to_hold_ = kTicksOfSteadyOrder;
  refusal_.clear();
}

std::size_t ProcessPicker::selected_row() const {
  const auto row = std::ranges::find(rows_, selected_, &OfferedProcess::pid);
  return row == rows_.end() ? 0 : static_cast<std::size_t>(row - rows_.begin());
}

void ProcessPicker::draw(Canvas& canvas, Box box) {
  canvas.begin_panel(box);
  const std::size_t all = processes_ ? processes_->size() : 0;
  const std::string count =
      rows_.size() == all ? count_text(all) : count_text(rows_.size()) + " of " + count_text(all);
  draw_strip(canvas, box,
             heading("CHOOSE A PROCESS") +
                 optional_part(2, label(processes_ ? "  " + count + " running" : "")) +
                 optional_part(3, label(processes_ ? ", busiest first" : "")),
             optional_part(1, hint(Command::Enter) + plain(" profile it") + label("  ")) +
                 hint_before(Command::Back, search_.empty() ? "quit" : "clear"));
  Box foot = box.take_bottom(canvas.strip());
  draw_strip(canvas, foot, label("To start a program under rsvp: ") + plain("rsvp -- program [arguments]"),
             optional_part(1, label("To open a recording: ") + plain("rsvp --open FILE.rsvp")));
  if (!refusal_.empty()) Messages(canvas, box.width).add(refusal_, theme::kFailure).draw(canvas, box);
  draw_process_search(canvas, box, search_);
  draw_process_titles(canvas, take_row(canvas, box));

  visible_rows_ = static_cast<std::size_t>(canvas.rows(box));
  if (rows_.empty())
    return canvas.write(take_row(canvas, box), label(processes_ ? "No process matches." : "Measuring…"));
  const std::size_t selected = selected_row();
  const auto [first, end] = scroller_.follow(canvas, box, selected, rows_.size());
  for (std::size_t index = first; index < end; ++index) {
    const Box row =
        take_row(canvas, box, index == selected, Spot{.part = Part::Dialog, .id = rows_[index]->pid.value});
    draw_process_row(canvas, row, *rows_[index], index == selected);
  }
}

}  // namespace rsvp::ui
