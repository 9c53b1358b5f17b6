#include <filesystem>

#include "system/support/profiling.h"

namespace rsvp::test {
namespace {

constexpr const char* kStackInLibrary = ";_start;*;main;runs_library;library_entry;library_leaf;";

class MappedCode : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { SKIP_UNLESS_PERF(); }
  Command program() {
    return {target("maps_code"), GetParam(),
            scratch_.copy(target("libmapped_library.so"), "copy" + std::to_string(++copies_))};
  }
  ChildSetup setup() const { return {.directory = scratch_.path()}; }

 private:
  Scratch scratch_;
  int copies_ = 0;
};

TEST_P(MappedCode, HasStacksAndNamesInALaunchedProgram) {
  if (GetParam() == "deleted" || GetParam() == "memfd") SKIP_UNLESS_ROOT("to open a file that has no path");
  const Results results = profile_launch("perf", program(), setup());
  EXPECT_GT(results.share(kStackInLibrary), 0.9) << results;
}

TEST_P(MappedCode, HasStacksAndNamesAfterAttaching) {
  if (GetParam() == "deleted" || GetParam() == "memfd") SKIP_UNLESS_ROOT("to open a file that has no path");
  for (const char* sampler : {"perf", "ptrace"}) {
    Child waiting(program(), setup());
    ASSERT_EQ(waiting.read_line(), "ready");
    const Results results = profile_attached(sampler, waiting);
    EXPECT_GT(results.share(kStackInLibrary), 0.9) << results;
  }
}

INSTANTIATE_TEST_SUITE_P(, MappedCode,
                         testing::Values("namespace", "archive", "memfd", "deleted", "writable",
                                         "anonymous_copy", "file_copy"),
                         [](const auto& run) { return run.param; });

TEST(Mappings, OtherCodeInALibrarysPlaceDoesNotGetItsNames) {
  SKIP_UNLESS_PERF();
  const Results results =
      profile_launch("perf", {target("maps_code"), "other_code", target("libmapped_library.so")});
  EXPECT_GT(results.share(";[jit];"), 0.9) << results;
  EXPECT_EQ(results.count(";library_"), 0) << results;
}

TEST(Mappings, AProgramMayBeRunThroughTheDynamicLinker) {
  SKIP_UNLESS_PERF();
  const Results results = profile_launch(
      "perf", {"/lib64/ld-linux-x86-64.so.2", target("maps_code"), "plain", target("libmapped_library.so")});
  EXPECT_GT(results.share(kStackInLibrary), 0.9) << results;
}

TEST(Mappings, RootReadsAMountThatAdmitsOnlyItsUser) {
  SKIP_UNLESS_ROOT("to mount");
  SKIP_UNLESS_PERF();
  if (Child({"sh", "-c", "command -v squashfuse && command -v mksquashfs && test -e /dev/fuse"}).wait() != 0)
    GTEST_SKIP() << "squashfuse, mksquashfs or /dev/fuse is missing";
  const Scratch scratch;
  std::filesystem::create_directory(scratch / "mount");
  ASSERT_EQ(
      Child({"mksquashfs", target("maps_code"), target("libmapped_library.so"), scratch / "image"}).wait(),
      0);
  Child waiting({"unshare", "-m", target("mounts_for_user"), scratch / "image", scratch / "mount",
                 scratch / "mount/maps_code", "plain", scratch / "mount/libmapped_library.so"});
  ASSERT_EQ(waiting.read_line(), "ready") << waiting.errors();
  const Results results = profile_attached("perf", waiting);
  EXPECT_GT(results.share(kStackInLibrary), 0.9) << results;
}

}  // namespace
}  // namespace rsvp::test
