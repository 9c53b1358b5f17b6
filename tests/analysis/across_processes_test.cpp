#include <gmock/gmock.h>

#include "analysis/frames/frame_waits.h"
#include "analysis/path_story.h"
#include "analysis/transactions/transaction_causes.h"
#include "support/run_story.h"

namespace rsvp {
namespace {

using namespace std::chrono_literals;
using test::RunStory;
using testing::ElementsAre;

constexpr const char* kAwaitingRow = "main;exec_simple_query;ProcSleep;libc.so!epoll_wait";
constexpr const char* kAwaitingClient = "main;secure_read;libc.so!epoll_wait";
constexpr const char* kUpdating = "main;exec_simple_query;ExecUpdate";

class Postgres {
 public:
  explicit Postgres(bool knows_wakers)
      : story("postgres", {.knows_wakers = knows_wakers, .is_launched = false}) {
    story.blocks(RunStory::kRoot, WaitKind::Event, "main;libc.so!epoll_wait");
  }

  ThreadId connect() {
    const ThreadId backend = story.fork(RunStory::kRoot, "postgres");
    story.blocks(backend, WaitKind::Event, kAwaitingClient).pass(100ms);
    return backend;
  }
  RunStory& begin(ThreadId backend) {
    story.wakes(backend, {}, "main;exec_simple_query;plan");
    return story.add(
        TransactionBegan{TransactionSource::Function, {backend.value}, backend, "exec_simple_query"});
  }
  RunStory& end(ThreadId backend) {
    story.add(TransactionEnded{TransactionSource::Function, {backend.value}, backend});
    return story.blocks(backend, WaitKind::Event, kAwaitingClient);
  }

  void ordinary_queries(ThreadId backend) {
    for (int i = 0; i < 20; ++i) {
      begin(backend).pass(2ms);
      end(backend).pass(50ms);
    }
  }
  // The holder is in a statement of its own, which is not a watched call.
  void row_lock(ThreadId waiter, ThreadId holder) {
    story.wakes(holder, {}, kUpdating).pass(50ms);
    begin(waiter).pass(1ms).blocks(waiter, WaitKind::Event, kAwaitingRow).pass(604ms);
    story.wakes(waiter, holder, "main;exec_simple_query;plan");
    story.blocks(holder, WaitKind::Event, kAwaitingClient).pass(1ms);
    end(waiter).pass(100ms);
  }

  RunStory story;
};

std::vector<OutlierGroup> groups_of(const Snapshot& snapshot) {
  return outlier_groups(snapshot, snapshot.transactions.at(0), summarize(snapshot.transactions.at(0)));
}

TEST(AcrossProcesses, ARowLockLeadsToTheSessionThatHoldsIt) {
  for (const bool knows_wakers : {true, false}) {
    Postgres server(knows_wakers);
    const ThreadId waiter = server.connect();
    server.ordinary_queries(waiter);
    for (int i = 0; i < 2; ++i) server.row_lock(waiter, server.connect());
    const Snapshot snapshot = server.story.finish(false);

    const std::vector<OutlierGroup> groups = groups_of(snapshot);
    ASSERT_EQ(groups.size(), 1U);
    EXPECT_EQ(groups[0].name, "ExecUpdate in another postgres");
    std::vector<std::string> sentences;
    for (const auto& member : groups[0].members) sentences.push_back(member.cause.sentence);
    const auto sentence = [&](int pid) {
      return fmt::format(
          "606 ms (expected 2): waited 604 ms{} for postgres (PID {}), which was in ExecUpdate",
          knows_wakers ? "" : ", probably", pid);
    };
    EXPECT_THAT(sentences, ElementsAre(sentence(1002), sentence(1003)));

    std::vector<std::string> shapes;
    for (const PathShape& shape : summarize(snapshot.transactions[0]).shapes)
      shapes.push_back(shape_text(shape));
    EXPECT_THAT(shapes, ElementsAre("postgres", "postgres > another postgres > postgres"));
  }
}

TEST(AcrossProcesses, AHolderThatSleepsIsShownSleeping) {
  Postgres server(true);
  const ThreadId waiter = server.connect();
  const ThreadId holder = server.connect();
  server.ordinary_queries(waiter);
  server.story.wakes(holder, {})
      .blocks(holder, WaitKind::Event, "main;pg_sleep;libc.so!epoll_wait")
      .pass(50ms);
  server.begin(waiter).blocks(waiter, WaitKind::Event, kAwaitingRow).pass(600ms);
  server.story.wakes(holder, {}, "main;commit").pass(1ms).wakes(waiter, holder);
  server.end(waiter);
  EXPECT_THAT(groups_of(server.story.finish(false)).at(0).members.at(0).cause.sentence,
              testing::EndsWith("waited 601 ms for postgres (PID 1002), which was blocked in pg_sleep > "
                                "epoll_wait (event wait)"));
}

TEST(AcrossProcesses, WithoutWakersAProcessThatMerelyRunsIsNotBlamed) {
  for (const WaitKind kind : {WaitKind::Event, WaitKind::Lock}) {
    Postgres server(false);
    const ThreadId waiter = server.connect();
    server.story.wakes(server.connect(), {}, kUpdating);
    server.begin(waiter)
        .blocks(waiter, kind, "main;libc.so!sem_wait")
        .pass(600ms)
        .wakes(waiter, {})
        .pass(1ms);
    server.end(waiter);
    const Snapshot snapshot = server.story.finish(false);
    for (const PathStep& step : snapshot.transactions.at(0).kept.at(0)->path) EXPECT_EQ(step.thread, waiter);
  }
}

TEST(AcrossProcesses, AQueueOfAHundredSessionsLeadsToItsHead) {
  Postgres server(true);
  std::vector<ThreadId> queue(100);
  for (ThreadId& backend : queue) backend = server.connect();
  server.story.wakes(queue.front(), {}, kUpdating);
  for (std::size_t i = 1; i + 1 < queue.size(); ++i)
    server.story.wakes(queue[i], {}).blocks(queue[i], WaitKind::Event, kAwaitingRow);
  server.begin(queue.back()).blocks(queue.back(), WaitKind::Event, kAwaitingRow).pass(600ms);
  for (std::size_t i = 1; i < queue.size(); ++i)
    server.story.wakes(queue[i], queue[i - 1])
        .blocks(queue[i - 1], WaitKind::Event, kAwaitingClient)
        .pass(10us);
  server.end(queue.back());
  EXPECT_THAT(groups_of(server.story.finish(false)).at(0).members.at(0).cause.sentence,
              testing::HasSubstr("through others for postgres (PID 1001), which was in"));
}

TEST(AcrossProcesses, ThreadsAreNamedWithTheirProcessUnlessItIsUnderstood) {
  RunStory story("game", {});
  const ThreadId loader = story.spawn(RunStory::kRoot, "loader");
  const ThreadId child = story.fork(RunStory::kRoot, "baker");
  const ThreadId childs_loader = story.spawn(child, "loader");
  const Snapshot snapshot = story.finish(false);
  EXPECT_EQ(thread_name(snapshot, loader, RunStory::kRoot), "loader");
  EXPECT_EQ(thread_name(snapshot, child, RunStory::kRoot), "baker (PID 1001)");
  EXPECT_EQ(thread_name(snapshot, childs_loader, RunStory::kRoot), "loader in baker (PID 1001)");
  EXPECT_EQ(thread_name(snapshot, loader), "loader in game (PID 1000)");
}

TEST(AcrossProcesses, EachProcessHasItsOwnMarkerKeys) {
  RunStory story("server", {});
  const ThreadId worker = story.fork(RunStory::kRoot, "worker");
  for (const ThreadId thread : {RunStory::kRoot, worker})
    story.add(TransactionBegan{TransactionSource::Markers, {1}, thread, "request"}).pass(10ms);
  for (const ThreadId thread : {RunStory::kRoot, worker})
    story.add(TransactionEnded{TransactionSource::Markers, {1}, thread}).pass(10ms);
  const TransactionKind kind = story.finish().transactions.at(0);
  EXPECT_EQ(kind.unfinished, 0U);
  ASSERT_EQ(kind.kept.size(), 2U);
  for (const auto& episode : kind.kept) EXPECT_EQ(episode->length(), 20ms);
}

TEST(AcrossProcesses, ABusyNeighbourDoesNotMakeAProgramBusy) {
  RunStory story("game", {});
  const ThreadId neighbour = story.fork(RunStory::kRoot, "encoder");
  const Timestamp begin = story.now();
  story.blocks(RunStory::kRoot, WaitKind::Sleep, "main;libc.so!nanosleep").pass(50ms);
  SiteWaits waits{.spans = {{begin, story.now()}}, .time = 50ms, .process = kRootProcess};
  EXPECT_TRUE(was_program_quiet(story.snapshot(), waits));
  waits.process = story.process_of(neighbour);
  EXPECT_FALSE(was_program_quiet(story.snapshot(), waits));
}

TEST(AcrossProcesses, AChildsFailureIsTracedBeforeItsSwitchesAreGone) {
  HistoryLimits limits = kWholeRunLimits;
  limits.switches = 100;
  limits.samples = 1;
  limits.ended_threads = 10;
  RunStory story("make", {.limits = limits});
  const ThreadId child =
      story.runs(RunStory::kRoot, "main;start_job").pass(20ms).fork(RunStory::kRoot, "cc", "main;fold");
  story.pass(30ms).add(ThreadFailed{child, story.stack("main;fold;crash")}).exits(child);
  for (int i = 0; i < 5000; ++i) {
    const ThreadId other = story.fork(RunStory::kRoot, "other");
    story.pass(1ms).exits(other);
  }
  const Snapshot snapshot = story.snapshot();
  ASSERT_TRUE(snapshot.failure.value().episode);
  EXPECT_THAT(test::PathStory::lines_of(snapshot, *snapshot.failure->episode),
              ElementsAre("make (PID 1000) 20 running in start_job", "cc (PID 1001) 30 running in fold"));
}

TEST(Timelines, IdleAndEndedThreadsAreNotVisited) {
  Timelines timelines(100'000);
  const Timestamp start(1s);
  const auto settled_until = [&](Timestamp until) {
    std::vector<ThreadId> visited;
    timelines.settle(until, [&](ThreadId thread, Timeline& /*timeline*/) { visited.push_back(thread); });
    return visited;
  };
  for (std::uint32_t i = 0; i < 5000; ++i) timelines.add({start, {i}, Activity::Waiting});
  timelines.add({start, {1}, Activity::Running});
  timelines.end({2}, start);
  EXPECT_EQ(settled_until(start).size(), 5000U);

  timelines.add({start + 2s, {7}, Activity::Running});
  timelines.add({start + 4s, {7}, Activity::Waiting});
  EXPECT_THAT(settled_until(start + 3s), ElementsAre(ThreadId{7}));
  EXPECT_THAT(settled_until(start + 5s), ElementsAre(ThreadId{7}));
  EXPECT_THAT(settled_until(start + 6s), ElementsAre());
  EXPECT_THAT(timelines.active_since(start + 1s),
              ElementsAre(testing::Key(ThreadId{7}), testing::Key(ThreadId{1})));
}

}  // namespace
}  // namespace rsvp
