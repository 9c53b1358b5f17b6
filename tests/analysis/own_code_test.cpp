#include <gmock/gmock.h>

#include "analysis/profile/selection.h"
#include "support/story.h"

namespace rsvp {
namespace {

std::map<std::string, std::uint64_t> own_samples_by_path(const Snapshot& snapshot, const Profile& profile) {
  std::map<std::string, std::uint64_t> samples;
  for (const CallNode& node : profile.tree.nodes) {
    std::string path;
    for (const CallNode* call = &node; call->function; call = &profile.tree[call->parent])
      path.insert(0, ";" + snapshot[call->function].name);
    if (node.self.samples > 0) samples[path.substr(1)] = node.self.samples;
  }
  return samples;
}

TEST(OnlyOwnCode, GivesLibrariesStandardCodeAndPlumbingToTheProgram) {
  test::Story story;
  story.samples(1, "libc.so!_start;main;draw;libGL.so!glDraw;libc.so!memcpy")
      .samples(2, "libc.so!_start;main;draw+std::sort+std::swap");
  story.samples(4, "libc.so!clone3;libc.so!start_thread;std::thread::_M_run;work;std::invoke;job", "worker");
  story.samples(8, "libc.so!_start;main;libengine.so!tick;boost_map@7");
  story.samples(16, "libc.so!clone3;libGL.so!driver_main;libGL.so!raster;libc.so!memset", "driver");
  story.samples(32, "libc.so!clone3;libc.so!start_thread", "worker");
  Snapshot snapshot = story.snapshot();
  for (std::size_t i = 0; i < snapshot.modules.size(); ++i) {
    if (snapshot.modules[i].name == "libGL.so") snapshot.modules.edit(i).path = "/usr/lib/libGL.so";
  }
  snapshot.files.edit(0) = "/usr/include/boost/map.hpp";

  const Profile all = make_profile(snapshot, {});
  const Profile own = reshape_profile(snapshot, {.only_own_code = true}, all);
  EXPECT_EQ(own.total, all.total);
  using testing::Pair;
  EXPECT_THAT(own_samples_by_path(snapshot, own),
              testing::UnorderedElementsAre(Pair("main;draw", 3), Pair("work;job", 4), Pair("main;tick", 8),
                                            Pair("driver_main", 16), Pair("start_thread", 32)));
  EXPECT_EQ(own_samples_by_path(snapshot, make_profile(snapshot, {.only_own_code = true})),
            own_samples_by_path(snapshot, own));
}

TEST(SummedSamples, GiveTheSameProfileAsTheSamplesThemselves) {
  test::Story story;
  story.samples(5, "main;a")
      .samples(7, "work;b", "worker")
      .samples(3, "main;a")
      .samples(1, "main;c")
      .finish();
  const Snapshot plain = story.snapshot();
  Snapshot summed = plain;
  sum_samples(summed);
  for (const Query& query :
       {Query{}, Query{.threads = {"worker"}}, Query{.mode = Mode::Wall}, Query{.newest = 4}}) {
    const Profile expected = make_profile(plain, query);
    const Profile profile = make_profile(summed, query);
    EXPECT_EQ(own_samples_by_path(summed, profile), own_samples_by_path(plain, expected));
    EXPECT_EQ(std::tie(profile.total, profile.stacks_taken, profile.oldest),
              std::tie(expected.total, expected.stacks_taken, expected.oldest));
  }
}

}  // namespace
}  // namespace rsvp
