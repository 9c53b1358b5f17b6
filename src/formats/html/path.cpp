#include <algorithm>
#include <set>

#include "analysis/paths/thread_process.h"
#include "analysis/wording/path_wording.h"
#include "analysis/wording/wording.h"
#include "formats/html/graph.h"
#include "formats/html/parts.h"

namespace rsvp::html {
namespace {

constexpr std::size_t kStepRows = 12;
constexpr std::size_t kCallsPerStep = 20;
constexpr int kLanePixels = 22;  // as .lanes has it in page/paths.css

double share_of_episode(Duration time, const Episode& episode) {
  return Tally{0, time}.share_of({0, episode.length()});
}

Markup path_lanes(const Snapshot& snapshot, const Episode& episode) {
  std::vector<ThreadId> threads;
  std::set<Activity> states;
  Markup names;
  Markup shapes;
  int previous_middle = 0;
  for (const PathStep& step : episode.path) {
    if (std::ranges::count(threads, step.thread) == 0) {
      threads.push_back(step.thread);
      names.add("<li>{}", thread_name(snapshot, step.thread, episode.thread));
    }
    states.insert(step.state);
    const int middle =
        static_cast<int>(std::ranges::find(threads, step.thread) - threads.begin()) * kLanePixels +
        kLanePixels / 2;
    const double x = share_of_episode(step.begin - episode.begin, episode) * 100;
    // The states also differ in height, for colour-blind readers.
    const int height = step.state == Activity::Running ? 14 : (step.state == Activity::Runnable ? 10 : 6);
    shapes.add("<rect class='{}' x='{:.2f}%' y='{}' width='{:.2f}%' height='{}'><title>{} {}</title></rect>",
               name_of(step.state), x, middle - height / 2, share_of_episode(step.length(), episode) * 100,
               height, length_text(step.length()), step_text(snapshot, step));
    if (previous_middle != 0 && previous_middle != middle) {
      shapes.add("<line class='{0}' x1='{1:.2f}%' x2='{1:.2f}%' y1='{2}' y2='{3}'/>",
                 step.link_is_inferred ? "inferred" : "seen", x, previous_middle, middle);
    }
    previous_middle = middle;
  }
  Markup keys;
  if (std::ranges::any_of(episode.path, [](const PathStep& step) { return step.pieces > 1; }))
    keys.add("<span>steps that took turns are drawn as one block each</span>");
  for (const Activity state : states) keys += key(name_of(state), name_of(state));
  return Markup("<div class='lanes'><ol>{}</ol><svg height='{}'>{}</svg>{}<p class='keys'>{}</p></div>\n",
                names, threads.size() * kLanePixels, shapes, axis(0, to_milliseconds(episode.length()), "ms"),
                keys);
}

}  // namespace

Markup path_view(const Snapshot& snapshot, const Episode& episode, Duration least) {
  if (episode.path.empty()) return note("Its critical path is not known.");
  Markup view = path_lanes(snapshot, episode);

  const std::vector<const PathStep*> steps = longest_steps(episode, least, kStepRows);
  const bool crosses = std::ranges::any_of(steps, [&](const PathStep* step) {
    return process_id_of(snapshot, step->thread) != process_id_of(snapshot, episode.thread);
  });
  Duration rest = episode.length();
  for (const PathStep* step : steps) {
    rest -= step->length();
    view.add(
        "<details class='step{}'><summary><span class='number'>{}</span>{}<span class='thread'>{}</span>"
        "<span>{}{}</span></summary>{}</details>\n",
        crosses ? " of-process" : "", length_text(step->length()),
        bar(share_of_episode(step->length(), episode), name_of(step->state)),
        thread_name(snapshot, step->thread, episode.thread), step_text(snapshot, *step),
        step->link_is_inferred ? Markup(" <em>(link inferred)</em>") : Markup(),
        stack_list(snapshot, step->stack, kCallsPerStep));
  }
  if (steps.size() < episode.path.size())
    view += note(fmt::format("and {} in {}", length_text(rest),
                             counted(episode.path.size() - steps.size(), "shorter step")));
  return view;
}

Markup episode_row(const Snapshot& snapshot, const Episode& episode, const Cause& cause, bool is_open,
                   const std::string& remark) {
  return Markup(
      "<details class='episode'{}><summary><span class='faint'>at {:.2f} "
      "s</span><span>{}</span><i>{}</i></summary>\n"
      "<div class='inside'>{}</div></details>\n",
      is_open ? " open" : "", to_seconds(episode.begin - snapshot.start), cause.sentence, remark,
      path_view(snapshot, episode, episode.length() / 200));
}

}  // namespace rsvp::html
