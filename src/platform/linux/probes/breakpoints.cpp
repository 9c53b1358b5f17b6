#include "platform/linux/probes/breakpoints.h"

#include <fmt/core.h>
#include <linux/hw_breakpoint.h>

#include <algorithm>
#include <cerrno>
#include <set>

#include "platform/linux/cpu_abi.h"
#include "platform/linux/perf/perf_plan.h"
#include "platform/linux/proc/refusal.h"
#include "platform/system.h"

namespace rsvp {
namespace {

constexpr std::size_t kBreakpointRingBytes = 512U << 10U;
constexpr std::size_t kLeastBreakpointRingBytes = 32U << 10U;
constexpr int kBreakpointAttempts = 3;

perf_event_attr breakpoint_attributes(const ProbeSite& site) {
  perf_event_attr attributes = perf_attributes(PERF_TYPE_BREAKPOINT, 0);
  attributes.bp_type = HW_BREAKPOINT_X;
  attributes.bp_addr = site.address.value;
  attributes.bp_len = sizeof(long);
  attributes.sample_period = 1;
  attributes.exclude_kernel = attributes.inherit = attributes.inherit_thread = attributes.remove_on_exec = 1;
  ask_for_user_stack(attributes, site.stack_bytes);
  return attributes;
}

}  // namespace

CallProbes::Outcome Breakpoints::place(const ProbeSite& site) {
  if (!kBreakpointsSurvivePtrace) {
    capacity_ = 0;
    return {.problem = fmt::format("on {}, calls are watched only with uprobes, in programs with few "
                                   "threads: use the markers of rsvp.h{}",
                                   kArchName, advice_on_rights(own_rights(), ", or "))};
  }
  if (!rings_ && !open_rings()) return refuse(errno);
  CallProbes::Outcome outcome;
  std::vector<EventSet> event_sets;
  for (int attempt = 0; attempt < kBreakpointAttempts; ++attempt) {
    std::vector<Tid> threads = process_.threads();
    const bool all_fit = threads.size() <= max_threads_;
    if (!all_fit) {
      threads = busiest_threads(ProcessSet(process_), max_threads_);
      outcome.problem = fmt::format(
          "calls are watched on just the {} busiest threads and those that they create: "
          "launch "
          "the program with rsvp, or use the markers of rsvp.h",
          max_threads_);
    }
    event_sets.clear();
    if (!open_on(threads, site, event_sets)) return refuse(errno);

    // There is no way to ask whether a thread that was created meanwhile has inherited the event. Giving it a
    // second one would use up a debug register, so this starts again.
    const std::set<Tid> known(threads.begin(), threads.end());
    if (!all_fit || std::ranges::all_of(process_.threads(), [&](Tid tid) { return known.contains(tid); }))
      break;
  }
  outcome.is_placed = !event_sets.empty();
  if (outcome.is_placed) placed_[site.address] = std::move(event_sets);
  return outcome;
}

bool Breakpoints::open_rings() {
  const PerfShare share = share_beside_sampling(budget_);
  rings_ =
      CpuRings::open(std::clamp(share.ring_bytes_per_cpu, kLeastBreakpointRingBytes, kBreakpointRingBytes),
                     kLeastBreakpointRingBytes);
  if (!rings_) return false;
  max_threads_ = std::max<std::size_t>(1, share.descriptors / kDebugRegisters / rings_.by_cpu().size());
  return true;
}

bool Breakpoints::open_on(const std::vector<Tid>& threads, const ProbeSite& site,
                          std::vector<EventSet>& event_sets) {
  perf_event_attr attributes = breakpoint_attributes(site);
  for (const Tid tid : threads) {
    auto event_set = EventSet::open(rings_, attributes, tid);
    if (!event_set && errno == EINVAL && attributes.remove_on_exec != 0) {
      attributes.remove_on_exec = 0;  // before Linux 5.13
      event_set = EventSet::open(rings_, attributes, tid);
    }
    if (event_set) {
      event_sets.push_back(std::move(*event_set));
    } else if (errno != ESRCH) {
      return false;
    }
  }
  return true;
}

CallProbes::Outcome Breakpoints::refuse(int error) {
  capacity_ = placed_.size();
  if (error == ENOSPC) {
    return {.problem =
                "a debugger or another profiler has taken debug registers, so fewer calls are watched: "
                "end it, or use the markers of rsvp.h"};
  }
  return {.problem =
              fmt::format("calls cannot be watched, because {}; the markers of rsvp.h work without perf",
                          explain_no_perf(gather_access_facts(process_), error))};
}

std::vector<Address> Breakpoints::expired() const {
  std::vector<Address> addresses;
  for (const auto& [address, event_sets] : placed_) {
    if (std::ranges::all_of(event_sets, &EventSet::have_all_threads_ended)) addresses.push_back(address);
  }
  return addresses;
}

}  // namespace rsvp
