#include "analysis/frames/frame_waits.h"

#include <algorithm>

#include "analysis/frames/spinning_limiter.h"
#include "analysis/paths/thread_process.h"
#include "analysis/waits/wait_purpose.h"

namespace rsvp {
namespace {

using Purpose = SiteWaits::Purpose;

// Bounds the work for a frame that waits in ever new places.
constexpr std::size_t kMostWaitSites = 32;

Purpose purpose_of(const Snapshot& snapshot, const SiteWaits& waits) {
  const auto at_either = [&](auto test) { return test(waits.site.own) || test(waits.site.other); };
  if (at_either(
          [&](StackId at) { return has_function_that(&FunctionClass::waits_for_display, snapshot, at); }))
    return Purpose::Display;
  if (at_either([&](StackId at) { return waits_for_mutex(snapshot, at); })) return Purpose::Stall;
  if (waits.kind == WaitKind::Event && at_either([&](StackId at) { return waits_for_input(snapshot, at); }))
    return Purpose::Pacing;
  if (waits.kind == WaitKind::Lock)
    return was_program_quiet(snapshot, waits) ? Purpose::Open : Purpose::Stall;
  const bool is_voluntary =
      waits.kind == WaitKind::Sleep || waits.kind == WaitKind::Event || waits.kind == WaitKind::Stream;
  return is_voluntary ? Purpose::Open : Purpose::Stall;
}

void add_span(SiteWaits& waits, const SiteWaits::Span& span) {
  waits.spans.insert(std::ranges::upper_bound(waits.spans, span.begin, {}, &SiteWaits::Span::begin), span);
  waits.time += span.length();
}

void add_wait(FrameWaits& frame, const WaitSite& site, WaitKind kind, const SiteWaits::Span& span) {
  auto known = std::ranges::find_if(frame.sites, [&](const SiteWaits& waits) {
    return waits.site.own == site.own && waits.site.other == site.other;
  });
  if (known == frame.sites.end()) {
    if (frame.sites.size() == kMostWaitSites) return;
    known = frame.sites.insert(known, {site, kind});
  }
  add_span(*known, span);
}

// Without root, only some waits get a stack. The others are taken for repeats of one that is about as long.
void add_stackless_wait(FrameWaits& frame, const SiteWaits::Span& span) {
  const auto alike = std::ranges::find_if(frame.sites, [&](const SiteWaits& waits) {
    return span.length() > waits.mean() / 2 && span.length() < waits.mean() * 2;
  });
  if (alike == frame.sites.end()) {
    frame.unknown += span.length();
  } else {
    add_span(*alike, span);
  }
}

}  // namespace

Duration FrameWaits::time_for(Purpose purpose) const {
  Duration sum{};
  for (const SiteWaits& waits : sites) {
    if (waits.purpose == purpose) sum += waits.time;
  }
  return sum;
}

FrameWaits waits_in(const Snapshot& snapshot, const EpisodeSource& episodes, ThreadId thread, Timestamp begin,
                    Timestamp end) {
  FrameWaits frame{end - begin};
  std::vector<SiteWaits::Span> stackless;
  const std::vector<PathStep> pieces = episodes.walk({thread, begin, end, thread});
  for (auto piece = pieces.begin(); piece != pieces.end();) {
    // The pieces up to `next` are one wait of the frame's thread, during which the path was on others.
    const bool is_own = piece->thread == thread;
    const auto next = is_own ? piece + 1 : std::ranges::find(piece, pieces.end(), thread, &PathStep::thread);
    const StackId own = is_own ? piece->stack : next != pieces.end() ? next->woken_in : StackId{};
    if (!is_own && waits_for_input(snapshot, own)) {
      // An event loop that sleeps has nothing to draw, whichever thread has news for it in the end.
      add_wait(frame, {own}, WaitKind::Event, {piece->begin, (next - 1)->end});
      piece = next;
    }
    for (; piece != next; ++piece) {
      if (piece->state == Activity::Runnable) frame.runnable += piece->length();
      if (piece->state == Activity::Unknown) frame.unknown += piece->length();
      if (piece->state != Activity::Waiting) continue;
      if (piece->stack || piece->kind != WaitKind::Unknown) {
        add_wait(frame, {own, is_own ? StackId{} : piece->stack}, piece->kind, {piece->begin, piece->end});
      } else {
        stackless.push_back({piece->begin, piece->end});
      }
    }
  }
  for (const SiteWaits::Span& span : stackless) add_stackless_wait(frame, span);
  for (SiteWaits& waits : frame.sites) {
    waits.process = process_id_of(snapshot, thread);
    waits.purpose = purpose_of(snapshot, waits);
    if (waits.kind == WaitKind::Unknown) frame.unknown += waits.time;
  }
  add_spinning(frame, snapshot, thread, begin, end);
  return frame;
}

bool was_program_quiet(const Snapshot& snapshot, const SiteWaits& waits) {
  const auto& samples = snapshot.cpu.recent;
  Duration sampled{};
  for (const SiteWaits::Span& span : waits.spans) {
    for (std::size_t i = first_after(samples, span.begin); i < samples.size() && samples[i].time < span.end;
         ++i) {
      if (snapshot.has_several_processes() && process_id_of(snapshot, samples[i].thread) != waits.process)
        continue;
      sampled += samples[i].weight;
      if (sampled > waits.time / 3) return false;
    }
  }
  return true;
}

std::vector<FunctionId> callers_of(const Snapshot& snapshot, StackId wait, StackId other) {
  std::vector<FunctionId> calls = functions_of(snapshot, wait);
  const std::vector<FunctionId> others = functions_of(snapshot, other);
  const auto shared = std::mismatch(calls.rbegin(), calls.rend(), others.rbegin(), others.rend()).first;
  calls.erase(shared.base(), calls.end());
  const auto only_sleeps = [](const FunctionClass& call) {
    return call.role == FunctionRole::Runtime || call.is_named_as_sleep;
  };
  while (!calls.empty() && only_sleeps(snapshot.class_of(calls.back()))) calls.pop_back();
  return calls;
}

bool starts_with_calls(std::span<const FunctionId> stack, std::span<const FunctionId> calls) {
  return calls.size() <= stack.size() && std::ranges::equal(stack.first(calls.size()), calls);
}

bool is_made_by_loop_of(const Snapshot& snapshot, StackId wait, StackId other) {
  return starts_with_calls(functions_of(snapshot, other), callers_of(snapshot, wait, other));
}

// Deeper in the stack, the toolkit is only the caller of the program's handler.
bool waits_for_input(const Snapshot& snapshot, StackId stack) {
  return has_function_that(&FunctionClass::is_in_event_library, snapshot, stack, 2) &&
         !has_function_that(&FunctionClass::waits_for_display, snapshot, stack) &&
         !has_function_that(&FunctionClass::waits_for_reply, snapshot, stack);
}

}  // namespace rsvp
