// Attaches as the window does, without one: watch_and_pause SAMPLER PID [--no-children]
// It takes "p" for pause and "r" for resume on standard input, and prints what happens. When that closes or
// the target ends, it prints the history's figures.
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>

#include "analysis/history/history.h"
#include "capture/session/capture.h"
#include "platform/signals.h"

namespace rsvp {
namespace {

void print_news(const Event& event) {
  if (std::holds_alternative<CaughtUp>(event.what)) fmt::print("caught_up\n");
  if (const auto* pause = std::get_if<TargetPaused>(&event.what))
    fmt::print("{}\n", pause->is_paused ? "paused" : "resumed");
  if (const auto* warning = std::get_if<Warning>(&event.what)) fmt::print("warning {}\n", text_of(*warning));
}

void print_figures(const Snapshot& state) {
  fmt::print("run_ms {}\nsamples {}\nlost {}\n", to_milliseconds(state.now - state.start),
             state.cpu.total.samples, state.cpu.lost());
  Duration longest_wait{};
  for (const StoredWait& wait : state.waits.recent) {
    if (wait.sched_state.activity == Activity::Waiting) longest_wait = std::max(longest_wait, wait.time);
  }
  fmt::print("longest_wait_ms {}\nfault_samples {}\n", to_milliseconds(longest_wait),
             state.counts_of(Mode::Memory).recent.size());
  std::uint64_t faults = 0;
  for (const StoredCount& row : state.counts_of(Mode::Memory).recent) faults += row.amount;
  fmt::print("faults {}\n", faults);
  if (const auto& network = state.totals.readings.back().resources.network)
    fmt::print("received {}\nsent {}\n", network->received_bytes, network->sent_bytes);
}

void watch_and_pause(std::string_view sampler, Pid pid, bool follows_children) {
  std::mutex mutex;
  History history;
  const Process process(pid);
  {
    Capture capture(process,
                    {.sampler = sampler == "perf" ? Sampler::Perf : Sampler::Suspending,
                     .follows_children = follows_children},
                    [&](const Events& events) {
                      const std::scoped_lock lock(mutex);
                      history.add(events);
                      std::ranges::for_each(events, print_news);
                      std::fflush(stdout);
                    });
    capture.start();
    while (!capture.wait_for_end({})) {
      pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
      if (poll(&input, 1, 10) <= 0) continue;
      char command = 0;
      if (read(STDIN_FILENO, &command, 1) != 1) break;
      capture.set_paused(command == 'p');
    }
  }
  print_figures(history.snapshot());
}

}  // namespace
}  // namespace rsvp

int main(int argc, char** argv) try {
  if (argc < 3) return 2;
  rsvp::take_over_signals();
  rsvp::watch_and_pause(argv[1], {std::stoi(argv[2])}, argc == 3);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
