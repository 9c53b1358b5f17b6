#include "system/support/wait_log.h"

#include <fmt/core.h>
#include <grp.h>
#include <sys/prctl.h>
#include <sys/wait.h>

namespace rsvp::test {
namespace {

// Reads the events twice, since names come later than what they name.
class WaitReader {
 public:
  explicit WaitReader(const Events& events) {
    for (const Event& event : events) std::visit([this](const auto& what) { learn(what); }, event.what);
    for (const Event& event : events)
      std::visit([&](const auto& what) { read(event.time, what); }, event.what);
  }

  WaitLog::Story story;

 private:
  void learn(const ThreadFound& thread) { threads_[thread.id] = thread.name; }
  void learn(const ThreadRenamed& thread) { threads_[thread.id] = thread.name; }
  void learn(const FunctionFound& found) { functions_[found.id] = found.function.name; }
  void learn(const LocationNamed& named) { locations_[named.id] = named.frames; }
  void learn(const auto& /*other*/) {}

  std::string text_of(const std::vector<LocationId>& stack) {
    std::string text = ";";
    for (const LocationId location : stack) {
      for (const SourceFrame& frame : locations_[location]) text += functions_[frame.function] + ";";
    }
    return text;
  }

  std::string name_of(const Waker& waker) {
    if (waker.kind == Waker::Kind::ExternalProcess) return external_processes_.at(waker.external);
    if (waker.kind == Waker::Kind::Interrupt) return "interrupt";
    return waker.kind == Waker::Kind::Unknown ? "unknown" : threads_.at(waker.thread);
  }

  void read(Timestamp /*time*/, const ThreadsSwitched& batch) {
    for (const Switch& change : batch.switches) {
      const Switch last = std::exchange(last_.at(change.thread), change);
      EXPECT_GT(change.time, last.time);
      EXPECT_NE(change.to, last.to);
      ++story.switches[change.to];
      if (change.waker.kind == Waker::Kind::Creator)
        story.creators[threads_[change.thread]] = name_of(change.waker);
      std::vector<std::size_t>& waits = waits_[change.thread];
      if (last.to == Activity::Waiting) {
        story.waits[waits.back()].end = change;
        story.waits[waits.back()].waker = name_of(change.waker);
      }
      if (change.to != Activity::Waiting) continue;
      waits.push_back(story.waits.size());
      story.waits.push_back({threads_[change.thread], change.time});
    }
  }

  void read(Timestamp time, const WaitSeen& seen) {
    const std::vector<std::size_t>& waits = waits_[seen.thread];
    const auto later =
        std::ranges::upper_bound(waits, time, {}, [this](std::size_t i) { return story.waits[i].began; });
    ASSERT_NE(later, waits.begin()) << "it precedes its switch";
    WaitLog::Wait& wait = story.waits[*std::prev(later)];
    EXPECT_TRUE(!wait.end || time < wait.end->time) << "it is outside any wait";
    wait.seen = seen;
    wait.stack = text_of(seen.stack);
  }

  void read(Timestamp /*time*/, const ThreadFound& thread) { last_[thread.id] = {}; }
  void read(Timestamp /*time*/, const ExternalProcessFound& it) {
    external_processes_[it.id] = fmt::format("{} {}", it.name, it.pid.value);
  }
  void read(Timestamp /*time*/, const WaitTracingChanged& changed) {
    story.tracing.push_back(changed.tracing);
  }
  void read(Timestamp /*time*/, const CaughtUp& /*mark*/) { ++story.rounds; }
  void read(Timestamp /*time*/, const ThreadFailed& failed) {
    story.failures.push_back({threads_.at(failed.thread), text_of(failed.stack), failed.inferred});
  }
  void read(Timestamp /*time*/, const Warning& warning) {
    if (warning.topic == Topic::Waits) story.warnings.push_back(rsvp::text_of(warning));
  }
  void read(Timestamp /*time*/, const auto& /*other*/) {}

  std::map<ThreadId, std::string> threads_;
  std::map<FunctionId, std::string> functions_;
  std::map<LocationId, std::vector<SourceFrame>> locations_;
  std::map<ExternalProcessId, std::string> external_processes_;
  std::map<ThreadId, Switch> last_;
  std::map<ThreadId, std::vector<std::size_t>> waits_;
};

}  // namespace

std::optional<WaitLog::Wait> WaitLog::Story::wait_in(const std::string& function) const {
  const auto found = std::find_if(waits.rbegin(), waits.rend(), [&](const Wait& wait) {
    return wait.stack.find(";" + function + ";") != std::string::npos;
  });
  return found == waits.rend() ? std::nullopt : std::optional(*found);
}

WaitLog::WaitLog(const std::string& sampler, const Command& command)
    : program_(command, {.limits = {{RLIMIT_CORE, 0}}}),
      process_(Pid{program_.read_line() == "ready" ? program_.pid() : 0}),
      capture_(
          process_,
          {.sampler = sampler == "perf" ? Sampler::Perf : Sampler::Suspending, .follows_children = false},
          [this](const Events& events) { take(events); }) {
  capture_.start();
  EXPECT_TRUE(eventually([this] { return story().rounds > 0; }));
}

void WaitLog::take(const Events& events) {
  const std::scoped_lock lock(mutex_);
  events_.insert(events_.end(), events.begin(), events.end());
}

WaitLog::Story WaitLog::story() {
  std::unique_lock lock(mutex_);
  const Events events = events_;
  lock.unlock();
  return WaitReader(events).story;
}

WaitLog::Story WaitLog::caught_up() {
  const int before = story().rounds;
  EXPECT_TRUE(eventually([&] { return story().rounds >= before + 2; }));
  return story();
}

WaitLog::Story WaitLog::finish() {
  EXPECT_TRUE(eventually([this] { return capture_.wait_for_end({}); }));
  capture_.stop();
  EXPECT_TRUE(eventually([this] { return capture_.naming() == Namer::State::Idle; }));
  return story();
}

void in_own_process(const std::function<void()>& checks) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    checks();
    std::fflush(stdout);
    _exit(testing::Test::HasFailure() ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

void as_ordinary_user(const std::string& program, const std::function<void(const std::string&)>& checks) {
  const Scratch scratch;
  const std::string copy = scratch.copy(target(program));
  const std::optional<uid_t> user = ordinary_user().user;
  in_own_process([&] {
    if (user && (setgroups(0, nullptr) != 0 || setgid(*user) != 0 || setuid(*user) != 0)) _exit(2);
    // A change of user resets both.
    prctl(PR_SET_DUMPABLE, 1);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    checks(copy);
  });
}

}  // namespace rsvp::test
