#include "ui/functions/function_list.h"

#include <fmt/core.h>

#include <cmath>

#include "analysis/wording/heap_wording.h"
#include "analysis/wording/wording.h"
#include "ui/functions/function_phrases.h"
#include "ui/functions/signature.h"

namespace rsvp::ui {

namespace {

constexpr int kSideFigureColumns = 7;
constexpr int kChangeColumns = 9;
constexpr int kBlockColumns = 6;
constexpr int kLeastArgumentColumns = 6;
constexpr int kMostArgumentColumns = 48;

// Those that are 0 are left out.
struct ListColumns {
  int hits = 0;
  int blocks = 0;     // each of the margin and the number
  int per_frame = 0;  // each of the mean and the worst
  int bar = 0;
  int other_share = 0;  // the total beside the own, or the other way round
  int change = 0;
  int module = 0;
};

ListColumns list_columns(int width, const View& view) {
  const ProfileView& list = *view.profile;
  ListColumns columns{
      .other_share = list.order == Order::Total || !view.state.search.empty() ? kSideFigureColumns : 0,
      .change = list.comparison ? kChangeColumns : 0};
  if (view.state.list.per_frame) columns.per_frame = kTimeColumns + 1;
  const int rest = width - columns.other_share - columns.change - 2 * columns.per_frame;
  const std::uint64_t most =
      std::max<std::uint64_t>(list.query.newest.value_or(0), list.profile.total.samples);
  if (rest >= 44 && columns.per_frame == 0)
    columns.hits = list.is_timed || list.query.measure().is_of_blocks
                       ? kTimeColumns
                       : std::max(columns_of(list.heading()), columns_of(count_text(most)));
  if (list.query.measure().is_of_blocks && columns.hits > 0 && rest >= 56 && list.order != Order::Total)
    columns.blocks = kBlockColumns;
  columns.bar = rest >= 70 ? 8 : (rest >= 44 ? 5 : 3);
  if (rest - 2 * columns.blocks >= 70 && !view.state.list.by_module) columns.module = rest / 5;
  return columns;
}

void draw_column_titles(Canvas& canvas, Box row, const ListColumns& columns, const View& view) {
  const ProfileView& list = *view.profile;
  const bool by_total = list.order == Order::Total;
  const auto title = [](const char* text, bool orders) {
    return acting(Command::NextOrder, orders ? label(text) : faint(text));
  };
  const char* grouping = columns.module > 0 ? "module " : "group ";
  if (view.state.list.by_module) grouping = "ungroup ";
  write_cell(canvas, row, columns.hits, faint(list.heading()));
  write_cell(canvas, row, columns.blocks, faint("margin"));
  write_cell(canvas, row, columns.blocks, faint("blocks"));
  write_cell(canvas, row, columns.per_frame, acting(Command::TogglePerFrame, faint("a frame")));
  write_cell(canvas, row, columns.per_frame, acting(Command::TogglePerFrame, faint("worst")));
  canvas.write(
      row.take_left(share_width(canvas, columns.bar)),
      title(by_total ? " total " : "   own ", list.order != Order::Change) + hint(Command::NextOrder));
  write_cell(canvas, row, columns.other_share - 1, title(by_total ? "own" : "total", false));
  write_cell(canvas, row, columns.change - 1, title("change", list.order == Order::Change));
  canvas.spread(
      row, acting(Command::Search, faint("function ") + hint(Command::Search)),
      optional_part(1, acting(Command::GroupByModule, faint(grouping) + hint(Command::GroupByModule))));
}

void draw_list_rule(Canvas& canvas, Box row, const ListRow& rule) {
  const Phrase text = rule.name.empty() ? faint(" the rows above total ") + label(whole_percent(rule.share))
                                        : faint(" " + rule.name + " ↓");
  canvas.write(row.take_right(text.columns() * canvas.cell), text);
  canvas.fill({row.x, row.middle(), row.width, canvas.hairline()}, theme::kRule, Role::HorizontalLine);
}

void draw_frame_cost(Canvas& canvas, Box& row, const View& view, const ListRow& entry, int columns) {
  const FrameCosts* all = view.frame_costs.get();
  const bool is_known = all != nullptr && all->frames > 0 && entry.kind == ListRow::Kind::Function &&
                        entry.function.value < all->costs.size();
  const FrameCosts::Cost cost = is_known ? all->costs[entry.function.value] : FrameCosts::Cost{};
  const auto text = [&](std::int64_t sum, std::size_t frames) -> std::string {
    if (!is_known) return kUnknownFigure;
    const double mean = static_cast<double>(sum) / static_cast<double>(frames);
    if (view.profile->query.measure().is_of_blocks) return bytes_text(mean);
    if (!view.profile->query.measure().is_time())
      return mean < 10 && frames > 1 ? fmt::format("{:.2f}", mean) : amount_text(mean);
    return mean < 1e7 ? fmt::format("{:.2f} ms", mean / 1e6) : time_text(Duration(std::llround(mean)));
  };
  write_cell(canvas, row, columns, figure(text(cost.sum, is_known ? all->frames : 0)));
  write_cell(canvas, row, columns, label(text(cost.worst, 1)));
}

void draw_row_figures(Canvas& canvas, Box& row, const View& view, const ListRow& entry,
                      const ListColumns& columns, bool selected) {
  const ProfileView& list = *view.profile;
  const bool by_total = list.order == Order::Total;
  write_cell(canvas, row, columns.hits,
             {list.text_of(by_total ? entry.total : entry.self), selected ? theme::kBright : theme::kLabel});
  write_cell(
      canvas, row, columns.blocks,
      faint(margin_text(list.snapshot->heap.watch, static_cast<double>(entry.self.weight), entry.blocks)));
  write_cell(canvas, row, columns.blocks, label(amount_text(entry.blocks.blocks)));
  draw_frame_cost(canvas, row, view, entry, columns.per_frame);
  draw_share(canvas, row, entry.share, columns.bar);
  write_cell(canvas, row, columns.other_share - 1,
             label(percent_text((by_total ? entry.self : entry.total).share_of(list.profile.total))));
  write_cell(canvas, row, columns.change - 1, change_phrase(entry.change));
}

void draw_module_name(Canvas& canvas, Box row, const ListRow& entry, const std::string& search) {
  draw_fold_mark(canvas, row.take_left(canvas.cell), entry.unlisted == 0, theme::kAccent);
  row.take_left(canvas.cell);
  const std::string listed = entry.unlisted > 0 && entry.unlisted < entry.members
                                 ? count_text(entry.members - entry.unlisted) + " of "
                                 : "";
  canvas.spread(row, searched_name(entry.name, canvas.columns(row), theme::kBright, true, search),
                optional_part(1, faint(listed + counted(entry.members, "function"))));
}

// The argument that distinguishes functions of the same name, if it fits.
Phrase argument_phrase(const Snapshot& snapshot, const ListRow& entry, int columns) {
  const Phrase lead = faint(" with ");
  columns = std::min(columns - lead.columns(), kMostArgumentColumns);
  if (!entry.shared_bytes || columns < kLeastArgumentColumns) return {};
  std::string argument = differing_argument(snapshot[entry.function].full_name, *entry.shared_bytes, columns);
  return argument.empty() ? Phrase() : lead + faint(std::move(argument));
}

void draw_function_name(Canvas& canvas, Box row, const View& view, const ListRow& entry,
                        int most_module_columns, bool selected) {
  const Snapshot& snapshot = *view.profile->snapshot;
  const bool is_gone = entry.kind == ListRow::Kind::Gone;
  if (view.state.list.by_module) row.take_left(2 * canvas.cell);
  Phrase mark;
  if (is_gone && !entry.change->is_noise) mark = faint(" gone");
  if (!is_gone && most_module_columns == 0) mark = kernel_mark(snapshot, entry.function);
  if (entry.merged_in != Tally{}) mark += label(" ⊕");

  const Phrase module = cut({is_gone ? entry.module_name : snapshot.module_name_of(entry.function),
                             selected ? theme::kLabel : theme::kFaint},
                            most_module_columns);
  const int columns =
      canvas.columns(row) - mark.columns() - (module.columns() > 0 ? module.columns() + 2 : 0);
  Colour colour = selected ? theme::kBright : band_colour(entry.share);
  if (!is_gone) colour = name_colour(snapshot[entry.function], colour);
  const Phrase name = searched_name(is_gone ? entry.name : snapshot[entry.function].name, columns, colour,
                                    selected, view.state.search);
  canvas.spread(row, name + mark + argument_phrase(snapshot, entry, columns - name.columns()),
                optional_part(1, module));
}

Phrase empty_list_phrase(const View& view) {
  const Query& query = view.state.query;
  if (!view.state.search.empty() && view.profile->profile.total != Tally{})
    return label("No function in view matches.");
  if (query.mode == Mode::Wait && query.scope.kind != Scope::Kind::Step) return label("No waits.");
  if (query.measure().is_of_blocks)
    return label(std::string(why_empty(*view.profile->snapshot, query.measure())));
  if (!query.measure().is_time()) return label(fmt::format("No {}s.", query.measure().noun));
  if (view.exit || view.state.frozen || view.is_recording || is_scoped(query) || view.profile->query.until)
    return label("No samples.");
  if (query.filters_processes()) return label("No samples yet from the chosen processes.");
  return label(query.threads.empty() ? "No samples yet: no thread has run."
                                     : "No samples yet from the chosen threads.");
}

Phrase mode_phrase(const View& view) {
  const ViewState& state = view.state;
  const Query& query = state.query;
  if (state.lanes.slice && query.measure().is_time()) return label("  all of the slice");
  if (query.scope.kind == Scope::Kind::Step) return label("  all of the step");
  const bool has_heap = view.snapshot->heap.watch.is_on();
  Phrase phrase = label("  ") + hint(Command::NextMode);
  for (const Measure& measure : kMeasures) {
    if (measure.is_of_blocks && !has_heap && measure.mode != query.mode) continue;
    const std::string name = " " + std::string(measure.title);
    if (&measure != &kMeasures.front()) phrase += optional_part(5, faint(","));
    phrase +=
        acting(Command::NextMode, measure.mode == query.mode ? figure(name) : optional_part(5, faint(name)));
  }
  if (!has_heap && !view.is_recording)
    phrase += optional_part(7, label("  ") + hint_before(Command::WatchHeap, "heap"));
  return phrase;
}

void draw_list_strip(Canvas& canvas, Box strip, const View& view, double shown) {
  const Profile& profile = view.profile->profile;
  const double unresolved = profile.unresolved.share_of(profile.total);
  Phrase shares;
  if (view.profile->order != Order::Total)
    shares = optional_part(2, figure(whole_percent(shown)) + label(" shown · "));
  shares += optional_part(
      1, Phrase(whole_percent(unresolved), unresolved >= 0.005 ? theme::kUnnamed : theme::kBright) +
             label(" unnamed"));
  const Query& query = view.state.query;
  const bool has_all_threads = query.threads.empty() && !query.only_thread && query.excluded_threads.empty();
  const char* of_processes = query.filters_processes() ? " of chosen processes" : "";
  draw_strip(
      canvas, strip,
      heading("FUNCTIONS") + optional_part(3, label(has_all_threads ? of_processes : " of chosen threads")) +
          mode_phrase(view) + optional_part(4, label("  ") + hint_before(Command::ToggleFlame, "flame")) +
          optional_part(6, label("  ") + hint_before(Command::OnlyOwnCode, "my code")) +
          optional_part(6, view.snapshot->frames.source
                               ? label("  ") + hint_before(Command::TogglePerFrame, "per frame")
                               : Phrase()) +
          optional_part(7, label("  ") + hint(Command::SelectNext) + hint(Command::SelectPrevious)) +
          optional_part(7, view.is_recording
                               ? Phrase()
                               : label("  ") + hint_before(Command::ToggleFrameFunction, "count as frame")),
      view.profile->rows.empty() ? Phrase() : shares);
}

}  // namespace

FunctionList::Drawn FunctionList::draw(Canvas& canvas, Box box, const View& view) {
  canvas.begin_panel(box);
  const ProfileView& list = *view.profile;
  const Box strip = box.take_top(canvas.strip());
  Messages(canvas, box.width).add(list.warnings, Topic::Names).draw(canvas, box);
  const ListColumns columns = list_columns(canvas.columns(box), view);
  box.take_top(canvas.gap());
  draw_column_titles(canvas, take_row(canvas, box), columns, view);

  Drawn drawn{.rows = static_cast<std::size_t>(canvas.rows(box))};
  const Scroller::Range range = scroller_.follow(canvas, box, view.detail->row, list.rows.size());
  if (list.rows.empty())
    canvas.write(box.take_top(2 * canvas.row()).inset(canvas.cell), empty_list_phrase(view));

  double shown = 0;
  for (std::size_t i = range.first; i < range.end; ++i) {
    const ListRow& entry = list.rows[i];
    if (entry.kind == ListRow::Kind::Rule) {
      draw_list_rule(canvas, take_row(canvas, box), entry);
      continue;
    }
    const bool is_function = entry.kind == ListRow::Kind::Function;
    const bool selected = i == view.detail->row;
    if (is_function) shown += entry.self.share_of(list.profile.total);
    if (selected) drawn.selection = Box(box).take_top(canvas.row());
    if (selected && !view.state.list_has_focus())
      canvas.fill(*drawn.selection, theme::kSelection.faded(120), Role::Marked);
    Box row = take_row(canvas, box, selected && view.state.list_has_focus(),
                       is_function ? Spot{Part::List, FunctionSpot, entry.function.value}
                                   : Spot{Part::List, OtherRowSpot, static_cast<std::int64_t>(i)});
    draw_row_figures(canvas, row, view, entry, columns, selected);
    if (entry.kind == ListRow::Kind::Module) {
      draw_module_name(canvas, row, entry, view.state.search);
    } else {
      draw_function_name(canvas, row, view, entry, columns.module, selected);
    }
  }
  draw_list_strip(canvas, strip, view, shown);
  return drawn;
}

}  // namespace rsvp::ui
