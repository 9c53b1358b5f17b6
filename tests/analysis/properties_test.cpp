#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "analysis/profile/hot_lines.h"
#include "analysis/profile/outline.h"
#include "analysis/profile/shallow_trees.h"
#include "support/story.h"

namespace rsvp {
namespace {

// Few names, so that recursion and shared callers are common.
Snapshot any_run() {
  const auto frame = rc::gen::element<std::string>("a@1", "a@2", "b", "c@1+a@3", "d+b+e@4", "lib!f", "?g");
  const auto stack =
      rc::gen::nonEmpty(rc::gen::scale(0.1, rc::gen::container<std::vector<std::string>>(frame)));
  test::Story story;
  for (const std::vector<std::string>& frames :
       *rc::gen::container<std::vector<std::vector<std::string>>>(stack)) {
    std::string text;
    for (const std::string& one : frames) text += one + ";";
    story.samples(*rc::gen::inRange(1, 4), text, *rc::gen::element("main", "worker"),
                  *rc::gen::element(StackEnd::Entry, StackEnd::CopyTooShort));
  }
  return story.snapshot();
}

Query any_merges() {
  return {.merged_names = *rc::gen::scale(0.05, rc::gen::container<std::vector<std::string>>(
                                                    rc::gen::element<std::string>("a", "b", "c", "f")))};
}

void assert_children_fit(const CallTree& tree) {
  for (const CallNode& node : tree.nodes) {
    Tally sum = node.self;
    for (NodeId child = node.first_child; child; child = tree[child].next_sibling) sum += tree[child].total;
    RC_ASSERT(sum == node.total);
  }
}

RC_GTEST_PROP(AnyProfile, OwnSamplesSumToTheTotalWhateverIsMerged, ()) {
  const Snapshot snapshot = any_run();
  const Profile profile = make_profile(snapshot, any_merges());
  auto lines = own_lines(snapshot, profile);
  Tally own;
  for (const FunctionTally& row : profile.functions) {
    own += row.self;
    RC_ASSERT(row.self.samples <= row.total.samples && row.total.samples <= profile.total.samples);
    Tally on_lines;
    for (const HotLine& line : lines[row.function]) on_lines += line.tally;
    RC_ASSERT(on_lines == row.self);
  }
  RC_ASSERT(own == snapshot.cpu.total);
  RC_ASSERT(profile.total == snapshot.cpu.total);
}

RC_GTEST_PROP(AnyProfile, ChildrenNeverExceedParents, ()) {
  const Profile profile = make_profile(any_run(), any_merges());
  assert_children_fit(profile.tree);
  for (const FunctionTally& row : profile.functions) {
    const CallTree incoming = incoming_tree(profile.tree, row.function);
    const CallTree outgoing = outgoing_tree(profile.tree, row.function);
    assert_children_fit(incoming);
    assert_children_fit(outgoing);
    RC_ASSERT(incoming.root().total == row.self);
    RC_ASSERT(outgoing.root().total == row.total);
  }
}

bool have_the_same_outline(const CallTree& one, const CallTree& other, OutlineLimits limits) {
  const auto printed = [](const OutlineRow& row) {
    return std::tie(row.branches, row.function, row.hidden, row.self, row.total, row.has_all_of_parent,
                    row.cut);
  };
  return std::ranges::equal(outline(one, limits), outline(other, limits), {}, printed, printed);
}

RC_GTEST_PROP(AnyProfile, ShallowTreesGiveTheOutlinesOfWholeOnes, ()) {
  const Profile profile = make_profile(any_run(), any_merges());
  const OutlineLimits limits{.min_share = *rc::gen::element(0.0, 0.02, 0.2, 0.5),
                             .max_rows = *rc::gen::element<std::size_t>(0, 1, 2, 5, 24)};
  for (const FunctionTally& row : profile.functions) {
    const CallTree incoming = shallow_incoming_tree(profile.tree, row.function, limits);
    const CallTree outgoing = shallow_outgoing_tree(profile.tree, row.function, limits);
    RC_ASSERT(have_the_same_outline(incoming, incoming_tree(profile.tree, row.function), limits));
    RC_ASSERT(have_the_same_outline(outgoing, outgoing_tree(profile.tree, row.function), limits));
    RC_ASSERT(incoming.root().total == row.self);
    RC_ASSERT(outgoing.root().total == row.total);
  }
}

TEST(ShallowTree, StopsBelowWhatIsTooLightOrTooDeep) {
  test::Story story;
  story.samples(9, "a;b;c;d;hit");
  story.samples(1, "e;f;g;h;hit");
  const Profile profile = make_profile(story.snapshot(), {});
  const CallTree callers =
      shallow_incoming_tree(profile.tree, story.function("hit"), {.min_share = 0.2, .max_rows = 2});
  std::vector<FunctionId> functions;
  callers.walk([&](NodeId node) { functions.push_back(callers[node].function); }, [](NodeId) {});
  EXPECT_EQ(functions, std::vector({story.function("hit"), story.function("d"), story.function("c"),
                                    kTrimmedFunction, story.function("h"), kTrimmedFunction}));
}

RC_GTEST_PROP(AnyProfile, AnOutlineKeepsToItsRows, ()) {
  const auto rows = *rc::gen::inRange<std::size_t>(0, 30);
  RC_ASSERT(outline(make_profile(any_run(), {}).tree, {.max_rows = rows}).size() <= rows);
}

}  // namespace
}  // namespace rsvp
