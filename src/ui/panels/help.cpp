#include "ui/panels/help.h"

namespace rsvp::ui {
namespace {

constexpr int kHelpKeyColumns = 12;
constexpr int kHelpGroupColumns = 46;

using HelpColumn = std::vector<Phrase>;

std::string keys_text(const Binding& binding) {
  return key_text(binding.key) + (binding.alternative == Key{} ? "" : " " + key_text(binding.alternative));
}

std::vector<HelpColumn> help_groups() {
  std::vector<HelpColumn> groups;
  const std::span<const Binding> all = bindings();
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Binding& binding = all[i];
    if (binding.help.empty()) continue;
    if (i == 0 || binding.group != all[i - 1].group) groups.push_back({heading(std::string(binding.group))});
    std::string keys = keys_text(binding);
    if (i + 1 < all.size() && all[i + 1].help.empty()) keys += ", " + keys_text(all[i + 1]);
    keys.append(static_cast<std::size_t>(std::max(1, kHelpKeyColumns - columns_of(keys))), ' ');
    groups.back().push_back(Phrase(keys, theme::kAccent) + plain(std::string(binding.help)));
  }
  return groups;
}

std::vector<HelpColumn> help_columns(const Metrics& metrics, int width) {
  const std::vector<HelpColumn> groups = help_groups();
  const auto across = static_cast<std::size_t>(std::max(1, (width / metrics.cell - 4) / kHelpGroupColumns));
  const std::size_t groups_per_column = (groups.size() + across - 1) / across;
  std::vector<HelpColumn> columns;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if (i % groups_per_column == 0) {
      columns.emplace_back();
    } else {
      columns.back().emplace_back();
    }
    columns.back().insert(columns.back().end(), groups[i].begin(), groups[i].end());
  }
  return columns;
}

}  // namespace

int help_height(const Metrics& metrics, int width) {
  std::size_t rows = 0;
  for (const HelpColumn& column : help_columns(metrics, width)) rows = std::max(rows, column.size());
  return metrics.strip() + (static_cast<int>(rows) + 3) * metrics.row();
}

void draw_help(Canvas& canvas, Box box) {
  canvas.begin_panel(box);
  const std::vector<HelpColumn> columns = help_columns(canvas, box.width);
  const int spare_height = box.height - help_height(canvas, box.width);
  draw_strip(canvas, box, heading("KEYS"), hint_within(Command::Back, "close"));
  box = box.inset(2 * canvas.cell, canvas.row() / 2 + std::clamp(spare_height / 2, 0, canvas.row()));
  canvas.write(box.take_bottom(canvas.row()),
               label("Shares: ") + Phrase("10% and up", theme::kHot) + label(" · ") +
                   Phrase("1% and up", theme::kWarm) + label(" · ") + Phrase("below 1%", theme::kCool) +
                   label(" · ") + Phrase("code without a name", theme::kUnnamed) +
                   label(" · ~ is an estimate"));
  const int width = box.width / static_cast<int>(columns.size());
  for (const HelpColumn& lines : columns) {
    Box column = box.take_left(width);
    for (const Phrase& line : lines) canvas.write(column.take_top(canvas.row()), line);
  }
}

}  // namespace rsvp::ui
