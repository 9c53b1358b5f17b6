#include <fmt/core.h>

#include <csignal>

#include "platform/linux/perf/perf_ring.h"
#include "system/support/wait_log.h"

namespace rsvp::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Source = WaitTracing::Source;

FOR_EACH_SAMPLER(Waits);

#define SKIP_UNLESS_PERF_FOR_USERS() \
  if (!perf_is_allowed(true)) GTEST_SKIP() << "ordinary users are refused perf events here"

// What is wrong with the waits of blocks_everywhere, so far.
std::string flaws_in_blocked_threads(const WaitLog::Story& story) {
  const std::map<std::string, WaitKind> ways{
      {"mutex", WaitKind::Lock},       {"bare_futex", WaitKind::Lock},  {"pipe", WaitKind::Stream},
      {"bare_read", WaitKind::Stream}, {"socket", WaitKind::Stream},    {"eventfd", WaitKind::Event},
      {"sleep", WaitKind::Sleep},      {"empty_poll", WaitKind::Sleep}, {"poll", WaitKind::Event},
      {"epoll", WaitKind::Event},      {"deep_stack", WaitKind::Sleep}};
  std::string flaws;
  for (const auto& [name, kind] : ways) {
    const auto wait = story.wait_in("run_way;on_" + name);
    if (!wait || wait->end || wait->thread != name || wait->seen->kind != kind ||
        wait->seen->end != StackEnd::Entry)
      flaws += fmt::format("{}: kind {} in {}\n", name, wait ? static_cast<int>(wait->seen->kind) : -1,
                           wait ? wait->stack : "");
  }
  return flaws;
}

WaitLog::Story expect_all_blocked_threads(const std::string& sampler, const Command& command) {
  WaitLog log(sampler, command);
  if (command.size() == 1) log.program().send();
  WaitLog::Story story;
  eventually([&] { return flaws_in_blocked_threads(story = log.story()).empty() || story.rounds > 100; });
  EXPECT_EQ(flaws_in_blocked_threads(story), "");
  return story;
}

TEST_P(Waits, HaveKindsAndWholeStacksFromTheSwitch) {
  SKIP_UNLESS_BPF();
  const auto story = expect_all_blocked_threads(GetParam(), {target("blocks_everywhere")});
  EXPECT_EQ(story.tracing.at(0), (WaitTracing{Source::Stacks, true}));
  EXPECT_FALSE(story.wait_in("on_deep_stack").value().seen->by_polling);
  EXPECT_THAT(story.warnings, IsEmpty());
}

TEST_P(Waits, HaveKindsAndWholeStacksWithoutRoot) {
  SKIP_UNLESS_PERF_FOR_USERS();
  as_ordinary_user("blocks_everywhere", [](const std::string& program) {
    auto story = expect_all_blocked_threads(GetParam(), {program});
    EXPECT_EQ(story.tracing.at(0), WaitTracing{Source::Switches});
    EXPECT_EQ(story.creators["mutex"], "blocks_everywhe");
    EXPECT_THAT(story.warnings, ElementsAre(HasSubstr("sudo")));
  });
}

TEST(WaitStacks, AreWholeForThreadsThatWereBlockedBeforeRsvpCame) {
  for (const char* program : {"blocks_everywhere", "blocks_with_frame_pointers", "blocks_unoptimised"}) {
    SCOPED_TRACE(program);
    expect_all_blocked_threads("ptrace", {target(program), "early"});
  }
}

TEST(WaitStacks, AreFoundForSomeVeryShortWaitsWithoutRoot) {
  SKIP_UNLESS_PERF_FOR_USERS();
  as_ordinary_user("switches", [](const std::string& program) {
    WaitLog log("perf", {program, "blinks"});
    log.program().send();
    EXPECT_TRUE(eventually([&] {
      return std::ranges::any_of(log.story().waits, [](const WaitLog::Wait& wait) {
        return wait.end && wait.end->time - wait.began < std::chrono::milliseconds(1) &&
               wait.stack.find(";blink;") != std::string::npos;
      });
    }));
  });
}

TEST(WaitStacks, ArePolledWhereDescriptorsAreShort) {
  as_ordinary_user("blocks_everywhere", [](const std::string& program) {
    const rlimit few{100, 100};
    setrlimit(RLIMIT_NOFILE, &few);
    const auto story = expect_all_blocked_threads("ptrace", {program, "early"});
    EXPECT_EQ(story.tracing.at(0), WaitTracing{Source::Polling});
    EXPECT_THAT(story.warnings, ElementsAre(HasSubstr("raise ulimit -n")));
  });
}

TEST_P(Waits, NameTheirWakers) {
  SKIP_UNLESS_BPF();
  WaitLog log(GetParam(), {target("wakes")});
  log.program().send();
  const std::string child = log.program().read_line();
  log.caught_up();
  log.program().send();
  auto story = log.finish();

  const auto waker_of = [&](const char* function) {
    return story.wait_in(function).value_or(WaitLog::Wait{}).waker;
  };
  EXPECT_EQ(waker_of("for_thread"), "poster");
  EXPECT_EQ(waker_of("for_exit"), "ender");
  EXPECT_EQ(waker_of("for_packet"), "sender");
  EXPECT_EQ(waker_of("for_process"), "wakes " + child);
  EXPECT_EQ(story.creators["ender"], "wakes");

  // Some kernels write no record for a timer now and then. Its waker is then unknown, but never a bystander.
  std::vector<std::string> nap_wakers;
  for (const WaitLog::Wait& wait : story.waits) {
    if (wait.stack.find(";for_timer;") != std::string::npos && wait.waker != "unknown")
      nap_wakers.push_back(wait.waker);
  }
  EXPECT_THAT(nap_wakers, testing::Each("interrupt"));
  EXPECT_GE(nap_wakers.size(), 10U) << "of 15 naps";
}

// The program blocks 20 times to nap, and twice to meet the test. ptrace stops it some 200 times.
void expect_only_its_own_waits(const std::string& sampler, const std::string& program, bool has_all_stacks) {
  WaitLog log(sampler, {program, "naps"});
  log.program().send();
  log.program().read_line();
  log.caught_up();
  log.program().send();
  const auto story = log.finish();

  const auto is_nap = [](const WaitLog::Wait& wait) {
    return wait.stack.find(";main;nap;") != std::string::npos;
  };
  const auto is_long = [](const WaitLog::Wait& wait) {
    return wait.end && wait.end->time - wait.began > std::chrono::milliseconds(6);
  };
  EXPECT_GE(std::ranges::count_if(story.waits, is_long), 20);
  EXPECT_LE(story.waits.size(), 26U) << "a stop can split a nap, and a page can be missing";
  EXPECT_GE(std::ranges::count_if(story.waits, is_nap), has_all_stacks ? 20 : 10);
}

TEST_P(Waits, AreOnlyTheProgramsOwn) {
  SKIP_UNLESS_BPF();
  expect_only_its_own_waits(GetParam(), target("switches"), true);
}

TEST_P(Waits, AreOnlyTheProgramsOwnWithoutRoot) {
  SKIP_UNLESS_PERF_FOR_USERS();
  as_ordinary_user("switches",
                   [](const std::string& program) { expect_only_its_own_waits(GetParam(), program, false); });
}

void expect_thinning_during_a_storm(const std::string& program, bool has_gaps) {
  WaitLog log("perf", {program, "storm"});
  log.program().send();
  EXPECT_TRUE(eventually([&] {
    auto story = log.story();
    return std::ranges::any_of(story.tracing, &WaitTracing::thinned) &&
           (story.switches[Activity::Unknown] > 0) == has_gaps;
  }));
  log.program().send();
  EXPECT_TRUE(eventually([&] { return !log.caught_up().tracing.back().thinned; }));
  const auto last = log.story().wait_in("meet_test");
  EXPECT_TRUE(last && !last->end) << "the thread that is left is still known to wait";
}

TEST(WaitStorm, HasGapsForAUserUntilItIsOver) {
  if (!perf_is_allowed(true)) GTEST_SKIP() << "perf events are refused here";
  as_ordinary_user("switches",
                   [](const std::string& program) { expect_thinning_during_a_storm(program, true); });
}

TEST(WaitStorm, LacksOnlyStacksWithBpf) {
  SKIP_UNLESS_BPF();
  expect_thinning_during_a_storm(target("switches"), false);
}

std::vector<WaitLog::Failure> failures_of(const std::string& sampler, const Command& command, int status) {
  WaitLog log(sampler, command);
  log.program().send();
  const auto story = log.finish();
  EXPECT_EQ(log.program().wait(), status);
  return story.failures;
}

void expect_failure(const std::string& sampler, const Command& command, int signal, const std::string& frames,
                    bool inferred) {
  SCOPED_TRACE(command.back());
  const auto failures = failures_of(sampler, command, 128 + signal);
  ASSERT_EQ(failures.size(), 1U);
  EXPECT_THAT(failures[0].stack, testing::ContainsRegex(frames));
  EXPECT_EQ(failures[0].inferred, inferred);
  if (command.size() > 1) {
    EXPECT_EQ(failures[0].thread, "worker");
  }
}

TEST_P(Waits, EndInTheFailingStack) {
  SKIP_UNLESS_BPF();
  expect_failure(GetParam(), {target("fails"), "fault"}, SIGSEGV, ";work;write_nowhere;$", false);
  expect_failure(GetParam(), {target("fails_by_throwing")}, SIGABRT, ";parse_level[^;]*;__cxa_throw;.*abort;",
                 false);
}

TEST(Failure, IsTheFaultBehindAHandlerAndNotOneThatWasSurvived) {
  SKIP_UNLESS_BPF();
  expect_failure("perf", {target("fails"), "handler fault"}, SIGABRT, ";work;write_nowhere;$", false);
  expect_failure("perf", {target("fails"), "survive abort"}, SIGABRT, ";work;give_up;", false);
  expect_failure("perf", {target("fails"), "call"}, SIGSEGV, ";work;call_nowhere;", false);
  EXPECT_THAT(failures_of("perf", {target("fails"), "survive"}, 0), IsEmpty());
}

TEST_P(Waits, EndInAnInferredStackWithoutRoot) {
  SKIP_UNLESS_PERF_FOR_USERS();
  as_ordinary_user("fails", [](const std::string& program) {
    expect_failure(GetParam(), {program, "fault"}, SIGSEGV, ";work;write_nowhere;$", true);
    EXPECT_THAT(failures_of(GetParam(), {program, "divide"}, 128 + SIGFPE), IsEmpty())
        << "no bystander is blamed";

    // The last page fault is a bystander's. rsvp names the right thread, or says that it cannot.
    WaitLog log(GetParam(), {program, "beside"});
    log.program().send();
    const auto story = log.finish();
    EXPECT_EQ(log.program().wait(), 128 + SIGABRT);
    if (story.failures.empty()) {
      EXPECT_THAT(story.warnings, testing::Contains(HasSubstr("the failing stack is unknown")));
    } else {
      EXPECT_THAT(story.failures[0].stack, HasSubstr(";work;"));
    }
  });
  as_ordinary_user("fails_by_throwing", [](const std::string& program) {
    expect_failure(GetParam(), {program}, SIGABRT, ";parse_level", true);
  });
}

}  // namespace
}  // namespace rsvp::test
