#include "ui/screen/help.h"

#include <array>
#include <utility>

#include "ui/presenter/control.h"

namespace rsvp::ui {

namespace {

constexpr int kHelpKeyColumns = 17;
constexpr int kHelpGroupColumns = 52;

constexpr auto kMouseHelp = std::to_array<std::pair<const char*, const char*>>({
    {"click", "select; press a key in brackets"},
    {"double click", "the same as Enter"},
    {"right click", "fold; zoom out; a key with Shift"},
    {"drag on a graph", "choose a range of time"},
    {"drag on a lane", "pan; on the ruler, zoom to that"},
    {"wheel", "scroll; on a graph, zoom"},
});

using HelpColumn = std::vector<Phrase>;

std::string keys_text(const Binding& binding) {
  return key_text(binding.key) + (binding.alternative == Key{} ? "" : " " + key_text(binding.alternative));
}

// Modifiers that the two share are written once.
std::string opposite_keys_text(const Binding& first, const Binding& opposite) {
  const bool is_alike = first.key.shift == opposite.key.shift && first.key.control == opposite.key.control;
  return is_alike && opposite.alternative == Key{} ? key_text({opposite.key.code}) : keys_text(opposite);
}

void add_help_lines(HelpColumn& lines, std::string keys, std::string_view help, int columns) {
  if (std::max(columns_of(keys) + 1, kHelpKeyColumns) + columns_of(help) > columns) {
    lines.emplace_back(std::exchange(keys, ""), theme::kAccent);
  }
  const int indent = std::min(kHelpKeyColumns, columns - columns_of(help));
  keys.append(static_cast<std::size_t>(std::max(1, indent - columns_of(keys))), ' ');
  lines.push_back(Phrase(keys, theme::kAccent) + plain(std::string(help)));
}

std::vector<HelpColumn> help_groups(const Metrics& metrics, int columns) {
  std::vector<HelpColumn> groups{{heading("Start here")}};
  for (const Command command : first_commands())
    add_help_lines(groups.back(), key_text(binding_of(command).key), binding_of(command).title, columns);

  const std::span<const Binding> all = bindings();
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Binding& binding = all[i];
    if (i == 0 || binding.group != all[i - 1].group) groups.push_back({heading(std::string(binding.group))});
    std::string keys = keys_text(binding);
    if (!binding.pair.empty()) keys += ", " + opposite_keys_text(binding, all[++i]);
    if (metrics.in_terminal && needs_window(binding.command)) continue;
    add_help_lines(groups.back(), keys, binding.pair.empty() ? binding.title : binding.pair, columns);
  }
  std::string_view place;
  for (const LocalMeaning& meaning : local_meanings()) {
    if (std::exchange(place, meaning.place) != meaning.place) groups.push_back({heading(std::string(place))});
    const Binding& binding = binding_of(meaning.command);
    std::string keys = keys_text(binding);
    if (meaning.opposite) keys += ", " + opposite_keys_text(binding, binding_of(*meaning.opposite));
    add_help_lines(groups.back(), keys, meaning.help, columns);
  }
  if (!metrics.in_terminal) {
    groups.push_back({heading("Mouse")});
    for (const auto& [gesture, help] : kMouseHelp) add_help_lines(groups.back(), gesture, help, columns);
  }
  groups.push_back({heading("Marks"),
                    Phrase("10% and up", theme::kHot) + label(" · ") + Phrase("1% and up", theme::kWarm) +
                        label(" · ") + Phrase("below 1%", theme::kCool),
                    Phrase("code without a name", theme::kUnnamed) + label(" · ~ an estimate"),
                    label("⊕ has merged functions · [k] in the kernel")});
  return groups;
}

std::vector<HelpColumn> stacked_within(const std::vector<HelpColumn>& groups, std::size_t rows) {
  std::vector<HelpColumn> columns;
  for (const HelpColumn& group : groups) {
    if (columns.empty() || columns.back().size() + 1 + group.size() > rows) {
      columns.emplace_back();
    } else {
      columns.back().emplace_back();
    }
    columns.back().insert(columns.back().end(), group.begin(), group.end());
  }
  return columns;
}

// Finds the least height at which whole groups fit the available columns.
std::vector<HelpColumn> help_columns(const Metrics& metrics, int width) {
  const int space = width / metrics.cell - 2;
  const int across = std::max(1, space / kHelpGroupColumns);
  const std::vector<HelpColumn> groups = help_groups(metrics, space / across - 1);
  std::size_t lines = 0;
  for (const HelpColumn& group : groups) lines += group.size();
  for (std::size_t rows = lines / static_cast<std::size_t>(across);; ++rows) {
    std::vector<HelpColumn> columns = stacked_within(groups, rows);
    if (std::ssize(columns) <= across) return columns;
  }
}

std::size_t rows_of(const std::vector<HelpColumn>& columns) {
  return std::ranges::max_element(columns, {}, &HelpColumn::size)->size();
}

}  // namespace

int HelpPanel::wanted_height(const Metrics& metrics, int width) {
  return metrics.strip() + (static_cast<int>(rows_of(help_columns(metrics, width))) + 1) * metrics.row();
}

bool HelpPanel::scroll(Command command) {
  const std::optional<std::ptrdiff_t> rows = rows_moved(command, visible_rows_);
  if (rows) scroller_.scroll_by(*rows);
  return rows.has_value();
}

void HelpPanel::draw(Canvas& canvas, Box box) {
  canvas.begin_panel(box);
  const std::vector<HelpColumn> columns = help_columns(canvas, box.width);
  Box strip = box.take_top(canvas.strip());
  box.take_top(canvas.row() / 2);
  visible_rows_ = static_cast<std::size_t>(canvas.rows(box));
  const Scroller::Range range = scroller_.follow(canvas, box, std::nullopt, rows_of(columns));
  const Phrase more =
      range.end < rows_of(columns) ? hint_before(Command::PageDown, "more") + label("  ") : Phrase();
  draw_strip(canvas, strip, heading("KEYS"), more + hint_within(Command::Back, "close"));
  box = box.inset(canvas.cell);
  const int width = box.width / static_cast<int>(columns.size());
  for (const HelpColumn& lines : columns) {
    Box column = box.take_left(width);
    for (std::size_t i = range.first; i < std::min(range.end, lines.size()); ++i)
      canvas.write_line(column, lines[i]);
  }
}

}  // namespace rsvp::ui
