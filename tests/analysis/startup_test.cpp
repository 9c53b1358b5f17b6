#include <gmock/gmock.h>

#include "analysis/transactions/transaction_causes.h"
#include "support/run_story.h"

namespace rsvp {
namespace {

using namespace std::chrono_literals;
using test::RunStory;

const FrameSource kSwaps{FrameSource::Kind::Presentation, "glXSwapBuffers", "uprobe"};

void load_and_draw(RunStory& story, const Events& before_first_frame) {
  story.runs(RunStory::kRoot, "main;read_config").pass(20ms);
  const ThreadId loader = story.spawn(RunStory::kRoot, "loader", "work;compile_shaders");
  story.blocks(RunStory::kRoot, WaitKind::Lock, "main;libc.so!pthread_join")
      .pass(400ms)
      .wakes(RunStory::kRoot, loader)
      .ends(loader)
      .pass(10ms);
  for (const Event& event : before_first_frame) story.add(event.what);
  for (int i = 0; i < 20; ++i) story.add(FrameEnded{RunStory::kRoot}).pass(16ms);
}

TEST(Startup, IsOneTransactionFromTheLaunchToTheFirstFrameWithACause) {
  RunStory story("game", {});
  load_and_draw(story, {{{}, FrameSourceChanged{kSwaps, true, true}}});
  const Snapshot snapshot = story.finish();
  ASSERT_EQ(snapshot.transactions.size(), 1);
  const TransactionKind& kind = snapshot.transactions[0];
  EXPECT_EQ(kind.source, TransactionSource::Startup);
  ASSERT_EQ(kind.kept.size(), 1);
  EXPECT_EQ(explain(snapshot, kind, *kind.kept[0]).sentence,
            "430 ms: waited 400 ms for loader, which was in work > compile_shaders");
}

TEST(Startup, GoesOnPastAnIconThatWasTakenForAFrame) {
  const FrameSource images{FrameSource::Kind::WindowSystem, "XPutImage", "breakpoint"};
  for (const bool was_watched : {true, false}) {
    RunStory story("game", {.limits = {}});
    story.runs(RunStory::kRoot, "main;set_icon").pass(6ms).add(FrameSourceChanged{images, true, true});
    story.add(FrameEnded{RunStory::kRoot}).pass(3s).add(CaughtUp{});
    load_and_draw(story, {{{}, FrameSourceChanged{kSwaps, true, was_watched}}});
    story.add(FrameSourceChanged{images, true, true}).add(FrameEnded{RunStory::kRoot});
    const Snapshot snapshot = story.finish();
    const TransactionKind& kind = snapshot.transactions.at(0);
    std::vector<Duration> lengths;
    lengths.reserve(kind.kept.size());
    for (const auto& episode : kind.kept) lengths.push_back(episode->length());
    EXPECT_EQ(lengths, std::vector<Duration>(was_watched ? 1 : 0, 3436ms));
    EXPECT_EQ(kind.unfinished, was_watched ? 0 : 1);
    EXPECT_EQ(std::distance(snapshot.detail->transactions.begin(), snapshot.detail->transactions.end()),
              std::ssize(lengths));
  }
}

TEST(Startup, IsNotClaimedWhereTheLaunchOrTheFirstFrameMayHaveBeenMissed) {
  const Event watched{{}, FrameSourceChanged{kSwaps, true, true}};
  for (const auto& [is_launched, events] : {std::pair{false, Events{watched}},
                                            {true, {{{}, FrameSourceChanged{kSwaps}}}},
                                            {true, {watched, {{}, FramesLost{}}}}}) {
    RunStory story("game", {.is_launched = is_launched});
    load_and_draw(story, events);
    EXPECT_TRUE(story.finish().transactions.empty());
  }
}

}  // namespace
}  // namespace rsvp
