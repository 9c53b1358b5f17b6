#pragma once

#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "analysis/history/history.h"

namespace rsvp::test {

// Writes a run of several processes as fixed events, as capture would send them. Every running thread is
// sampled each millisecond, and capture catches up ten times a second. A stack is "main;parse;libc.so!read".
// Process n has the pid 1000 + n.
class RunStory {
 public:
  struct Options {
    bool knows_wakers = true;
    bool is_launched = true;
    bool keeps_events = false;
    HistoryLimits limits = kWholeRunLimits;
  };
  static constexpr ThreadId kRoot{0};
  static constexpr Duration kPeriod = std::chrono::milliseconds(1);

  RunStory(const std::string& name, const Options& options) : options_(options), history_(options.limits) {
    new_process(name, {}, options.is_launched);
    add(SamplingChanged{{.rate_hz = 1000, .period = kPeriod, .abilities = abilities_of_perf(true)}});
    add(WaitTracingChanged{{.source = WaitTracing::Source::Switches, .knows_wakers = options.knows_wakers}});
    for (const char* module : {"program", "libc.so"}) {
      const ModuleId id = ModuleId::at(next_function_.value - kFirstFunction.value);
      add(ModuleFound{id, {.name = module, .path = module, .unnamed_code = next_function_}});
      add(FunctionFound{{next_function_.value++}, {module, module, id, true}});
    }
    runs(new_thread(kRootProcess, name), "main");
  }

  // The child execs `name`, and runs at once.
  ThreadId fork(ThreadId parent, const std::string& name, const std::string& place = "main") {
    const ProcessId process = new_process("forked", process_of(parent), true);
    const ThreadId child = start(new_thread(process, name), parent, place);
    add(ProcessFound{target_of(process, name), process, process_of(parent), name, true});
    return child;
  }
  ThreadId spawn(ThreadId creator, const std::string& name, const std::string& place = "work") {
    return start(new_thread(process_of(creator), name), creator, place);
  }

  RunStory& runs(ThreadId thread, const std::string& place) {
    running_[thread] = stack(place);
    return add(ThreadsSwitched{{{now_, thread, Activity::Running}}});
  }
  RunStory& stops(ThreadId thread, Activity to, Waker waker = {}) {
    running_.erase(thread);
    return add(ThreadsSwitched{{{now_, thread, to, waker}}});
  }
  RunStory& blocks(ThreadId thread, WaitKind kind, const std::string& place) {
    return stops(thread, Activity::Waiting).add(WaitSeen{thread, kind, stack(place)});
  }
  // Without a waker, an interrupt does it.
  RunStory& wakes(ThreadId thread, ThreadId waker, const std::string& place = "main") {
    if (options_.knows_wakers)
      stops(thread, Activity::Runnable, {waker ? Waker::Kind::Thread : Waker::Kind::Interrupt, waker});
    return runs(thread, place);
  }
  RunStory& ends(ThreadId thread) {
    running_.erase(thread);
    return add(ThreadEnded{thread});
  }
  // Its process ends with it, which wakes the parent if one is given.
  RunStory& exits(ThreadId thread, ThreadId parent = {}) {
    ends(thread);
    if (parent) wakes(parent, thread);
    return add(ProcessExited{{0}, process_of(thread)});
  }

  RunStory& pass(Duration time) {
    const Timestamp end = now_ + time;
    for (; next_tick_ <= end; next_tick_ += kPeriod) {
      now_ = next_tick_;
      for (const auto& [thread, place] : running_) add(Sample{thread, kPeriod, place});
      if (++ticks_ % 100 == 0) add(CaughtUp{});
    }
    now_ = end;
    return *this;
  }

  // Capture is over, and the root has ended or not.
  Snapshot finish(bool root_exits = true) {
    if (root_exits) ends(kRoot);
    add(CaughtUp{.is_last = true});
    if (root_exits) add(ProcessExited{{0}});
    return snapshot();
  }

  RunStory& add(decltype(Event::what) what) { return add_at(now_, std::move(what)); }
  RunStory& add_at(Timestamp time, decltype(Event::what) what) {
    const Event event{time, std::move(what)};
    history_.add(event);
    if (options_.keeps_events) events_.push_back(event);
    return *this;
  }

  const std::vector<LocationId>& stack(const std::string& text) {
    const auto [entry, is_new] = stacks_.try_emplace(text);
    if (!is_new) return entry->second;
    std::istringstream names(text);
    for (std::string name; std::getline(names, name, ';');) entry->second.push_back(location(name));
    return entry->second;
  }

  ProcessId process_of(ThreadId thread) const { return process_of_.at(thread.value); }
  Timestamp now() const { return now_; }
  Snapshot snapshot() const { return history_.snapshot(); }
  const Events& events() const { return events_; }

 private:
  static Target target_of(ProcessId process, const std::string& name) {
    return {.pid = Pid::at(1000 + process.value), .path = "/bin/" + name, .arch = "x86-64"};
  }

  ProcessId new_process(const std::string& name, ProcessId parent, bool created_during_run) {
    const ProcessId id{next_process_.value++};
    add(ProcessFound{target_of(id, name), id, parent, name, created_during_run});
    return id;
  }

  ThreadId new_thread(ProcessId process, const std::string& name) {
    const ThreadId id = ThreadId::at(process_of_.size());
    const bool is_main = process.value == main_threads_;
    if (is_main) ++main_threads_;
    process_of_.push_back(process);
    add(ThreadFound{id, Tid::at(is_main ? 1000 + process.value : 500'000 + id.value), name, true, process});
    return id;
  }

  ThreadId start(ThreadId thread, ThreadId creator, const std::string& place) {
    stops(thread, Activity::Runnable, {Waker::Kind::Creator, creator}).runs(thread, place);
    return thread;
  }

  LocationId location(const std::string& name) {
    const auto [entry, is_new] =
        locations_.try_emplace(name, LocationId::at(kFirstLocation.value + locations_.size()));
    if (!is_new) return entry->second;
    const ModuleId module = ModuleId::at(name.starts_with("libc.so!") ? 1 : 0);
    const FunctionId function{next_function_.value++};
    const std::string own_name = name.substr(name.find('!') + 1);
    add(FunctionFound{function, {own_name, own_name, module}});
    add(LocationFound{entry->second, module, ModuleAddress{entry->second.value * 16ULL}});
    add(LocationNamed{entry->second, {{function}}});
    return entry->second;
  }

  Options options_;
  History history_;
  Events events_;
  Timestamp now_{std::chrono::seconds(100)};
  Timestamp next_tick_ = now_ + kPeriod;
  std::uint64_t ticks_ = 0;
  ProcessId next_process_{0};
  std::uint32_t main_threads_ = 0;
  FunctionId next_function_ = kFirstFunction;
  std::vector<ProcessId> process_of_;
  std::map<ThreadId, std::vector<LocationId>> running_;
  std::map<std::string, std::vector<LocationId>> stacks_;
  std::map<std::string, LocationId> locations_;
};

// make -j2. The longest chain is make, the compiler of b.cpp (PID 1002), its assembler, make, ld and make.
inline void play_build(RunStory& story) {
  using namespace std::chrono_literals;
  constexpr ThreadId kMake = RunStory::kRoot;
  const auto make_waits = [&] { story.blocks(kMake, WaitKind::Event, "main;new_job;libc.so!pselect"); };
  story.runs(kMake, "main;read_makefile").pass(100ms);
  const ThreadId a = story.fork(kMake, "cc1plus", "main;optimize");
  const ThreadId b = story.fork(kMake, "cc1plus", "main;parse_expr");
  make_waits();
  story.pass(1s).exits(a, kMake).pass(10ms);
  const ThreadId c = story.fork(kMake, "cc1plus", "main;optimize");
  make_waits();
  story.pass(1990ms).exits(c, kMake).pass(10ms);
  make_waits();
  story.pass(190ms).runs(b, "main;emit").pass(1s).exits(b, kMake).pass(10ms);
  const ThreadId as = story.fork(kMake, "as", "main;assemble");
  make_waits();
  story.pass(300ms).exits(as, kMake).pass(10ms);
  const ThreadId ld = story.fork(kMake, "ld", "main;relocate");
  make_waits();
  story.pass(600ms).stops(ld, Activity::Runnable).pass(100ms).runs(ld, "main;relocate");
  story.blocks(ld, WaitKind::Disk, "main;write_output;libc.so!fsync").pass(400ms).wakes(ld, {}).pass(1ms);
  story.exits(ld, kMake).pass(10ms);
}

}  // namespace rsvp::test
