#pragma once

#include <algorithm>
#include <array>
#include <random>
#include <utility>

#include "model/events.h"

namespace rsvp {

// The events of a game with eight busy threads, which two cores could not produce. Each thread wanders
// through a call tree that is 18 deep, and now and then waits a moment for another.
class BusyGame {
 public:
  static constexpr std::uint32_t kThreads = 8;

  // A switch is a wait, its wake-up, and the thread's return to a CPU.
  BusyGame(Duration period, Duration between_switches)
      : period_(period), between_switches_(between_switches) {}

  void play(Duration length, const EventSink& sink) {
    introduce();
    for (const Timestamp end = now_ + length; now_ < end; sink(std::exchange(events_, {}))) {
      for (const Timestamp caught_up = now_ + std::chrono::milliseconds(100); now_ < caught_up;
           now_ += period_)
        tick();
      resources_.cpu_time += std::chrono::milliseconds(100) * kThreads;
      resources_.resident_bytes += 1U << 16U;
      add(ResourcesRead{resources_});
      add(CaughtUp{.is_last = now_ >= end});
    }
  }

 private:
  static constexpr std::uint32_t kFunctions = 1500;
  static constexpr std::uint32_t kSites = 3;  // in each function
  static constexpr std::size_t kLeastDepth = 5;
  static constexpr std::size_t kMostDepth = 18;

  void add(decltype(Event::what) what) { events_.push_back({now_, std::move(what)}); }
  static LocationId site(std::uint32_t function, std::uint32_t number) {
    return {kFirstLocation.value + function * kSites + number};
  }
  static std::uint32_t callee_at(LocationId location) { return location.value * 7919 % kFunctions; }
  std::uint32_t pick(std::uint32_t choices) { return static_cast<std::uint32_t>(random_() % choices); }

  void introduce() {
    const ModuleId module{0};
    const auto function_id = [](std::uint32_t number) {
      return FunctionId{kFirstFunction.value + 1 + number};
    };
    add(ProcessFound{{.pid = {1000}, .path = "/opt/game", .arch = "x86-64", .cores = kThreads}});
    add(SamplingChanged{{.rate_hz = static_cast<unsigned>(std::chrono::seconds(1) / period_),
                         .period = period_,
                         .abilities = abilities_of_perf(true)}});
    add(WaitTracingChanged{{.source = WaitTracing::Source::Stacks, .knows_wakers = true}});
    add(ModuleFound{module, {.name = "game", .path = "/opt/game", .unnamed_code = kFirstFunction}});
    add(FunctionFound{kFirstFunction, {"[game]", "[game]", module, true}});
    for (std::uint32_t function = 0; function < kFunctions; ++function) {
      const std::string name = "game::step_" + std::to_string(function);
      add(FunctionFound{function_id(function), {name, name + "()", module}});
      for (std::uint32_t number = 0; number < kSites; ++number) {
        add(LocationFound{site(function, number), module,
                          ModuleAddress{site(function, number).value * 16ULL}});
        add(LocationNamed{site(function, number), {{function_id(function)}}});
      }
    }
    for (std::uint32_t thread = 0; thread < kThreads; ++thread) {
      add(ThreadFound{
          {thread}, Tid::at(1000 + thread), thread == 0 ? "main" : "worker-" + std::to_string(thread)});
      add(ThreadsSwitched{{{now_, {thread}, Activity::Running}}});
    }
    add(FrameSourceChanged{{FrameSource::Kind::Presentation, "present", "uprobe"}});
  }

  // Inner calls change at nearly every sample, and each caller half as often as its callee.
  void wander(std::vector<LocationId>& stack) {
    while (stack.size() > kLeastDepth && pick(2) == 0) stack.pop_back();
    if (!stack.empty()) stack.pop_back();
    const std::size_t depth = kMostDepth - pick(4);
    while (stack.size() < depth) {
      const bool branches = stack.size() >= kLeastDepth - 1 && stack.size() % 2 == 0;
      stack.push_back(site(stack.empty() ? 0 : callee_at(stack.back()), branches ? pick(kSites) : 0));
    }
  }

  void tick() {
    for (std::uint32_t thread = 0; thread < kThreads; ++thread) {
      wander(stacks_.at(thread));
      add(Sample{{thread}, period_, stacks_.at(thread)});
    }
    if (now_ >= next_frame_) {
      add(FrameEnded{ThreadId{0}});
      next_frame_ = now_ + std::chrono::microseconds(pick(300) == 0 ? 60'000 : 16'000);
    }
    Timestamp time = now_;
    for (unswitched_ += period_; unswitched_ >= between_switches_; unswitched_ -= between_switches_) {
      const ThreadId thread{pick(kThreads)};
      const Duration step = between_switches_ < period_ ? between_switches_ / 10 : period_ / 10;
      const Waker waker{Waker::Kind::Thread, {(thread.value + 1) % kThreads}};
      time += 3 * step;
      add(ThreadsSwitched{{{time, thread, Activity::Waiting},
                           {time + step, thread, Activity::Runnable, waker},
                           {time + 2 * step, thread, Activity::Running}}});
      std::vector<LocationId> stack = stacks_.at(thread.value);
      stack.resize(kLeastDepth + 2);
      stack.push_back(site(kFunctions - 1, pick(kSites)));
      events_.push_back({time, WaitSeen{thread, WaitKind::Lock, std::move(stack)}});
    }
  }

  Duration period_;
  Duration between_switches_;
  Timestamp now_{std::chrono::seconds(100)};
  Timestamp next_frame_;
  Duration unswitched_{};
  Resources resources_;
  std::array<std::vector<LocationId>, kThreads> stacks_;
  std::minstd_rand random_{1};  // NOLINT(cert-msc*): every run must be the same
  Events events_;
};

}  // namespace rsvp
