#include "analysis/path_story.h"
#include "analysis/transactions/transaction_causes.h"
#include "analysis/wording/path_wording.h"
#include "model/warn.h"

namespace rsvp {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

// A server whose function `handle` is probed. Its main loop calls it from line 1.
class OpenTransactions : public testing::Test, public test::PathStory {
 protected:
  explicit OpenTransactions(HistoryLimits limits = {}) : PathStory(limits) { watch(true); }

  void watch(bool has_probes) { add(FunctionWatched{"handle", stack("handle@9"), has_probes}); }
  void enter(std::uint64_t slot = 1, const std::string& caller = "main@1") {
    add(TransactionBegan{
        TransactionSource::Function, {slot}, thread("main"), "handle", stack(caller).back()});
  }
  void hang(const std::string& in = "main@1;handle;lock_row;libc.so!futex") {
    blocks("main", WaitKind::Lock, in);
  }

  // Catches up ten times a second, as capture does.
  std::vector<std::string> open_after(Duration time) {
    for (; time > Duration{}; time -= 100ms) wait(100ms).add(CaughtUp{});
    const Snapshot state = snapshot();
    std::vector<std::string> lines;
    for (const OpenEntry& entry : open_transactions(state)) {
      const TransactionKind& kind = state.transactions[entry.kind];
      lines.push_back(age_text(*entry.open) + ": " + explain(state, kind, *entry.open).sentence);
    }
    return lines;
  }

  const std::string in_lock = "waiting (lock or condition) in lock_row > futex";
};

TEST_F(OpenTransactions, GrowOlderUnderOneIdUntilTheyEnd) {
  enter();
  hang();
  EXPECT_THAT(open_after(2s), ElementsAre("2.0 s: " + in_lock));
  const EpisodeId id = snapshot().transactions[0].open[0].episode->id;
  EXPECT_THAT(open_after(1s), ElementsAre("3.0 s: " + in_lock));
  EXPECT_EQ(snapshot().transactions[0].open[0].episode->id, id);
  wakes("main").add(TransactionEnded{TransactionSource::Function, {1}, thread("main")});
  EXPECT_THAT(open_after(100ms), IsEmpty());
}

TEST_F(OpenTransactions, AreNoneOnceTheProgramHasExitedByItself) {
  enter();
  hang();
  open_after(1s);
  finish().add(ProcessExited{{.code = 0}});
  EXPECT_THAT(open_after({}), IsEmpty());
}

TEST_F(OpenTransactions, AreUntouchedByWhatHappensToTheProbesOfAnotherProcess) {
  enter();
  hang();
  open_after(1s);
  const ProcessId other{1};
  add(ProcessFound{.id = other, .name = "worker"});
  add(FunctionWatched{"handle", {}, false, other}).add(TransactionsLost{TransactionSource::Function, other});
  EXPECT_THAT(open_after(1s), ElementsAre("2.0 s: " + in_lock));
}

TEST_F(OpenTransactions, MayBeRunning) {
  enter();
  samples(400, "main@1;handle;retry").add(CaughtUp{});
  EXPECT_THAT(open_after({}), ElementsAre("400 ms: running in retry"));
}

TEST_F(OpenTransactions, ExcludeACallThatItsThreadHasLeft) {
  enter();
  samples(5, "main@1;handle");
  hang("main@1;other_command;libc.so!futex");
  EXPECT_THAT(open_after(2s), IsEmpty());
  wakes("main").switches("main", Activity::Waiting);
  EXPECT_THAT(open_after(1s), IsEmpty()) << "an old sample says nothing of a wait without a stack";
}

TEST_F(OpenTransactions, TakeNoAgeFromAnEarlierCallThatThrew) {
  enter(1);
  wait(5s);
  enter(2);
  hang();
  EXPECT_THAT(open_after(1s), ElementsAre("1.0 s: " + in_lock));
}

TEST_F(OpenTransactions, ShowOnlyTheOutermostOfARecursion) {
  enter(1);
  wait(1s);
  enter(2, "handle@2");
  hang("main@1;handle@2;handle;lock_row;libc.so!futex");
  EXPECT_THAT(open_after(9s), ElementsAre("10.0 s: " + in_lock));
}

TEST_F(OpenTransactions, AreFollowedIntoATailCall) {
  enter();
  add(TailCalled{{1}});
  hang("main@1;lock_row;libc.so!futex");
  EXPECT_THAT(open_after(1s), ElementsAre("1.0 s: " + in_lock));
}

TEST_F(OpenTransactions, HaveALowerBoundIfTheyBeganBeforeRsvpAttached) {
  hang();
  EXPECT_THAT(open_after(1s), ElementsAre("at least 1.0 s: " + in_lock));
  wakes("main");
  hang();
  EXPECT_THAT(open_after(1s), ElementsAre("at least 2.0 s: " + in_lock)) << "no other call has begun";
  add(warning("function_never_called", "--transaction", "handle", "", ""));
  EXPECT_EQ(finish().snapshot().transactions[0].unfinished, 0U);
  EXPECT_THAT(snapshot().warnings, IsEmpty());
}

TEST_F(OpenTransactions, CountOnlyOneUnbrokenWaitWithoutProbes) {
  enter();
  watch(false);
  hang();
  open_after(1s);
  wakes("main");
  hang();
  EXPECT_THAT(open_after(1s), ElementsAre("at least 1.0 s: " + in_lock));
}

TEST_F(OpenTransactions, ForgetTheirAgeWhenCallsAreLost) {
  enter();
  hang();
  open_after(1s);
  wakes("main").add(TransactionsLost{TransactionSource::Function});
  hang();
  EXPECT_THAT(open_after(1s), ElementsAre("at least 1.0 s: " + in_lock));
}

TEST_F(OpenTransactions, EndWithTheirThreadUnlessTheProcessWasKilled) {
  begin("worker").blocks("worker", WaitKind::Lock, "work;lock_row;libc.so!futex");
  EXPECT_THAT(open_after(1s), ElementsAre("1.0 s: " + in_lock));
  add(ThreadEnded{thread("worker")});
  EXPECT_THAT(open_after(2s), IsEmpty());
  enter();
  hang();
  open_after(3s);
  add(ThreadEnded{thread("main")}).finish().add(ProcessExited{{.signal = 9}});
  EXPECT_THAT(open_after({}), ElementsAre("3.0 s: " + in_lock));
}

TEST_F(OpenTransactions, OfMarkersBorrowNoStackFromLaterOnesAndStayFewAmongThousands) {
  for (std::uint64_t key = 0; key < 20'000; ++key) begin("main", key).wait(1us);
  hang("main;libc.so!futex");
  const std::vector<std::string> lines = open_after(1s);
  EXPECT_THAT(lines.at(0), testing::HasSubstr("in main > futex"));
  EXPECT_THAT(lines.at(1), testing::HasSubstr("its thread has gone on"));
  const TransactionKind kind = snapshot().transactions.at(0);
  EXPECT_EQ(kind.open_count, 20'000U);
  ASSERT_EQ(kind.open.size(), 8U);
  EXPECT_EQ(kind.open[1].age, 1020ms);
  EXPECT_FALSE(kind.open[1].stack);
  add(TransactionsLost{});
  EXPECT_THAT(open_after(100ms), IsEmpty());
}

TEST_F(OpenTransactions, IncludeAKeyPressUntilItsThreadAsksForMoreEvents) {
  wait(1ms).add(InputSeen{thread("main"), "key press"});
  hang("main;lock_row;libc.so!futex");
  EXPECT_THAT(open_after(1s), ElementsAre("1.0 s: " + in_lock));
  wakes("main").blocks("main", WaitKind::Event, "main;libc.so!poll");
  EXPECT_THAT(open_after(100ms), IsEmpty());
}

class OpenTransactionsInLittleMemory : public OpenTransactions {
 protected:
  OpenTransactionsInLittleMemory() : OpenTransactions({.samples = 1024, .folded_stack_rows = 10}) {}
};

TEST_F(OpenTransactionsInLittleMemory, KeepTheirStacksWhenTheTableIsRebuilt) {
  samples(1, "main;before");
  enter();
  hang();
  open_after(1s);
  for (int i = 0; i < 3000; ++i) samples(1, "work;job" + std::to_string(i), "worker");
  EXPECT_THAT(open_after({}), ElementsAre("1.0 s: " + in_lock));
  EXPECT_EQ(place_text(snapshot(), snapshot().transactions[0].open[0].stack, Activity::Waiting),
            "lock_row > futex");
}

TEST(OutlierGroups, RankByWhatTheyCostInAll) {
  test::PathStory story;
  for (int i = 0; i < 60; ++i) {
    story.begin().samples(4, "main;reply");
    if (i == 30) story.samples(100, "main;rehash");
    if (i > 30 && i % 10 == 5) story.samples(60, "main;compact");
    story.end().add(CaughtUp{});
  }
  const Snapshot state = story.finish().snapshot();
  std::vector<std::string> lines;
  for (const OutlierGroup& group :
       outlier_groups(state, state.transactions[0], summarize(state.transactions[0])))
    lines.push_back(cost_text(group));
  EXPECT_THAT(lines, ElementsAre("3 outliers lost 180 ms to compact", "1 outlier lost 100 ms to rehash"));
}

TEST(ThreadNames, HaveTheirTidIfTheyAreShared) {
  test::Story story;
  const ThreadId alone = story.thread("main");
  const ThreadId first = story.new_thread("worker", false);
  story.new_thread("worker", false);
  EXPECT_EQ(thread_name(story.snapshot(), alone), "main");
  EXPECT_EQ(thread_name(story.snapshot(), first), "worker (4243)");
}

}  // namespace
}  // namespace rsvp
