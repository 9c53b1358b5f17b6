#include "analysis/wording/heap_wording.h"
#include "analysis/wording/wording.h"
#include "ui/functions/function_phrases.h"
#include "ui/screen/bars.h"

namespace rsvp::ui {
namespace {

Phrase hidden_warnings_phrase() {
  return label("  ") +
         acting(Command::RestoreWarnings, hint(Command::RestoreWarnings) + optional_part(2, plain(" show")) +
                                              optional_part(4, plain(" hidden")) + plain(" warnings"));
}

Phrase heap_cost_phrase(const HeapWatch& watch) {
  if (watch.target_time <= Duration{}) return {};
  return optional_part(5, label("heap ")) + label("probes cost ") + figure(probe_cost_text(watch)) +
         label(" · ");
}

Phrase sampling_phrase(const View& view) {
  const std::uint64_t lost = view.snapshot->cpu.lost();
  const std::optional<double> idle = view.profile->idle;
  const Phrase idle_phrase = label(" · ") + optional_part(5, label("target ")) + label("idle ") +
                             figure(idle ? whole_percent(*idle) : kUnknownFigure);
  const std::string sampler(name_of(view.sampling.sampler, view.sampling.system));
  const Phrase moved_threads = label(sampler_text(view.sampling).substr(sampler.size()));
  return heap_cost_phrase(view.snapshot->heap.watch) +
         (view.is_recording ? Phrase() : hint(Command::RaiseRate) + label(" ")) +
         figure(count_text(view.sampling.rate_hz) + " Hz") + optional_part(2, label(" with " + sampler)) +
         optional_part(4, moved_threads) + label(" · ") +
         Phrase(count_text(lost), lost > 0 ? theme::kWarning : theme::kBright) +
         optional_part(5, label(lost == 1 ? " sample" : " samples")) + label(" lost") +
         (is_scoped(view.profile->query) ? Phrase() : optional_part(1, idle_phrase)) +
         (view.state.dismissed.empty() ? Phrase() : hidden_warnings_phrase());
}

Phrase rolling_window_phrase(const View& view) {
  const Profile& profile = view.profile->profile;
  const std::size_t size = *view.profile->query.newest;
  Phrase phrase = hint(Command::MoreSamples) + label(" ");
  const bool counts_samples = !view.profile->is_timed && view.profile->query.mode == Mode::Cpu;
  if (counts_samples && profile.total.samples < size)
    phrase += figure(count_text(profile.total.samples)) + label(" of ");
  phrase += figure(count_text(size)) + optional_part(1, label(" samples"));
  const double fill = static_cast<double>(profile.total.samples) / static_cast<double>(size);
  if (counts_samples) phrase += optional_part(6, label(" ") + meter(fill, 6, theme::kFaint));
  if (profile.oldest) {
    phrase += optional_part(2, label(" ·") + optional_part(5, label(" from the")) + label(" last ") +
                                   figure(duration_text(view.profile->snapshot->now - *profile.oldest)));
  }
  return phrase + label("  ") + hint_within(Command::Reset, "reset");
}

// For a scope or a recording, which has no rolling window.
Phrase scope_size_phrase(const ProfileView& view) {
  if (view.query.mode == Mode::Heap && !view.snapshot->heap.watch.knows_live_bytes()) return {};
  const Phrase size = amount_phrase(view, view.profile.total);
  if (view.query.mode != Mode::Heap || is_scoped(view.query) || view.query.until)
    return size + label(" in view");
  if (!view.query.after) return size + label(" held");
  return size + label(" held of the last ") + figure(duration_text(view.snapshot->now - *view.query.after)) +
         label("  ") + hint_before(Command::WatchHeap, "all");
}

}  // namespace

void draw_footer(Canvas& canvas, Box& screen, const View& view) {
  Messages messages(canvas, screen.width);
  if (view.notice)
    messages.add(view.notice->text, view.notice->is_failure ? theme::kFailure : theme::kAccent);
  messages.add(view.profile->warnings, Topic::Sampling);
  Box box = screen.take_bottom(canvas.strip() + messages.height());
  canvas.begin_panel(box);
  Box strip = box.take_bottom(canvas.strip());
  draw_strip(canvas, strip, sampling_phrase(view),
             is_scoped(view.profile->query) || !view.profile->query.newest ? scope_size_phrase(*view.profile)
                                                                           : rolling_window_phrase(view));
  messages.draw(canvas, box);
}

}  // namespace rsvp::ui
