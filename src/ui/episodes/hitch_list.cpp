#include "analysis/wording/wording.h"
#include "ui/episodes/lists.h"
#include "ui/episodes/navigation.h"

namespace rsvp::ui {
namespace {

constexpr int kHitchFigureColumns = 25;  // of when, how long and how many dropped

Phrase group_phrase(const HitchCauses& causes, const HitchGroup& group, int columns) {
  Duration all_late{};
  for (const HitchGroup& each : causes.groups) all_late += each.late;
  const double share = Tally{0, group.late}.share_of({0, all_late});
  const Phrase bar = meter(share, 4, theme::kSmallDrop) + label(" ");
  std::string text = group_text(causes, group);
  if (!text.ends_with(group.name)) return bar + plain(text);
  text.resize(text.size() - group.name.size());
  return bar + label(text) + figure(shorten_name(group.name, columns - bar.columns() - columns_of(text)));
}

// A click on a cause picks its costliest hitch.
const Episode& costliest_of(const PageView& page, const HitchGroup& group) {
  return *page.snapshot->frames.hitches[group.hitches.front()].episode;
}

void draw_hitch_cells(Canvas& canvas, Box row, const std::vector<Phrase>& figures, const Phrase& cause) {
  Box cells = row.take_left(kHitchFigureColumns * canvas.cell);
  draw_cells(canvas, cells, {figures.begin() + 1, figures.end()});
  canvas.write_right(cells, figures.front());
  row.take_left(2 * canvas.cell);
  canvas.write(row, cause);
}

}  // namespace

void draw_hitch_list(Canvas& canvas, Box box, const View& view, Scroller& scroller) {
  const PageView& page = *view.page;
  if (!page.hidden_hitches.empty()) {
    Box last = box.take_bottom(canvas.row());
    canvas.write(take_row(canvas, last), label(count_text(page.hidden_hitches.size()) + " hidden  ") +
                                             hint_before(Command::ShowHidden, "show"));
    if (page.rows.empty()) return;
  }
  if (page.rows.empty()) {
    return draw_paragraph(
        canvas, box, page.snapshot->frames.source ? "No frame has dropped." : "No frames have been seen.",
        theme::kLabel);
  }
  if (page.path) {
    const std::vector<HitchGroup>& groups = page.hitches.groups;
    for (const HitchGroup& group :
         std::span(groups).first(std::min<std::size_t>(groups.size(), std::min(3, canvas.rows(box) / 4)))) {
      const Box row = take_row(canvas, box, false, episode_spot(costliest_of(page, group).id));
      canvas.write(row, group_phrase(page.hitches, group, canvas.columns(row)));
    }
    draw_rule(canvas, box);
  }

  const auto title = [&](const std::string& text, bool orders) {
    return acting(Command::SortHitches, orders ? label(text + "↓") : faint(text));
  };
  const bool by_length = view.state.episodes.longest_first;
  draw_hitch_cells(
      canvas, take_row(canvas, box), {title("at", !by_length), title("length", by_length), faint("dropped")},
      faint("cause") + optional_part(1, label(" ") + hint_before(Command::Hide, "hide")) +
          optional_part(2, label(" ") + hint(Command::SortHitches)) + optional_part(3, plain(" sort")));
  const std::optional<std::size_t> picked = page.picked_row(view.state);
  const Scroller::Range range = scroller.follow(canvas, box, picked.value_or(0), page.rows.size());
  const int cause_columns = canvas.columns(box) - kHitchFigureColumns - 4;
  for (std::size_t i = range.first; i < range.end; ++i) {
    const EpisodeRow& hitch = page.rows[i];
    const bool is_picked = i == picked || view.state.query.scope.kind == Scope::Kind::AllHitches;
    draw_hitch_cells(
        canvas, take_row(canvas, box, is_picked, episode_spot(hitch.episode)),
        {label(duration_text(hitch.at)),
         figure(time_text(hitch.length)),
         {count_text(hitch.dropped), drop_colour(hitch.dropped, page.snapshot->frames.rules)}},
        Phrase(shorten_name(hitch.cause, cause_columns), is_picked ? theme::kBright : theme::kText,
               i == picked) +
            optional_part(1, label(hitch.frames > 1 ? ", for " + counted(hitch.frames, "frame") : "")));
  }
}

void draw_hitch_groups(Canvas& canvas, Box box, const View& view, Scroller& scroller) {
  const PageView& page = *view.page;
  const std::vector<HitchGroup>& groups = page.hitches.groups;
  if (groups.empty()) return;
  Box titles = take_row(canvas, box);
  draw_cells(canvas, titles, {faint("dropped"), faint("late"), faint("worst")});
  canvas.write(titles, faint("cause"));
  const Scroller::Range range = scroller.follow(canvas, box, std::nullopt, groups.size());
  for (std::size_t i = range.first; i < range.end; ++i) {
    const HitchGroup& group = groups[i];
    const Episode& worst = costliest_of(page, group);
    Box row = take_row(canvas, box, false, episode_spot(worst.id));
    draw_cells(canvas, row,
               {figure(count_text(group.dropped)), figure(time_text(group.late)),
                figure(time_text(worst.length()))});
    canvas.write(row, group_phrase(page.hitches, group, canvas.columns(row)));
  }
}

}  // namespace rsvp::ui
