#include "analysis/wording/path_wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "analysis/frames/frame_figures.h"
#include "analysis/paths/thread_process.h"
#include "analysis/summary/call_place.h"
#include "analysis/waits/wait_purpose.h"
#include "analysis/wording/process_wording.h"
#include "analysis/wording/wording.h"
#include "base/text.h"

namespace rsvp {
namespace {

constexpr std::size_t kCalleesInASplit = 3;
constexpr std::size_t kLongestNameInASplit = 40;

std::string state_text(Activity state, WaitKind kind) {
  if (state != Activity::Waiting || kind == WaitKind::Unknown) return std::string(name_of(state));
  return fmt::format("waiting ({})", name_of(kind));
}

}  // namespace

std::string place_text(const Snapshot& snapshot, const StepPlace& place, Activity activity) {
  StackId stack = place.stack;
  const std::size_t beyond = functions_of(snapshot, stack).size() - place.depth;
  if (stack && snapshot[stack].location == kRunnableLocation) stack = snapshot[stack].parent;
  if (!stack || snapshot[stack].location == kNoStackLocation) return {};
  const auto name_of_frame = [&](const SourceFrame& frame) -> const std::string& {
    return snapshot[frame.function].name;
  };
  const auto is_informative = [&](const SourceFrame& frame) {
    const FunctionRole role = snapshot.class_of(frame.function).role;
    return role == FunctionRole::Named || role == FunctionRole::Entry;
  };
  const auto frames_at = [&](StackId row) {
    const std::span frames(snapshot.frames_of(row));
    return frames.first(frames.size() - (row == stack ? beyond : 0));
  };
  const auto leaf = frames_at(stack);
  const std::string& called = name_of_frame(is_informative(leaf.back()) ? leaf.back() : leaf.front());
  for (StackId row = stack; row && snapshot[row].location >= kFirstLocation; row = snapshot[row].parent) {
    const auto frames = frames_at(row);
    const auto frame = std::find_if(frames.rbegin(), frames.rend(), is_informative);
    if (frame == frames.rend()) continue;
    const std::string& name = name_of_frame(*frame);
    if (activity == Activity::Waiting)
      return name == called || waits_for_gil(snapshot, stack) ? name : fmt::format("{} > {}", name, called);
    // What is inlined is often too small to say much by itself.
    const std::string& host = name_of_frame(frames.front());
    return host == name || !is_informative(frames.front()) ? name : fmt::format("{} > {}", host, name);
  }
  return called;
}

std::string_view name_of(Activity activity) {
  constexpr std::array<std::string_view, 4> kNames{"unknown", "running", "runnable", "waiting"};
  return kNames.at(static_cast<std::size_t>(activity));
}

std::string_view name_of(WaitKind kind) {
  constexpr std::array<std::string_view, kWaitKindCount> kNames{
      "unknown", "lock or condition", "disk", "socket or pipe", "sleep", "event wait", "other"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::string bare_thread_name(const Snapshot& snapshot, ThreadId thread) {
  const auto index = snapshot.index_of(thread);
  if (!index) return "[ended thread]";
  const Thread& found = snapshot.threads[*index];
  return found.name.empty() ? fmt::format("thread {}", found.tid.value) : found.name;
}

std::string thread_name(const Snapshot& snapshot, ThreadId thread, ThreadId beside) {
  std::string name = bare_thread_name(snapshot, thread);
  const Thread* found = find_thread(snapshot, thread);
  if (found == nullptr || !found->tid) return name;
  const bool is_foreign =
      snapshot.has_several_processes() && found->process != process_id_of(snapshot, beside);
  if (is_foreign && snapshot.is_main(*found)) return process_title(snapshot.process_of(*found));
  const bool is_shared = std::ranges::any_of(snapshot.threads, [&](const Thread& other) {
    return other.process == found->process && other.name == name && other.id != thread;
  });
  if (is_shared) name += fmt::format(" ({})", found->tid.value);
  return is_foreign ? name + " in " + process_title(snapshot.process_of(*found)) : name;
}

std::string waker_text(const Snapshot& snapshot, const Waker& waker, WaitKind kind, ThreadId beside) {
  switch (waker.kind) {
    case Waker::Kind::Thread:
    case Waker::Kind::Creator:
      return thread_name(snapshot, waker.thread, beside);
    case Waker::Kind::Interrupt:
      if (kind == WaitKind::Sleep || kind == WaitKind::Lock) return "a timer";
      return kind == WaitKind::Disk || kind == WaitKind::Stream ? "I/O" : "a timer or I/O";
    case Waker::Kind::ExternalProcess: {
      if (waker.external.value >= snapshot.waits.external_processes.size()) return "another process";
      const ExternalProcessFound& external = snapshot.waits.external_processes[waker.external.value];
      if (external.is_kernel_thread) return fmt::format("the kernel ({})", external.name);
      const std::string name = external.name.empty() ? "another process" : external.name;
      return external.pid.value > 0 ? fmt::format("{} (PID {})", name, external.pid.value) : name;
    }
    case Waker::Kind::Unknown:
      break;
  }
  return {};
}

std::string place_text(const Snapshot& snapshot, StackId stack, Activity activity) {
  return place_text(snapshot, StepPlace{stack, functions_of(snapshot, stack).size()}, activity);
}

std::string place_text(const Snapshot& snapshot, const PathStep& step) {
  return place_text(snapshot, place_of(snapshot, step), step.state);
}

std::string split_text(const Snapshot& snapshot, std::span<const CalleeTime> split) {
  if (split.empty()) return {};
  std::string text;
  for (const CalleeTime& callee : split.first(std::min(split.size(), kCalleesInASplit))) {
    text += fmt::format("{}{} {} ms", text.empty() ? "" : ", ",
                        keep_end(snapshot[callee.function].name, kLongestNameInASplit),
                        milliseconds_text(callee.time));
  }
  if (split.size() > kCalleesInASplit) text += " and " + counted(split.size() - kCalleesInASplit, "other");
  return " (" + text + ")";
}

std::string behind_text(const PathStep& step) {
  if (!step.is_behind() || step.role_is_inferred) return {};
  return step.role == PathStep::Role::BehindRequest ? "behind a request" : "behind other work";
}

std::string_view unknown_purpose_text(const PathStep& step) {
  return step.role_is_inferred && step.state != Activity::Runnable ? ", for this request or for other work"
                                                                   : "";
}

std::string awaiting_text(const Snapshot& snapshot, const PathStep& step) {
  if (step.role == PathStep::Role::Pending)
    return "waiting for a timer, an event or another thread, while its own was free for other requests";
  return "waiting for a reply from " + (step.object ? snapshot[step.object] : "another server");
}

SourceFrame line_of(const Snapshot& snapshot, const PathStep& step) {
  std::map<std::pair<FileId, std::uint32_t>, std::pair<Duration, SourceFrame>> lines;
  for (const StackWeight& weight : step.weights) {
    if (weight.activity != step.state || weight.thread != step.thread) continue;
    const SourceFrame frame = call_place_of(snapshot, source_frames_of(snapshot, weight.stack)).caller;
    auto& [time, kept] = lines[{frame.file, frame.line}];
    time += weight.tally.time();
    kept = frame;
  }
  const auto most = std::ranges::max_element(lines, {}, [](const auto& entry) { return entry.second.first; });
  return most == lines.end() ? SourceFrame{} : most->second.second;
}

std::string line_text(const Snapshot& snapshot, const SourceFrame& frame) {
  if (!frame.file || frame.line == 0) return {};
  return fmt::format("{}:{}", printable(source_name_of(snapshot[frame.file])), frame.line);
}

std::string step_text(const Snapshot& snapshot, const PathStep& step) {
  if ((step.role == PathStep::Role::Call || step.role == PathStep::Role::Pending) && !step.is_mixture)
    return awaiting_text(snapshot, step);
  const bool is_for_gil = step.state == Activity::Waiting && waits_for_gil(snapshot, step.stack);
  std::string text = is_for_gil ? "waiting for the GIL" : state_text(step.state, step.kind);
  const StepPlace place = place_of(snapshot, step);
  if (const std::string where = place_text(snapshot, place, step.state); !where.empty())
    text += (step.state == Activity::Unknown ? ", sampled in " : " in ") + where;
  text += split_text(snapshot, place.split);
  if (step.object && !is_for_gil) text += " on " + snapshot[step.object];
  if (const std::string waker = waker_text(snapshot, step.ended_by, step.kind); !waker.empty())
    text += ", ended by " + waker;
  if (step.is_queued && step.state == Activity::Running) text += ", while the call was queued";
  if (step.gil_waiter && !step.is_mixture)
    text += fmt::format(", while {} waited for the GIL", thread_name(snapshot, step.gil_waiter, step.thread));
  if (!step.is_mixture) text += unknown_purpose_text(step);
  if (!behind_text(step).empty() && step.state != Activity::Runnable && !step.is_mixture)
    text += step.role == PathStep::Role::BehindRequest ? ", for another request"
                                                       : ", while the request was queued";
  if (step.pieces > 1) text += fmt::format(", {} times in all", count_text(step.pieces));
  return text;
}

std::string shape_text(const PathShape& shape) {
  std::string text;
  for (const ShapeStep& step : shape.steps) {
    text += (text.empty() ? "" : " > ") + step.thread;
    if (step.state == Activity::Running) continue;
    text += fmt::format(" ({})", step.kind == WaitKind::Unknown ? name_of(step.state) : name_of(step.kind));
  }
  return text;
}

}  // namespace rsvp
