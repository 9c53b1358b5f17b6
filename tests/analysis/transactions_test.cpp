#include "analysis/path_story.h"
#include "analysis/profile/profile.h"

namespace rsvp {
namespace {

using namespace std::chrono_literals;
using test::PathStory;

// Every tenth goes to the disk, for ever longer.
void serve_requests(PathStory& story, int count) {
  for (int i = 0; i < count; ++i) {
    const std::string worker = "worker-" + std::to_string(i % 3);
    story.parks(worker);
    story.begin()
        .samples(1, "main;accept")
        .wakes(worker, "main")
        .blocks("main", WaitKind::Lock, "main;libc.so!pthread_cond_wait");
    story.samples(4, "work;look_up", worker);
    if (i % 10 == 9)
      story.blocks(worker, WaitKind::Disk, "work;load;libc.so!read").wait(20ms + i * 100us).wakes(worker);
    story.wakes("main", worker).samples(1, "main;reply");
    story.end().wait(1ms).add(CaughtUp{});
  }
}

TEST(Transactions, AreGroupedByTheShapeOfTheirPath) {
  PathStory story;
  serve_requests(story, 100);
  const Snapshot state = story.finish().snapshot();
  const TransactionSummary summary = summarize(state.transactions.at(0));
  EXPECT_EQ(summary.count, 100U);
  EXPECT_EQ(summary.median, 6ms);
  EXPECT_EQ(summary.p95, 30'900us);
  EXPECT_EQ(summary.p99, 34'900us);
  ASSERT_EQ(summary.shapes.size(), 2U);
  EXPECT_EQ(shape_text(summary.shapes[0]), "main > worker > main");
  EXPECT_DOUBLE_EQ(summary.shapes[0].share, 0.9);
  EXPECT_EQ(summary.shapes[0].steps[1].mean, 4ms);
  EXPECT_EQ(shape_text(summary.shapes[1]), "main > worker > worker (disk) > main");
  EXPECT_EQ(summary.most_varying->step.kind, WaitKind::Disk);
  EXPECT_NEAR(summary.most_varying->share, 1, 1e-6);
  EXPECT_EQ(summary.outlier_count, 10U);
  ASSERT_EQ(summary.outliers.size(), 10U);
  EXPECT_EQ(summary.outliers[0]->length(), 35'900us);
  EXPECT_EQ(state.transactions[0].ordinary->episodes, 90U);
}

TEST(Transactions, AtHighRatesAllAreCountedAndTheSlowestIsKept) {
  PathStory story;
  for (int i = 0; i < 20'000; ++i) {
    story.begin().wait(i == 777 ? 5ms : 10us);
    story.end();
  }
  const TransactionKind kind = story.finish().snapshot().transactions.at(0);
  EXPECT_EQ(summarize(kind).count, 20'000U);
  EXPECT_LT(summarize(kind).traced, 100U);
  EXPECT_EQ(summarize(kind).outliers.at(0)->length(), 5ms);
  EXPECT_LE(kind.kept.size(), 32U);
}

TEST(Transactions, ThoseWhoseEndWasNotSeenAreUnfinished) {
  PathStory story;
  story.end("main", 9);
  story.begin("main", 1).wait(1ms);
  story.begin("main", 1).wait(2ms);
  story.end("main", 1);
  story.begin("main", 2).wait(1ms).add(TransactionsLost{}).wait(1ms);
  story.end("main", 2);
  story.begin("main", 3);
  const TransactionKind kind = story.finish().snapshot().transactions.at(0);
  EXPECT_EQ(kind.unfinished, 3U);
  EXPECT_EQ(summarize(kind).count, 1U);
  EXPECT_EQ(summarize(kind).longest, 2ms);
}

TEST(Transactions, AKeyPressLastsUntilTheNextFrameUnlessItDrewNothing) {
  PathStory story;
  const InputSeen key{story.thread("main"), "key press"};
  story.add(FrameSourceChanged{}).frame().wait(3ms).add(key).samples(1, "main;ignore");
  story.blocks("main", WaitKind::Event, "main;libc.so!poll").wait(2s).wakes("main");
  story.add(key).samples(400, "main;lay_out").frame().samples(16, "main;draw").frame();
  const TransactionKind kind = story.finish().snapshot().transactions.at(0);
  EXPECT_EQ(kind.name, "key press");
  EXPECT_EQ(kind.unfinished, 1U);
  EXPECT_EQ(summarize(kind).count, 1U);
  EXPECT_EQ(summarize(kind).median, 400ms);
}

TEST(Transactions, AWithdrawnPressIsNeitherTimedNorUnfinished) {
  PathStory story;
  const InputSeen key{story.thread("main"), "key press"};
  story.add(FrameSourceChanged{}).frame().add(key).add(CaughtUp{}).wait(1ms);
  story.add(InputWithdrawn{key.thread, key.name}).wait(100ms).add(key).wait(5ms).frame();
  const TransactionKind kind = story.finish().snapshot().transactions.at(0);
  EXPECT_EQ(kind.unfinished, 0U);
  EXPECT_EQ(summarize(kind).count, 1U);
  EXPECT_EQ(summarize(kind).longest, 5ms);
}

TEST(Transactions, AKeptOneOutlivesItsSamplesAndScopesTheProfile) {
  PathStory story(
      {.samples = 1024, .switches = 100, .waits = 1024, .folded_stack_rows = 10, .ended_threads = 2});
  serve_requests(story, 10);
  const std::vector<std::string> path =
      PathStory::lines_of(story.snapshot(), *story.snapshot().transactions[0].kept.back());
  for (const char* name : {"worker-0", "worker-1", "worker-2"}) story.add(ThreadEnded{story.thread(name)});
  for (int i = 0; i < 3000; ++i) story.samples(1, "main;later" + std::to_string(i % 500)).add(CaughtUp{});
  const Snapshot state = story.finish().snapshot();
  const Episode& slow = *state.transactions[0].kept.back();
  EXPECT_EQ(PathStory::lines_of(state, slow), path);

  const auto top = [&](Mode mode, Scope::Kind kind, std::size_t step = 0) {
    const Profile profile = make_profile(state, {.mode = mode, .scope = {kind, slow.id, step}});
    return fmt::format("{} {}", state[profile.functions.at(0).function].name,
                       profile.functions[0].self.samples);
  };
  EXPECT_EQ(top(Mode::Cpu, Scope::Kind::Episode), "look_up 4");
  EXPECT_EQ(top(Mode::Wait, Scope::Kind::Episode), "pthread_cond_wait 26");
  EXPECT_EQ(top(Mode::Cpu, Scope::Kind::Step, 2), "read 21");
  EXPECT_EQ(make_profile(state, {.scope = {Scope::Kind::Episode, {9999}}}).total.samples, 0U);
}

}  // namespace
}  // namespace rsvp
