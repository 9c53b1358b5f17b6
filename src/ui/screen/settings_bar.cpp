#include "analysis/wording/wording.h"
#include "base/text.h"
#include "ui/screen/bars.h"

namespace rsvp::ui {

namespace {

std::vector<Phrase> setting_lines(int columns, const View& view) {
  const Query& query = view.state.query;
  std::vector<Phrase> items;
  if (const auto& comparison = view.profile->comparison) {
    const ProfileView& profile = *view.profile;
    const Tally& total = comparison->baseline_total;
    const std::string size = profile.is_timed || query.measure().is_of_blocks
                                 ? profile.text_of(total)
                                 : counted(total.samples, profile.unit());
    items.push_back(
        label("compared with ") + figure(keep_end(printable(comparison->label), 32)) +
        (total == Tally{} ? Phrase(", which is empty in this mode", theme::kWarning)
                          : optional_part(1, label(" (" + size + ")"))) +
        optional_part(2, label(comparison->per_text().empty() ? "" : "," + comparison->per_text())) +
        label(" ") + hint_before(Command::DropBaseline, "drop"));
  }
  if (const std::size_t merges = query.merged.size() + query.merged_names.size(); merges > 0) {
    items.push_back(figure(counted(merges, "function") + " merged ") +
                    hint_before(Command::UndoMerge, "undo") + label(" ") +
                    hint_within(Command::ClearMerges, "clear"));
  }
  if (query.only_own_code) items.push_back(figure("only my code ") + hint(Command::OnlyOwnCode));
  if (view.state.list.per_frame) {
    items.push_back(figure("per frame") +
                    label(view.frame_costs ? ", over " + counted(view.frame_costs->frames, "frame") + " "
                                           : ", being summed ") +
                    hint(Command::TogglePerFrame));
  }
  if (query.merges_libraries) items.push_back(figure("libraries merged ") + hint(Command::MergeLibraries));
  if (query.collapses_recursion)
    items.push_back(figure("recursion collapsed ") + hint(Command::CollapseRecursion));
  if (query.with_kernel_frames) items.push_back(figure("kernel frames shown ") + hint(Command::ToggleKernel));
  if (query.with_interpreter_frames)
    items.push_back(figure("interpreter shown ") + hint(Command::ToggleInterpreter));
  return flow(items, columns - 2);
}

Messages setting_messages(const Metrics& metrics, int width, const View& view) {
  Messages messages(metrics, width);
  const std::array colours{theme::kLabel, theme::kBright, theme::kHot};
  for (const auto* notes : {&view.profile->notes, &view.profile->change_notes}) {
    for (const ProfileNote& note : *notes)
      messages.add(note.text, colours.at(static_cast<std::size_t>(note.weight)));
  }
  return messages.add(view.profile->warnings, Topic::Heap)
      .add(view.profile->warnings, Topic::Memory)
      .add(view.profile->warnings, Topic::Kernel);
}

void draw_search(Canvas& canvas, Box& box, const View& view, const std::optional<std::string>& typing) {
  const Box strip = box.take_top(canvas.strip());
  canvas.fill(strip, typing ? theme::kSelection : theme::kStrip, typing ? Role::Selected : Role::Strip);
  canvas.fill(Box(strip).take_top(canvas.hairline()), typing ? theme::kAccent : theme::kRule);
  const std::string text = keep_end(printable(typing.value_or(view.state.search)),
                                    static_cast<std::size_t>(canvas.columns(strip) / 3));
  const Phrase field = Phrase("SEARCH ", theme::kAccent, true) + heading(text);
  const ProfileView& list = *view.profile;
  const Phrase found =
      text.empty()
          ? faint("  type part of a function's or a module's name")
          : label("  " + counted(list.matches, "function")) +
                optional_part(2, label(" · ") +
                                     figure(percent_text(list.matched.share_of(list.profile.total))) +
                                     label(" of the profile"));
  const Box line = strip.inset(canvas.cell);
  if (typing)
    canvas.fill({line.x + field.columns() * canvas.cell, line.y + canvas.gap(), canvas.hairline(),
                 line.height - canvas.cell},
                theme::kBright, Role::VerticalLine);
  canvas.spread(line, field + optional_part(1, found),
                (typing ? optional_part(3, hint_before(Command::Enter, "keep") + label("  ")) : Phrase()) +
                    hint_before(Command::Back, "clear"));
}

bool has_search(const View& view, const std::optional<std::string>& typing) {
  return typing || !view.state.search.empty();
}

}  // namespace

int settings_bar_height(const Metrics& metrics, int width, const View& view,
                        const std::optional<std::string>& typing) {
  const auto rows = static_cast<int>(setting_lines(width / metrics.cell, view).size());
  return (has_search(view, typing) ? metrics.strip() : 0) +
         (rows > 0 ? metrics.strip() + (rows - 1) * metrics.row() : 0) +
         setting_messages(metrics, width, view).height();
}

void draw_settings_bar(Canvas& canvas, Box box, const View& view, const std::optional<std::string>& typing) {
  canvas.begin_panel(box);
  if (has_search(view, typing)) {
    Box strip = box.take_bottom(canvas.strip());
    draw_search(canvas, strip, view, typing);
  }
  setting_messages(canvas, box.width, view).draw(canvas, box);
  canvas.fill(Box(box).take_top(canvas.hairline()), theme::kRule);
  box.take_top((canvas.strip() - canvas.row()) / 2);
  for (const Phrase& line : setting_lines(canvas.columns(box), view))
    canvas.write(take_row(canvas, box), line);
}

}  // namespace rsvp::ui
