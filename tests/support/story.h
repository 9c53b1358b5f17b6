#pragma once

#include <map>
#include <string>

#include "analysis/history/history.h"

namespace rsvp::test {

// Writes a run as fixed events. A stack is "main;draw;fill": semicolons part real calls, "draw+clamp" has
// clamp inlined into draw, "fill@12" is line 12 of fill.cpp, "libc.so!read" is in another module, and a name
// that starts with '?' is unnamed code. A frame that starts with '~' is hidden, and "game.py!load@3" is line
// 3 of load.py, in a script.
class Story {
 public:
  static constexpr Duration kPeriod = std::chrono::milliseconds(1);

  explicit Story(HistoryLimits limits = {}, const FrameRules& frame_rules = {});

  // Each sample moves the clock on by one period.
  Story& samples(int count, const std::string& stack, const std::string& thread_name = "main",
                 StackEnd end = StackEnd::Entry);
  Story& add(decltype(Event::what) what);
  Story& wait(Duration time);

  // The thread blocks now, in that stack, and stays so until it is woken.
  Story& blocks(const std::string& thread_name, WaitKind kind, const std::string& stack);
  // It is woken, and runs at once. Without a waker's name, an interrupt does it.
  Story& wakes(const std::string& thread_name, const std::string& waker_name = "");
  Story& switches(const std::string& thread_name, Activity to, Waker waker = {});
  Story& frame(const std::string& thread_name = "main", Duration expected = {});
  // Capture is over, so all is judged.
  Story& finish();

  // These introduce what is new.
  ThreadId thread(const std::string& name);
  ThreadId new_thread(const std::string& name, bool created_during_run);
  FunctionId function(const std::string& name);
  std::vector<LocationId> stack(const std::string& text);

  void set_frame_target(std::optional<Duration> target) { history_.set_frame_target(target); }
  Timestamp now() const { return now_; }
  Snapshot snapshot() const { return history_.detailed_snapshot(); }

 private:
  ModuleId module(const std::string& name);
  LocationId location(const std::string& text);

  History history_;
  Timestamp now_{std::chrono::seconds(100)};
  ThreadId next_thread_{0};
  FunctionId next_function_ = kFirstFunction;
  std::map<std::string, ThreadId> threads_;
  std::map<std::string, ModuleId> modules_;
  std::map<std::string, FunctionId> functions_;
  std::map<std::string, FileId> files_;
  std::map<std::string, LocationId> locations_;
};

}  // namespace rsvp::test
