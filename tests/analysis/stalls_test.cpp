#include "analysis/server_story.h"

namespace rsvp {
namespace {

using namespace std::chrono_literals;
using test::ServerStory;
using testing::ElementsAre;

std::vector<std::string> stalls_of(ServerStory& story) {
  const Snapshot snapshot = story.finish().snapshot();
  std::vector<std::string> stalls;
  for (const TransactionKind& kind : snapshot.transactions) {
    if (kind.source != TransactionSource::EventLoop) continue;
    const TransactionSummary summary = summarize(kind);
    for (const auto& episode : summary.outliers)
      stalls.push_back(fmt::format("{}, {} turns: {}", kind.name, summary.count,
                                   explain(snapshot, kind, *episode).sentence));
  }
  return stalls;
}

ServerStory& turns(ServerStory& story, int count) {
  for (int i = 0; i < count; ++i) story.idles(9ms).works(1);
  return story;
}

TEST(Stalls, AreTheTurnsThatAreFarLongerThanUsual) {
  ServerStory story;
  turns(story, 100).idles(9ms).works(15, "draw");
  EXPECT_THAT(story.idles(1s).snapshot().transactions, testing::IsEmpty());
  turns(story.works(200, "autosave"), 10).idles(1ms);
  EXPECT_THAT(stalls_of(story),
              ElementsAre("event loop of main, 112 turns: 200 ms (expected 1): 200 ms more in autosave"));
}

TEST(Stalls, AWaitWithinAHandlerIsPartOfItsTurn) {
  ServerStory story;
  turns(story, 100)
      .blocks("main", WaitKind::Event, "main;run_loop;dispatch;query;libc.so!poll")
      .wait(90ms)
      .wakes("main");
  story.idles(1ms);
  EXPECT_THAT(
      stalls_of(story),
      ElementsAre(testing::EndsWith("91 ms (expected 1): 90 ms more blocked in query > poll (event wait)")));
}

TEST(Stalls, ALoopThatIsTooBusyToWaitHasNone) {
  ServerStory sampled;
  turns(sampled, 100);
  for (int i = 0; i < 50; ++i) sampled.works(9).samples(1, ServerStory::kPoll);
  EXPECT_THAT(stalls_of(sampled.idles(1ms)), testing::IsEmpty());

  ServerStory serving;
  turns(serving, 100);
  for (unsigned i = 0; i < 200; ++i) serving.reads(i % 2, 1ms).works(2).writes(i % 2);
  EXPECT_THAT(stalls_of(serving.idles(1ms)), testing::IsEmpty());
}

TEST(Stalls, AToolThatPollsAndThenWorksHasNoLoop) {
  ServerStory story;
  turns(story, 10).works(2000, "compress").add(CaughtUp{});
  EXPECT_THAT(story.snapshot().transactions, testing::IsEmpty());
}

TEST(Stalls, AThreadThatPollsForItsCallsIsIdleWhileItAwaitsItsClient) {
  ServerStory story;
  for (int i = 0; i < 50; ++i) {
    story.reads(1).calls(7).idles(10ms).reads_reply(7).writes(1);
    story.blocks("main", WaitKind::Stream, "main;serve;next;libc.so!recv")
        .wait(i % 10 == 9 ? 1s : 1ms)
        .wakes("main");
  }
  EXPECT_THAT(stalls_of(story.idles(1ms)), testing::IsEmpty());
}

TEST(Stalls, OneThatGoesOnIsOpen) {
  ServerStory story;
  turns(story, 100).works(2000, "spin").add(CaughtUp{});
  const Snapshot snapshot = story.snapshot();
  ASSERT_EQ(snapshot.transactions.at(0).open.size(), 1);
  EXPECT_EQ(snapshot.transactions[0].open[0].age, 2001ms);
}

}  // namespace
}  // namespace rsvp
