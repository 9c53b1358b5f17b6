#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "capture/session/capture.h"
#include "system/support/child.h"

namespace rsvp::test {

// Runs capture in this process, and keeps what the markers send. Read that only after finish().
class MarkLog {
 public:
  MarkLog(pid_t pid, const std::string& sampler, const std::optional<std::string>& launched_path = {})
      : process_(Pid{pid}),
        capture_(process_,
                 {.sampler = sampler == "perf" ? Sampler::Perf : Sampler::Suspending,
                  .launched_path = launched_path,
                  .follows_children = false},
                 [this](const Events& events) { take(events); }) {}

  void start() { capture_.start(); }
  // Once all that has happened so far has been read.
  void catch_up() {
    const auto rounds = [this] {
      const std::scoped_lock lock(mutex_);
      return rounds_;
    };
    const int before = rounds();
    ASSERT_TRUE(eventually([&] { return rounds() >= before + 2; }));
  }
  void finish() {
    ASSERT_TRUE(eventually([&] { return capture_.wait_for_end({}); }));
    capture_.stop();
  }

  std::vector<std::string> lines;
  std::vector<Event> marks;
  std::map<ThreadId, Tid> tids;
  std::vector<std::string> warnings;
  std::uint64_t frames = 0;
  std::uint64_t lost_frames = 0;

 private:
  static std::string describe(const FrameEnded& frame) {
    return frame.expected == Duration{} ? "frame"
                                        : fmt::format("frame of {}", to_milliseconds(frame.expected));
  }
  static std::string describe(const FramesLost& lost) { return fmt::format("lost {}", lost.count); }
  static std::string describe(const SceneBegan& scene) { return "begin " + scene.name; }
  static std::string describe(const SceneEnded& scene) { return "end " + scene.name; }
  static std::string describe(const TransactionBegan& it) {
    return fmt::format("{} {}", it.name, it.key.value);
  }
  static std::string describe(const TransactionEnded& it) { return fmt::format("finish {}", it.key.value); }
  static std::string describe(const TransactionsLost& /*lost*/) { return "lost transactions"; }
  static std::string describe(const HandedOff& it) { return fmt::format("hand {}", it.key.value); }
  static std::string describe(const TakenUp& it) { return fmt::format("take {}", it.key.value); }
  static std::string describe(const auto& /*other*/) { return {}; }

  void take(const Events& events) {
    const std::scoped_lock lock(mutex_);
    for (const Event& event : events) {
      if (std::string line = std::visit([](const auto& what) { return describe(what); }, event.what);
          !line.empty()) {
        EXPECT_GE(event.time, marks.empty() ? Timestamp{} : marks.back().time) << line;
        EXPECT_GE(event.time, caught_up_) << line;
        lines.push_back(std::move(line));
        marks.push_back(event);
      }
      if (std::holds_alternative<FrameEnded>(event.what)) ++frames;
      if (const auto* lost = std::get_if<FramesLost>(&event.what)) lost_frames += lost->count;
      if (const auto* thread = std::get_if<ThreadFound>(&event.what)) tids[thread->id] = thread->tid;
      const auto* warning = std::get_if<Warning>(&event.what);
      if (warning && (warning->topic == Topic::Frames || warning->topic == Topic::Transactions))
        warnings.push_back(text_of(*warning));
      if (!std::holds_alternative<CaughtUp>(event.what)) continue;
      caught_up_ = event.time;
      ++rounds_;
    }
  }

  std::mutex mutex_;
  int rounds_ = 0;
  Timestamp caught_up_;
  Process process_;
  Capture capture_;
};

}  // namespace rsvp::test
