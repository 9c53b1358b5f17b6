#include "app/runs/process_loads.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "app/cli/find_process.h"
#include "base/text.h"
#include "platform/clock.h"

namespace rsvp {
namespace {

constexpr std::chrono::milliseconds kFirstMeasurement{300};
constexpr std::size_t kMaxOfferedCommandLine = 2000;
constexpr std::size_t kBusiestFew = 5;
constexpr std::size_t kBusiestFewWidth = 64;

// CPU time comes in coarse ticks, so small loads flicker.
bool differs_clearly(double load, double ranked) {
  return std::abs(load - ranked) > 0.03 + 0.25 * std::min(load, ranked);
}

OfferedProcess offer_of(const ListedProcess& process) {
  return {.pid = process.pid,
          .name = printable(process.name),
          .command_line = keep_start(command_line_of(process), kMaxOfferedCommandLine),
          .resident_bytes = process.resident_bytes,
          .obstacle = process.obstacle};
}

}  // namespace

std::vector<OfferedProcess> ProcessLoads::take(const std::vector<ListedProcess>& processes, Timestamp now) {
  const double seconds = to_seconds(now - taken_at_.value_or(now));
  decltype(seen_) seen;
  std::vector<std::pair<Seen, OfferedProcess>> ranked;
  for (const ListedProcess* process : others_than(self_, processes)) {
    const std::pair key(process->pid, process->started_at);
    Seen state = seen_.try_emplace(key, Seen{.first_resident_bytes = process->resident_bytes}).first->second;
    OfferedProcess offer = offer_of(*process);
    if (seconds > 0) offer.load = std::max(0.0, to_seconds(process->cpu_time - state.cpu_time) / seconds);
    if (state.ranked_load == 0 || differs_clearly(offer.load, state.ranked_load))
      state.ranked_load = offer.load;
    state.cpu_time = process->cpu_time;
    const auto [user, is_new] = users_.try_emplace(process->user);
    if (is_new) user->second = printable(name_of_user(process->user));
    offer.user = user->second;
    seen[key] = state;
    ranked.emplace_back(state, std::move(offer));
  }
  seen_ = std::move(seen);
  taken_at_ = now;

  std::ranges::sort(ranked, std::greater{}, [](const auto& entry) {
    const auto& [state, offer] = entry;
    return std::tuple(state.ranked_load, offer.obstacle.empty(), state.first_resident_bytes, offer.pid);
  });
  std::vector<OfferedProcess> offers;
  offers.reserve(ranked.size());
  for (auto& [state, offer] : ranked) offers.push_back(std::move(offer));
  return offers;
}

std::vector<OfferedProcess> ProcessLoads::measure() {
  if (!taken_at_) {
    const Timestamp start = monotonic_now();
    take(list_processes(), start);
    std::this_thread::sleep_for(kFirstMeasurement);
  }
  const Timestamp now = monotonic_now();
  return take(list_processes(), now);
}

std::string busiest_few_text(const std::vector<OfferedProcess>& processes) {
  std::string text = fmt::format("\n  {:>7} {:>5}  {}", "PID", "CPU", "COMMAND");
  for (std::size_t index = 0; index < std::min(processes.size(), kBusiestFew); ++index) {
    const OfferedProcess& process = processes[index];
    const std::string note = process.obstacle.empty() ? "" : fmt::format(" ({})", process.obstacle);
    text += fmt::format("\n  {:>7} {:>4.0f}%  {}{}", process.pid.value, process.load * 100,
                        keep_start(process.command_line, kBusiestFewWidth - note.size()), note);
  }
  return text;
}

}  // namespace rsvp
