#include "analysis/profile/profile.h"

#include <gmock/gmock.h>

#include "analysis/profile/hot_lines.h"
#include "analysis/profile/outline.h"
#include "support/story.h"

namespace rsvp {
namespace {

using test::Story;
using testing::ElementsAre;

// "name self/total"
std::vector<std::string> function_rows(const Story& story, const Query& query = {}) {
  const Snapshot snapshot = story.snapshot();
  std::vector<std::string> rows;
  for (const FunctionTally& row : make_profile(snapshot, query).functions) {
    rows.push_back(snapshot[row.function].name + " " + std::to_string(row.self.samples) + "/" +
                   std::to_string(row.total.samples));
  }
  return rows;
}

std::vector<std::string> outline_rows(const Snapshot& snapshot, const CallTree& tree,
                                      OutlineLimits limits = {}) {
  std::vector<std::string> rows;
  for (const OutlineRow& row : outline(tree, limits)) {
    rows.push_back(
        row.branches + (row.function ? snapshot[row.function].name : std::to_string(row.hidden) + " more") +
        (row.has_all_of_parent ? "" : " " + std::to_string(row.total.samples)) + (row.cut ? " …" : ""));
  }
  return rows;
}

TEST(Profile, CountsOwnAndTotalSamplesWithInlinedFunctions) {
  Story story;
  story.samples(5, "main;draw+clamp").samples(3, "main;draw").samples(2, "main;load");
  EXPECT_THAT(function_rows(story), ElementsAre("clamp 5/5", "draw 3/8", "load 2/2", "main 0/10"));
}

TEST(Profile, RecursionCountsASampleOnce) {
  Story story;
  story.samples(4, "main;walk;visit;walk;visit;walk");
  EXPECT_THAT(function_rows(story), ElementsAre("walk 4/4", "main 0/4", "visit 0/4"));
}

TEST(Profile, TheRollingWindowTakesTheNewestSamplesSinceAReset) {
  Story story;
  story.samples(10, "old");
  const Timestamp reset = story.now();
  story.samples(3, "new");
  EXPECT_THAT(function_rows(story, {.newest = 5}), ElementsAre("new 3/3", "old 2/2"));
  EXPECT_THAT(function_rows(story, {.after = reset, .newest = 5}), ElementsAre("new 3/3"));
}

TEST(Profile, FiltersThreadsByNameOrTid) {
  Story story;
  story.samples(1, "a", "main").samples(2, "b", "asset-loader-po").samples(3, "c", "audio");
  EXPECT_THAT(function_rows(story, {.threads = {"asset-loader-pool", "4242"}}),
              ElementsAre("b 2/2", "a 1/1"));
  EXPECT_THAT(function_rows(story, {.threads = {"nobody"}}), ElementsAre());
}

TEST(Profile, MergingGivesTimeToCallersButARootStays) {
  Story story;
  story.samples(4, "main;draw;copy")
      .samples(1, "main;copy;fault")
      .samples(2, "copy", "main", StackEnd::NoUnwindData);
  EXPECT_THAT(function_rows(story, {.merged = {story.function("main")}, .merged_names = {"copy"}}),
              ElementsAre("draw 4/4", "copy 2/2", "fault 1/1", "main 0/5", "[incomplete] 0/2"));
}

TEST(Profile, MergesFoldedFunctionsByAnyOfTheirNames) {
  Story story;
  story.samples(4, "main;load or load_all").samples(1, "main;reload");
  EXPECT_THAT(function_rows(story, {.merged_names = {"load"}}), ElementsAre("main 4/5", "reload 1/1"));
}

TEST(Profile, SharesGoByTimeWhenTheRateChanges) {
  Story story;
  story.samples(10, "fast_rate");
  story.add(Sample{story.thread("main"), Story::kPeriod * 30, story.stack("slow_rate")});
  const Profile profile = make_profile(story.snapshot(), {});
  EXPECT_EQ(profile.functions[0].function, story.function("slow_rate"));
  EXPECT_DOUBLE_EQ(profile.functions[0].self.share_of(profile.total), 0.75);
}

TEST(Profile, CountsUnresolvedAndIncompleteSamples) {
  Story story;
  story.samples(3, "main;?code").samples(2, "lost", "main", StackEnd::CopyTooShort);
  const Profile profile = make_profile(story.snapshot(), {});
  EXPECT_EQ(profile.unresolved.samples, 3U);
  EXPECT_EQ(profile.incomplete.samples, 2U);
}

TEST(Trees, IncomingFollowsOwnSamplesAndOutgoingTheOutermostCall) {
  Story story;
  story.samples(7, "main;shade;probe;hit").samples(2, "main;trace;hit").samples(1, "main;trace;hit;hit;box");
  const Snapshot snapshot = story.snapshot();
  const CallTree all = make_profile(snapshot, {}).tree;

  EXPECT_THAT(outline_rows(snapshot, incoming_tree(all, story.function("hit"))),
              ElementsAre("├ probe 7", "│ shade", "│ main", "└ trace 2", "  main"));
  const CallTree outgoing = outgoing_tree(all, story.function("hit"));
  EXPECT_EQ(outgoing.root().self.samples, 9U);
  EXPECT_EQ(outgoing.root().total.samples, 10U);
  EXPECT_THAT(outline_rows(snapshot, outgoing), ElementsAre("hit 1", "box"));
}

TEST(Trees, AShortOutlineSumsUpLightBranchesAndCutsLongChains) {
  Story story;
  story.samples(50, "a;b;c;d;e;f;g").samples(40, "h").samples(2, "i").samples(1, "j");
  const Snapshot snapshot = story.snapshot();
  EXPECT_THAT(outline_rows(snapshot, make_profile(snapshot, {}).tree, {.max_rows = 4}),
              ElementsAre("├ a 50", "│ b …", "├ h 40", "└ 2 more 3"));
}

TEST(HotLines, OwnLinesSumToOwnSamplesAndInlinedOnesJoinTheSourceView) {
  Story story;
  story.samples(5, "main@1;draw@10").samples(3, "main@1;draw@11+clamp@4").samples(2, "main@1;draw@12;memcpy");
  const Snapshot snapshot = story.snapshot();
  const FunctionId draw = story.function("draw");
  const auto describe = [&](const std::vector<HotLine>& lines) {
    std::vector<std::string> rows;
    rows.reserve(lines.size());
    for (const HotLine& line : lines) {
      rows.push_back(snapshot[line.file] + ":" + std::to_string(line.line) + " " +
                     std::to_string(line.tally.samples));
    }
    return rows;
  };

  const Profile profile = make_profile(snapshot, {});
  EXPECT_THAT(describe(own_lines(snapshot, profile)[draw]), ElementsAre("/src/draw.cpp:10 5"));
  EXPECT_THAT(describe(lines_with_inlined(snapshot, profile, draw)),
              ElementsAre("/src/draw.cpp:10 5", "/src/clamp.cpp:4 3"));
  const Profile merged = make_profile(snapshot, {.merged_names = {"memcpy", "clamp"}});
  EXPECT_THAT(describe(own_lines(snapshot, merged)[draw]),
              ElementsAre("/src/draw.cpp:10 5", "/src/clamp.cpp:4 3", "/src/draw.cpp:12 2"));
}

}  // namespace
}  // namespace rsvp
