#include <gmock/gmock.h>

#include "analysis/comparison/comparison.h"
#include "analysis/process/process_rows.h"
#include "analysis/process/rates.h"
#include "analysis/wording/code_advice.h"
#include "analysis/wording/crash_wording.h"
#include "analysis/wording/process_wording.h"
#include "analysis/wording/warnings.h"
#include "support/process_tree.h"

namespace rsvp::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

class TwoProcesses : public testing::Test {
 protected:
  static constexpr ProcessId kChild{1};
  static constexpr ThreadId kChildsThread{100};

  TwoProcesses() {
    story.samples(3, "main");
    story.add(ProcessFound{{.pid = {5000}, .path = "/bin/child"}, kChild});
    story.add(ThreadFound{kChildsThread, {5000}, "child", true, kChild});
  }

  ThreadState state_of(ThreadId thread) const {
    const Snapshot snapshot = story.snapshot();
    return snapshot.threads[snapshot.index_of(thread).value()].state;
  }

  Story story;
};

TEST_F(TwoProcesses, AnExitEndsOnlyThatProcessAndItsThreads) {
  story.add(ProcessExited{{1}, kChild}).samples(2, "main");
  const Snapshot snapshot = story.snapshot();
  EXPECT_EQ(snapshot.processes[kChild.value].exit.value().code, 1);
  EXPECT_FALSE(snapshot.exit);
  EXPECT_EQ(snapshot.now, story.now());
  EXPECT_EQ(state_of(kChildsThread), ThreadState::Ended);
  EXPECT_NE(state_of(story.thread("main")), ThreadState::Ended);
}

TEST_F(TwoProcesses, TheRunEndsWithTheLastAndHasTheRootsStatus) {
  story.add(ProcessExited{{3}}).wait(std::chrono::seconds(1));
  EXPECT_FALSE(story.snapshot().exit);
  story.add(ProcessExited{{0}, kChild});
  const Timestamp end = story.now();
  story.wait(std::chrono::seconds(1)).add(DebugDataRead{{0}});
  EXPECT_EQ(story.snapshot().exit.value().code, 3);
  EXPECT_EQ(story.snapshot().now, end);
}

TEST_F(TwoProcesses, EachHasItsOwnCountersAndMainThread) {
  story.add(ResourcesRead{{.resident_bytes = 10}}).add(ResourcesRead{{.resident_bytes = 99}, kChild});
  const Snapshot snapshot = story.snapshot();
  EXPECT_EQ(snapshot.root().usage.peak_resident_bytes, 10U);
  EXPECT_EQ(snapshot.processes[kChild.value].usage.peak_resident_bytes, 99U);
  EXPECT_TRUE(snapshot.is_main(snapshot.threads.back()));
}

class ManyProcesses : public testing::Test {
 protected:
  explicit ManyProcesses(const HistoryLimits& limits = {}) : story(limits) {}

  ProcessRecord record_of(ProcessId id) const {
    const Snapshot snapshot = story.snapshot();
    return snapshot.processes[snapshot.index_of(id).value()];
  }

  std::map<std::string, std::uint64_t> own_samples(const Query& query) const {
    const Snapshot snapshot = story.snapshot();
    std::map<std::string, std::uint64_t> samples;
    for (const FunctionTally& row : make_profile(snapshot, query).functions) {
      if (row.self.samples > 0) samples[snapshot[row.function].name] += row.self.samples;
    }
    return samples;
  }

  void fail(ProcessId process, ThreadId thread, const std::string& stack, const std::string& signal) {
    story.add(ThreadFailed{thread, story.stack(stack)});
    story.add(ProcessExited{{.signal = 11, .signal_name = signal}, process});
  }

  Story story;
  ProcessTree tree{story};
};

TEST_F(ManyProcesses, AnExecChangesTheProgramButNotTheLife) {
  const Timestamp fork = story.wait(1s).now();
  const ProcessId child = tree.start("sh", {"sh", "-c", "a\nb"});
  EXPECT_EQ(record_of(child).command_line, R"(sh -c a\x0ab)");
  tree.samples(child, 1, "sh!main");
  story.add(ProcessFound{{.pid = {5001}, .path = "/opt/cc1"}, child, {}, "cc1"});
  tree.samples(child, 2, "cc1!main;libc.so!read").read(child, 3, 1);
  story.add(ProcessExited{{2}, child});

  const ProcessRecord record = record_of(child);
  EXPECT_EQ(record.name, "cc1");
  EXPECT_EQ(record.command_line, "");
  EXPECT_EQ(record.parent.value, 4242);
  EXPECT_EQ(record.start, fork);
  EXPECT_EQ(record.end, fork + 3ms);
  EXPECT_EQ(record.usage.cpu_time, 3ms);
  EXPECT_THAT(own_samples({.merges_libraries = true}), ElementsAre(Pair("main", 3)));
}

TEST_F(ManyProcesses, ALongCommandLineKeepsBothEnds) {
  const std::string line =
      record_of(tree.start("cc1", {"cc1", std::string(100'000, 'x'), "a.c"})).command_line;
  EXPECT_THAT(line, testing::AllOf(testing::StartsWith("cc1 xx"), testing::EndsWith("xx a.c")));
  EXPECT_LT(line.size(), 2010U);
}

TEST_F(ManyProcesses, OneThatWasThereBeforeCountsFromItsFirstReading) {
  story.add(ProcessFound{{.pid = {9}, .path = "/opt/db"}, {1}});
  EXPECT_FALSE(record_of({1}).usage.cpu_time);
  tree.read({1}, 5000, 30).read({1}, 5020, 10);
  const UsageTexts texts = usage_texts(record_of({1}).usage);
  EXPECT_THAT((std::vector{texts.cpu_time, texts.resident, texts.peak, texts.read, texts.written}),
              ElementsAre("20 ms", "10 MB", "30 MB", "20 KB", "40 KB"));
  story.add(ProcessExited{{0}, {1}, false});
  EXPECT_EQ(usage_texts(record_of({1}).usage).cpu_time, "~20 ms");
  EXPECT_EQ(usage_texts(record_of({1}).usage).resident, "");
}

TEST_F(ManyProcesses, TheTotalsContinueTheRootsCounters) {
  tree.read(kRootProcess, 1000, 1);
  const ProcessId child = tree.start("cc1");
  story.wait(1s);
  tree.read(kRootProcess, 1100, 1).read(child, 900, 50);
  story.add(TotalsRead{{.cpu_time = 2s, .resident_bytes = 51U << 20U}});
  const Snapshot snapshot = story.snapshot();
  EXPECT_EQ(snapshot.totals.readings.size(), 2U);
  EXPECT_DOUBLE_EQ(whole_run_rates(snapshot).value().cpu_load, 1);
  EXPECT_EQ(snapshot.totals.peak_resident_bytes, 51U << 20U);
  EXPECT_EQ(snapshot.root().usage.cpu_time, 100ms);
}

TEST_F(ManyProcesses, TheLoadOfANameCountsShortLivesAndFadesWhenIdle) {
  const ProcessId server = tree.start("server");
  const auto figures_of = [&](const std::string& name) {
    const Snapshot snapshot = story.snapshot();
    return grouped_by_name(process_rows(snapshot, {.processes = {name}}, {})).at(0).figures;
  };
  for (unsigned i = 1; i <= 300; ++i) {
    tree.run("cc1", 8, "cc1!main");
    story.wait(2ms);
    if (i % 10 == 0) tree.read(server, 5 * i, 1);
  }
  tree.start("cc1");
  EXPECT_NEAR(figures_of("server").load, 0.5, 0.01);
  EXPECT_NEAR(figures_of("cc1").load, 0.8, 0.01);
  EXPECT_EQ(usage_texts(figures_of("cc1").usage).cpu_time, "2.4 s");
  story.wait(3s).add(TotalsRead{});
  EXPECT_LT(figures_of("server").load, 0.005);
  EXPECT_EQ(usage_texts(figures_of("cc1").usage).cpu_time, "~2.4 s");
}

TEST_F(ManyProcesses, AreChosenByNameOrPidInEveryMode) {
  tree.build();
  const ThreadId linker = ProcessTree::thread_of({3});
  story.add(StackCounted{linker, 7, story.stack("ld!main;ld!map")});
  story.add(StackCounted{story.thread("main"), 2, story.stack("main;plan")});
  story.blocks("main", WaitKind::Other, "main;wait_for_child").switches("main", Activity::Waiting);
  story.add(ThreadsSwitched{{{story.now(), linker, Activity::Waiting}}});
  story.add(WaitSeen{linker, WaitKind::Disk, story.stack("ld!main;ld!flush")}).wait(9ms).add(CaughtUp{});

  EXPECT_THAT(own_samples({.processes = {"cc1"}}), ElementsAre(Pair("parse", 40), Pair("write", 20)));
  EXPECT_THAT(own_samples({.processes = {"5002", "game"}}), ElementsAre(Pair("plan", 5), Pair("write", 20)));
  EXPECT_THAT(own_samples({.excluded_processes = {"cc1"}}), ElementsAre(Pair("link", 35), Pair("plan", 5)));
  EXPECT_THAT(own_samples({.threads = {"ld"}, .processes = {"cc1"}}), ElementsAre());
  EXPECT_THAT(own_samples({.processes = {"ld"}, .mode = Mode::Memory}), ElementsAre(Pair("map", 7)));
  EXPECT_THAT(own_samples({.processes = {"ld"}, .mode = Mode::Wait}), ElementsAre(Pair("flush", 9)));
  EXPECT_THAT(unmatched_names(story.snapshot(), {.processes = {"ld", "gold"}}),
              ElementsAre(testing::Field(&Warning::code, "no_such_process")));
}

TEST_F(ManyProcesses, IdleWorkerProcessesAreAPoolAsThreadsAre) {
  for (int i = 0; i < 3; ++i) {
    const ThreadId worker = ProcessTree::thread_of(tree.start("worker"));
    story.add(ThreadsSwitched{{{story.now(), worker, Activity::Waiting}}});
    story.add(WaitSeen{worker, WaitKind::Event, story.stack("worker!main;worker!await_request")});
  }
  story.blocks("main", WaitKind::Disk, "main;save").wait(50ms).add(CaughtUp{});
  EXPECT_THAT(own_samples({.mode = Mode::Wait}), ElementsAre(Pair("save", 50)));
  EXPECT_THAT(own_samples({.processes = {"5001"}, .mode = Mode::Wait}),
              ElementsAre(Pair("await_request", 50)));
}

TEST_F(ManyProcesses, ABaselineKeepsTheirFunctionsApartAndFollowsTheChoice) {
  tree.build();
  Story earlier;
  ProcessTree earlier_tree(earlier);
  earlier_tree.run("ld", 10, "ld!main");
  earlier_tree.run("cc1", 30, "cc1!main");
  const Snapshot now = story.snapshot();
  const PinnedProfile baseline{"old", earlier.snapshot(), {}, true};
  const auto compared = [&](const Query& query) {
    return compare(now, query, make_profile(now, query), baseline);
  };
  EXPECT_EQ(compared({.processes = {"5003"}}).baseline_total.samples, 10U);
  std::map<std::string, double> mains;
  for (const FunctionChange& row : compared({}).functions) {
    if (row.name == "main") mains[row.module] = row.self.before;
  }
  EXPECT_THAT(mains, ElementsAre(Pair("cc1", 750), Pair("game", 0), Pair("ld", 250)));
}

TEST_F(ManyProcesses, TheRootsFailureIsKeptAndOtherwiseTheLatest) {
  const auto crash = [&] {
    const Snapshot snapshot = story.snapshot();
    return crash_text(snapshot, snapshot.failure.value()) + " on " +
           thread_and_process_name(snapshot, snapshot.failure->thread);
  };
  const std::array children{tree.start("a"), tree.start("b"), tree.start("c")};
  fail(children[0], ProcessTree::thread_of(children[0]), "a!main;a!one", "SIGSEGV");
  fail(children[1], ProcessTree::thread_of(children[1]), "b!main;b!two", "SIGBUS");
  EXPECT_EQ(crash(), "SIGBUS in two on b of b (PID 5002)");
  fail(kRootProcess, story.thread("main"), "main;three", "SIGFPE");
  fail(children[2], ProcessTree::thread_of(children[2]), "c!main;c!four", "SIGILL");
  EXPECT_EQ(crash(), "SIGFPE in three on main of game (PID 4242)");
}

TEST_F(ManyProcesses, AdviceNamesTheProcessThatRunsJava) {
  tree.samples(tree.start("java"), 10, "[jit]!?code");
  const Snapshot snapshot = story.snapshot();
  EXPECT_THAT(advice_on_unnamed_code(snapshot, make_profile(snapshot, {}), {0}), HasSubstr("jcmd 5001 "));
}

class PooledProcesses : public ManyProcesses, public testing::WithParamInterface<bool> {
 protected:
  // Without folding, all samples stay recent, as in a live view.
  PooledProcesses()
      : ManyProcesses({.samples = GetParam() ? 1024U : 1'000'000U,
                       .fold_old_samples = GetParam(),
                       .ended_processes = 100}) {}
};

TEST_P(PooledProcesses, KeepTheirFiguresAndSamplesInBoundedMemory) {
  const ProcessId crashed = tree.start("test");
  fail(crashed, ProcessTree::thread_of(crashed), "test!main", "SIGSEGV");
  const ProcessId daemon = tree.start("cc1");
  for (int i = 0; i < 10'000; ++i) {
    tree.run("cc1", 2, "cc1!parse", {"cc1", "file.c"});
    // Its thread has the name of the compiler's.
    const ProcessId assembler = tree.start("as");
    story.add(ThreadRenamed{ProcessTree::thread_of(assembler), "cc1"});
    tree.samples(assembler, 1, "as!emit").read(assembler, 1, 3);
    story.add(ProcessExited{{0}, assembler, i > 0});
  }
  const Snapshot snapshot = story.snapshot();
  EXPECT_LT(snapshot.processes.size(), 300U);
  EXPECT_LT(snapshot.threads.size(), 300U);
  EXPECT_EQ(snapshot.failed_process().target.pid.value, 5001);
  EXPECT_EQ(record_of(daemon).target.pid.value, 5002);
  EXPECT_EQ(count_processes(snapshot).all, 20'003U);
  EXPECT_THAT(own_samples({.processes = {"cc1"}}), ElementsAre(Pair("parse", 20'000)));
  EXPECT_THAT(own_samples({.processes = {"as"}}), ElementsAre(Pair("emit", 10'000)));

  const auto groups = grouped_by_name(process_rows(snapshot, {}, make_profile(snapshot, {})));
  EXPECT_EQ(process_state_text(groups[0]), "1 alive, 10,000 ended");
  EXPECT_EQ(groups[0].figures.usage.cpu_time, 20s);
  EXPECT_EQ(groups[0].figures.usage.io.value().written_bytes, 20'000U << 11U);
  EXPECT_EQ(usage_texts(groups[1].figures.usage).cpu_time, "~10.0 s");
  EXPECT_EQ(usage_texts(groups[1].figures.usage).peak, "3.0 MB");
  const ProcessRecord& pool = *groups[0].members.back().process;
  EXPECT_GT(pool.pooled, 9'800U);
  EXPECT_FALSE(pool.target.pid);
  EXPECT_EQ(pool.command_line, "");
  EXPECT_THAT(unmatched_names(snapshot, {.processes = {"5003"}}),
              ElementsAre(testing::Field(&Warning::code, "process_pooled")));
}

TEST_P(PooledProcesses, AreBoundedThoughEachHasANewName) {
  for (int i = 0; i < 3000; ++i) tree.run("test" + std::to_string(i), 1, "main");
  const Snapshot snapshot = story.snapshot();
  EXPECT_LT(snapshot.processes.size(), 400U);
  EXPECT_LT(snapshot.threads.size(), 1400U);
  EXPECT_EQ(count_processes(snapshot).all, 3001U);
  EXPECT_GT(own_samples({.processes = {"[other processes]"}}).at("main"), 2600U);
  EXPECT_THAT(own_samples({}), ElementsAre(Pair("main", 3000)));
}

INSTANTIATE_TEST_SUITE_P(Folding, PooledProcesses, testing::Bool());

}  // namespace
}  // namespace rsvp::test
