#include "analysis/frames/spinning_limiter.h"

#include <algorithm>
#include <map>

#include "analysis/waits/wait_purpose.h"

namespace rsvp {
namespace {

// A limiter fills the time that the work leaves, so there must be work. If that polls the clock as well, only
// a spin of the loop itself stands out from it.
bool spins_beside_work(const Snapshot& snapshot, StackId spin, const std::map<StackId, Duration>& spins,
                       std::span<const StackId> work) {
  const std::vector<FunctionId> calls = functions_of(snapshot, spin);
  if (spins.size() == 1) {
    return std::ranges::any_of(
        work, [&](StackId stack) { return !starts_with_calls(calls, functions_of(snapshot, stack)); });
  }
  return std::ranges::all_of(spins, [&](const auto& other) {
    return other.first == spin || (is_made_by_loop_of(snapshot, spin, other.first) &&
                                   !is_made_by_loop_of(snapshot, other.first, spin));
  });
}

}  // namespace

bool is_named_spin(const Snapshot& snapshot, StackId stack) {
  return spin_site_of(snapshot, stack) &&
         has_function_that(&FunctionClass::is_named_as_limiter, snapshot, stack, 6);
}

StackId spin_site_of(const Snapshot& snapshot, StackId stack) {
  if (!has_function_that(&FunctionClass::polls_clock, snapshot, stack, 2)) return {};
  while (stack && snapshot.class_of(snapshot[stack].location).role == FunctionRole::Runtime)
    stack = snapshot[stack].parent;
  return stack;
}

void add_spinning(FrameWaits& frame, const Snapshot& snapshot, ThreadId thread, Timestamp begin,
                  Timestamp end) {
  // A sample does not say when the spinning began, so it is placed at the end of the frame.
  const auto add = [&](StackId site, SiteWaits::Purpose purpose, Duration time) {
    time = std::min(time, end - begin);
    frame.sites.push_back({{site}, WaitKind::Sleep, purpose, {{end - time, end}}, time});
  };
  Duration named{};
  std::map<StackId, Duration> spins;
  std::vector<StackId> work;
  const auto& samples = snapshot.cpu.recent;
  for (std::size_t i = first_after(samples, begin); i < samples.size() && samples[i].time <= end; ++i) {
    const auto& sample = samples[i];
    if (sample.thread != thread) continue;
    const StackId site = spin_site_of(snapshot, sample.stack);
    if (!site) {
      work.push_back(sample.stack);
    } else if (is_named_spin(snapshot, sample.stack)) {
      named += sample.weight;
    } else {
      spins[site] += sample.weight;
    }
  }
  if (named > Duration{}) return add({}, SiteWaits::Purpose::Pacing, named);
  const auto longest = std::ranges::max_element(spins, {}, [](const auto& spin) { return spin.second; });
  if (longest != spins.end() && longest->second >= frame.length / 5 &&
      spins_beside_work(snapshot, longest->first, spins, work))
    add(longest->first, SiteWaits::Purpose::Spin, longest->second);
}

}  // namespace rsvp
