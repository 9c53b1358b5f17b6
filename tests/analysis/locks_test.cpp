#include "analysis/locks/deadlocks.h"
#include "analysis/server_story.h"
#include "analysis/wording/lock_wording.h"

namespace rsvp {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

LockWaiter waiter(std::uint32_t thread, const std::vector<std::uint32_t>& holders, bool has_timeout = false) {
  LockWaiter made{{.thread = {thread}, .has_timeout = has_timeout}};
  for (const std::uint32_t holder : holders) made.holders.push_back({holder});
  return made;
}

// "1 2 | 3" is a cycle of two, with one behind it.
std::vector<std::string> cycles_among(const std::vector<LockWaiter>& waiters) {
  std::vector<std::string> found;
  for (const Deadlock& deadlock : deadlocks_among(waiters)) {
    std::string& text = found.emplace_back();
    for (const LockWaiter& each : deadlock.cycle) text += fmt::format("{} ", each.thread.value);
    text += '|';
    for (const LockWaiter& each : deadlock.blocked) text += fmt::format(" {}", each.thread.value);
  }
  return found;
}

TEST(Deadlocks, AreCyclesApartFromThoseBehindThem) {
  EXPECT_THAT(cycles_among({waiter(0, {1}), waiter(1, {3}), waiter(2, {3}), waiter(3, {4}), waiter(4, {2}),
                            waiter(7, {7})}),
              ElementsAre("2 3 4 | 1 0", "7 |"));
}

TEST(Deadlocks, NeedEveryWayOutToBeClosed) {
  EXPECT_THAT(cycles_among({waiter(1, {2}), waiter(2, {3})}), ElementsAre()) << "a holder that is only slow";
  EXPECT_THAT(cycles_among({waiter(1, {2}), waiter(2, {1}, true), waiter(3, {1})}), ElementsAre())
      << "a timeout";
  EXPECT_THAT(cycles_among({waiter(1, {}), waiter(2, {1})}), ElementsAre())
      << "a holder that is not profiled";
  EXPECT_THAT(cycles_among({waiter(1, {2, 3}), waiter(2, {1})}), ElementsAre())
      << "a thread that can unlock the file";
  EXPECT_THAT(cycles_among({waiter(1, {2, 3}), waiter(2, {1}), waiter(3, {2})}), ElementsAre("1 2 3 |"));
}

TEST(Deadlocks, OutlastTheKillingOfTheirThreadsButNotTheirEnd) {
  for (const bool is_killed : {true, false}) {
    test::ServerStory story;
    story.blocks("a", WaitKind::Lock, "main;transfer@24;libc.so!pthread_mutex_lock");
    story.blocks("b", WaitKind::Lock, "main;audit@31;libc.so!pthread_mutex_lock");
    const ThreadId a = story.thread("a");
    const ThreadId b = story.thread("b");
    story.add(
        LockWaitsRead{{{a, LockKind::Mutex, "ledger", {b}}, {b, LockKind::WriteLock, "index\x1b", {a}}}});
    const Snapshot stuck = story.snapshot();
    ASSERT_EQ(stuck.locks.deadlocks.size(), 1);
    EXPECT_EQ(waiter_text(stuck, stuck.locks.deadlocks[0].cycle[1]),
              R"(b waits in audit (audit.cpp:31) for rwlock index\x1b, which a holds for writing)");
    EXPECT_THAT(locks_held_by(stuck, stuck.locks.deadlocks[0], b), ElementsAre("ledger"));
    if (is_killed) story.add(ThreadEnded{a});
    EXPECT_EQ(story.add(LockWaitsRead{}).snapshot().locks.deadlocks.size(), is_killed ? 1 : 0);
  }
}

TEST(Deadlocks, OfOneThreadAreCertainOnlyIfNoOtherCanUnlockItsMutex) {
  test::ServerStory story;
  const ThreadId main = story.thread("main");
  const ThreadId worker = story.thread("worker");
  const auto is_certain = [&](const LockWaitsRead& read) {
    return story.add(read).snapshot().locks.deadlocks.at(0).is_certain;
  };
  const LockWait twice{worker, LockKind::Mutex, "gate", {worker}};
  EXPECT_FALSE(is_certain({{twice}}));
  EXPECT_TRUE(is_certain({{twice, {main, LockKind::Join, "", {worker}}}}));
  EXPECT_TRUE(is_certain({{twice, {main, LockKind::Mutex, "other", {main}}}}));
  EXPECT_FALSE(is_certain(
      {{{worker, LockKind::Mutex, "shared", {worker}, false, true}, {main, LockKind::Join, "", {worker}}}}));
}

TEST(Contention, NamesEachHolderInTurnAndWhatItDid) {
  const std::string awaits = "main;lookup@7;libc.so!pthread_mutex_lock";
  test::ServerStory story;
  story.switches("indexer", Activity::Running)
      .blocks("saver", WaitKind::Lock, "main;save;libc.so!pthread_mutex_lock");
  story.blocks("main", WaitKind::Lock, awaits)
      .samples(30, "main;rebuild@12", "indexer")
      .wakes("saver", "indexer");
  story.blocks("saver", WaitKind::Disk, "main;save@40;libc.so!fsync")
      .wait(10ms)
      .wakes("saver")
      .wakes("main", "saver");
  const Snapshot snapshot = story.finish().snapshot();
  const std::vector<ContendedLock> locks = contended_locks(snapshot);
  ASSERT_EQ(locks.size(), 2);
  EXPECT_EQ(contention_sentences(snapshot, locks[0]),
            "Threads waited 40 ms for a lock, in 1 wait in lookup (lookup.cpp:7). For 75% of that it was "
            "held by indexer, running in rebuild at rebuild.cpp:12.");
  EXPECT_EQ(holder_text(snapshot, locks[0].holders.at(1)),
            "saver, waiting (disk) in save > fsync at save.cpp:40");
}

void awaits_lock(test::Story& story, const std::string& thread, std::uint64_t address) {
  story.switches(thread, Activity::Waiting);
  story.add(WaitSeen{.thread = story.thread(thread),
                     .kind = WaitKind::Lock,
                     .stack = story.stack("main;" + thread + ";libc.so!pthread_mutex_lock"),
                     .lock = {address}});
}

std::vector<std::string> holders_of_first_lock(test::Story& story) {
  const Snapshot snapshot = story.finish().snapshot();
  const std::vector<ContendedLock> locks = contended_locks(snapshot);
  std::vector<std::string> lines;
  for (const LockHolder& holder : locks.at(0).holders) lines.push_back(holder_text(snapshot, holder));
  return lines;
}

TEST(Contention, AHolderThatWaitsForAnotherLockIsStillTheHolder) {
  test::ServerStory story;
  story.switches("inner", Activity::Running).switches("middle", Activity::Running);
  awaits_lock(story, "outer", 0x1000);
  story.wait(1ms);
  awaits_lock(story, "middle", 0x2000);
  story.samples(30, "main;rebuild", "inner").wakes("middle", "inner").wakes("outer", "middle");
  EXPECT_THAT(holders_of_first_lock(story),
              ElementsAre(testing::StartsWith("middle, waiting (lock or condition) in middle")));
}

TEST(Contention, AThreadThatSendsASignalIsNoHolder) {
  test::ServerStory story;
  awaits_lock(story, "outer", 0x1000);
  story.samples(30, "main;collect");
  story.add(ThreadsSwitched{{{story.now(),
                              story.thread("outer"),
                              Activity::Runnable,
                              {Waker::Kind::Thread, story.thread("main")},
                              true}}});
  EXPECT_THAT(holders_of_first_lock(story), ElementsAre());
}

TEST(Contention, CountsAWaitThatHasNotEnded) {
  test::ServerStory story;
  story.blocks("keeper", WaitKind::Sleep, "main;keep@3;libc.so!sleep");
  awaits_lock(story, "outer", 0x1000);
  story.wait(1s).add(
      LockWaitsRead{{{story.thread("outer"), LockKind::Mutex, "ledger", {story.thread("keeper")}}}});
  EXPECT_THAT(holders_of_first_lock(story),
              ElementsAre("keeper, waiting (sleep) in keep > sleep at keep.cpp:3"));
}

}  // namespace
}  // namespace rsvp
