#include <gmock/gmock.h>

#include "analysis/comparison/comparison.h"
#include "support/story.h"

namespace rsvp {
namespace {

using namespace std::chrono_literals;

const FunctionTally& tally_of(const Profile& profile, FunctionId function) {
  return *std::ranges::find(profile.functions, function, &FunctionTally::function);
}

TEST(Inspection, ARangeScopesSamplesAndWaits) {
  test::Story story;
  story.samples(10, "main;before");
  const Timestamp from = story.now();
  story.samples(5, "main;spike").blocks("main", WaitKind::Disk, "main;load").wait(20ms);
  const Timestamp until = story.now();
  story.wait(30ms).wakes("main").samples(10, "main;after").finish();
  EXPECT_EQ(make_profile(story.snapshot(), {.after = from, .until = until}).total, (Tally{5, 5ms}));
  EXPECT_EQ(make_profile(story.snapshot(), {.after = from, .until = until, .mode = Mode::Wall}).total,
            (Tally{25, 25ms}));
}

TEST(Inspection, ThreadsCanBeExcludedOrSeenAlone) {
  test::Story story;
  story.samples(1, "main", "main").samples(2, "mix", "audio").samples(4, "load", "loader");
  const ThreadId audio = story.thread("audio");
  EXPECT_EQ(make_profile(story.snapshot(), {.excluded_threads = {audio}}).total.samples, 5U);
  EXPECT_EQ(make_profile(story.snapshot(), {.threads = {"audio", "loader"}, .excluded_threads = {audio}})
                .total.samples,
            4U);
  EXPECT_EQ(make_profile(story.snapshot(), {.only_thread = audio, .excluded_threads = {audio}}).total.samples,
            2U);
}

TEST(Inspection, LibrariesMergeIntoTheProgramsOwnCode) {
  test::Story story;
  story.samples(6, "libc.so!start;main;sort;libc.so!qsort;libc.so!memcpy")
      .samples(3, "libc.so!start;main;sort")
      .samples(1, "libc.so!start;main;sort;libc.so!qsort;less");
  const Profile profile = make_profile(story.snapshot(), {.merges_libraries = true});
  EXPECT_EQ(profile.total.samples, 10U);
  EXPECT_EQ(tally_of(profile, story.function("sort")).self.samples, 9U);
  EXPECT_EQ(tally_of(profile, story.function("sort")).merged_in.samples, 6U);
  EXPECT_EQ(tally_of(profile, story.function("less")).merged_in.samples, 0U);
}

TEST(Inspection, CollapsingRecursionChangesTheTreeAlone) {
  test::Story story;
  story.samples(4, "main;a;a;a;leaf").samples(2, "main;a;b;a;b;a;leaf").samples(1, "main;a;b;a;b");
  const Profile profile = make_profile(story.snapshot(), {.collapses_recursion = true});
  EXPECT_EQ(profile.tree.nodes.size(), 5U) << "the root, main, a, and under it leaf and b";
  EXPECT_EQ(incoming_tree(profile.tree, story.function("leaf")).nodes.size(), 3U);
  EXPECT_EQ(tally_of(profile, story.function("b")).total.samples, 3U);
  for (const StackTally& counted : profile.stacks)
    EXPECT_GE(profile.tree[counted.node].self.samples, counted.tally.samples);
}

TEST(Comparison, MatchesByNameAndGreysWhatChanceExplains) {
  test::Story old_run;
  old_run.samples(200, "main;gone").samples(500, "main;steady").samples(300, "main;draw;libc.so!memcpy");
  test::Story run;
  run.samples(520, "main;steady").samples(480, "main;draw;libc.so!memcpy");
  const Query query{.merged = {run.function("libc.so!memcpy")}};
  const Profile profile = make_profile(run.snapshot(), query);
  const Comparison comparison = compare(run.snapshot(), query, profile, {"old", old_run.snapshot()});

  EXPECT_EQ(comparison.functions.at(0).name, "gone");
  EXPECT_FALSE(comparison.functions[0].function);
  EXPECT_DOUBLE_EQ(comparison.functions[0].self.difference(), -200);
  const FunctionChange& draw = comparison.functions.at(comparison.index_of.at(run.function("draw")));
  EXPECT_NEAR(draw.self.difference(), 180, 1e-9);
  EXPECT_FALSE(draw.self.is_noise);
  EXPECT_TRUE(comparison.functions.at(comparison.index_of.at(run.function("steady"))).self.is_noise);

  const std::vector<Change> changes = comparison.node_changes(comparison.baseline_tree, profile.tree);
  const auto node = std::ranges::find(profile.tree.nodes, run.function("draw"), &CallNode::function) -
                    profile.tree.nodes.begin();
  EXPECT_NEAR(changes.at(static_cast<std::size_t>(node)).before, 300, 1e-9);
}

// How each function's own time changed. The keys are samples by path and function, in files called utils.py.
std::vector<double> changes_among_namesakes(const std::map<std::string, int>& before,
                                            const std::map<std::string, int>& after) {
  const auto run = [](const std::map<std::string, int>& samples) {
    test::Story story;
    for (const auto& [function, count] : samples) story.samples(count, function);
    Snapshot snapshot = story.snapshot();
    for (std::size_t i = 0; i < snapshot.modules.size(); ++i) {
      Module& module = snapshot.modules.edit(i);
      if (module.kind == Module::Kind::Script) module.path = std::exchange(module.name, "utils.py");
    }
    return snapshot;
  };
  const Snapshot now = run(after);
  std::vector<double> changes;
  for (const FunctionChange& row : compare(now, {}, make_profile(now, {}), {"old", run(before)}).functions)
    changes.push_back(row.self.difference());
  std::ranges::sort(changes);
  return changes;
}

TEST(Comparison, TellsScriptsOfOneNameApartAcrossCheckouts) {
  using testing::ElementsAre;
  EXPECT_THAT(
      changes_among_namesakes({{"/ci/old/shop/utils.py!parse", 250}, {"/ci/old/mail/utils.py!parse", 750}},
                              {{"/new/shop/utils.py!parse", 750}, {"/new/mail/utils.py!parse", 250}}),
      ElementsAre(-500, 500));
  EXPECT_THAT(changes_among_namesakes({{"/old/utils.py!parse", 750}, {"/lib/email/utils.py!parse", 250}},
                                      {{"/new/utils.py!parse", 750}, {"/lib/email/utils.py!parse", 250}}),
              ElementsAre(0, 0));
  EXPECT_THAT(changes_among_namesakes({{"/old/utils.py!parse", 1000}},
                                      {{"/new/utils.py!parse", 750}, {"/lib/email/utils.py!quote", 250}}),
              ElementsAre(-250, 250));
}

TEST(Comparison, AFewStacksOfManyFaultsProveNothing) {
  const auto faults = [](int in_first) {
    test::Story story;
    for (int i = 0; i < 10; ++i)
      story.add(
          StackCounted{story.thread("main"), 8000, story.stack(i < in_first ? "main;first" : "main;second")});
    return story.wait(std::chrono::seconds(1)).add(CaughtUp{}).snapshot();
  };
  const Query query{.mode = Mode::Memory};
  const Snapshot now = faults(6);
  const Change change =
      compare(now, query, make_profile(now, query), {"old", faults(4)}).functions.at(0).self;
  EXPECT_NEAR(std::abs(change.difference()), 16'000, 1e-6);
  EXPECT_TRUE(change.is_noise);
}

}  // namespace
}  // namespace rsvp
