#include <fmt/core.h>
#include <unistd.h>

#include <fstream>

#include "fixture.h"
#include "symbols/jit/perf_map_names.h"
#include "symbols/source/source_files.h"

namespace rsvp {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class PerfMap : public InFolder {
 protected:
  void SetUp() override {
    InFolder::SetUp();
    names = names_of_perf_map(as_tree(), "/perf.map", getuid());
  }

  void append(const std::string& text) { std::ofstream(path("perf.map"), std::ios::app) << text; }
  std::string name_at(std::uint64_t address) {
    const auto frames = names->frames_at({address});
    return frames.empty() ? "nothing" : frames[0].name;
  }

  std::unique_ptr<CodeNames> names;
};

TEST_F(PerfMap, IsReadAsItGrows) {
  EXPECT_FALSE(names->learn_more());
  append("1000 10 first one\nrubbish\n0x2000 0x10 sec");
  EXPECT_TRUE(names->learn_more());
  EXPECT_FALSE(names->learn_more());
  EXPECT_EQ(name_at(0x100f), "first one");
  EXPECT_EQ(name_at(0x1010), "nothing");
  EXPECT_EQ(name_at(0x2000), "nothing");
  append("ond\r\n");
  EXPECT_TRUE(names->learn_more());
  EXPECT_EQ(name_at(0x2000), "second");
}

TEST_F(PerfMap, LaterLinesWin) {
  append("1000 100 old\n1100 10 neighbour\n1080 20 new\nffffffffffffffff 10 wraps\n");
  EXPECT_EQ(name_at(0x1090), "new");
  EXPECT_EQ(name_at(0x1000), "nothing");
  EXPECT_EQ(name_at(0x1100), "neighbour");

  write_file(path("perf.map"), "1000 10 rewritten\n");
  EXPECT_TRUE(names->learn_more());
  EXPECT_EQ(name_at(0x1000), "rewritten");
  EXPECT_EQ(name_at(0x1100), "nothing");
}

TEST_F(PerfMap, JoinsTheTiersOfAJavaScriptFunction) {
  append(
      "10 1 JS:~fib /app/a.js:1:13\n20 1 JS:*fib /app/a.js:1:13\n30 1 JS:*fib /app/b.js:1:13\n40 1 JS:^ "
      "/app/a.js:9:1\n");
  const auto identity_at = [&](std::uint64_t address) { return names->frames_at({address}).at(0).identity; };
  EXPECT_EQ(name_at(0x20), "fib");
  EXPECT_EQ(identity_at(0x10), identity_at(0x20));
  EXPECT_NE(identity_at(0x20), identity_at(0x30));
  EXPECT_EQ(name_at(0x40), "(anonymous) a.js:9:1");
}

TEST_F(PerfMap, ForgetsTheOldestNamesOfAHugeFile) {
  constexpr std::uint64_t kLines = 64'000;
  std::string text;
  for (std::uint64_t line = 0; line < kLines; ++line)
    text += fmt::format("{:x} 1 {}\n", line, std::string(1030, 'x'));
  append(text);
  while (names->learn_more()) {
  }
  EXPECT_EQ(name_at(0), "nothing");
  EXPECT_EQ(name_at(kLines - 1), std::string(1024, 'x'));
}

TEST_F(PerfMap, OfAnotherUserIsRefused) {
  append("1000 10 planted\n");
  if (getuid() == 0) run("chown 4321 perf.map");
  names = names_of_perf_map(as_tree(), "/perf.map", getuid() + 1);
  EXPECT_EQ(name_at(0x1000), "nothing");
  names->learn_more();
  EXPECT_THAT(texts_of(names->take_warnings()), ElementsAre(HasSubstr("another user")));
}

class SourceFile : public InFolder {
 protected:
  SourceReader reader(const std::string& search_path = "") const {
    return make_source_reader({.target_tree = as_tree(),
                               .executable = "/opt/bin/app",
                               .search_path = search_path,
                               .recheck_after = {}});
  }

  std::vector<std::string> lines_of(const std::string& bytes) const {
    write_file(path("a.c"), bytes);
    return reader()("/a.c", {})->lines;
  }
};

TEST_F(SourceFile, IsShownProperlyInAnyEncoding) {
  EXPECT_THAT(lines_of("\xef\xbb\xbfone\r\n\r\ntwo\rthree\nfour"),
              ElementsAre("one", "", "two", "three", "four"));
  EXPECT_THAT(lines_of("\té\tx\n"), ElementsAre("    é   x"));
  EXPECT_THAT(lines_of("caf\xe9 \x1b[2J\n"), ElementsAre("caf\\xe9 \\x1b[2J"));
  EXPECT_THAT(lines_of(std::string(100'000, 'x') + "\nend"),
              ElementsAre(std::string(1000, 'x') + "…", "end"));
}

TEST_F(SourceFile, IsSearchedForInOrder) {
  run("mkdir -p opt/bin");
  const SourceReader read = reader("../src::/elsewhere");
  for (const char* place :
       {"elsewhere/a.c", "opt/src/a.c", "opt/src/lib/a.c", "opt/bin/a.c", "rsvp-build/lib/a.c"}) {
    write_file(path(place), place);
    EXPECT_THAT(read("/rsvp-build/lib/a.c", {})->lines, ElementsAre(place));
  }
}

TEST_F(SourceFile, IsLookedAtAgain) {
  const SourceReader read = reader();
  EXPECT_THAT(read("/a.c", {})->warning, HasSubstr("RSVP_SRC_PATH"));
  write_file(path("a.c"), "old");
  const auto first = read("/a.c", {});
  EXPECT_THAT(first->warning, IsEmpty());
  EXPECT_EQ(read("/a.c", {}), first);
  write_file(path("a.c"), "changed");
  EXPECT_THAT(read("/a.c", {})->lines, ElementsAre("changed"));
}

TEST_F(SourceFile, WarnsWhenItCannotBeTrusted) {
  run("echo text > a.c && mkfifo fifo.c && truncate -s 1G huge.c");
  const auto newer = reader()("/a.c", {.name = "app", .modified_at = 1000});
  EXPECT_THAT(newer->lines, ElementsAre("text"));
  EXPECT_THAT(newer->warning, HasSubstr("a.c is newer than app"));
  EXPECT_THAT(reader()("/fifo.c", {})->warning, HasSubstr("not found"));
  EXPECT_THAT(reader()("/huge.c", {})->warning, HasSubstr("too large"));
}

TEST_F(SourceFile, IsReadWithTheInvokingUsersRights) {
  run("chmod 755 . && echo secret > secret.c && chmod 0 secret.c");
  for (const char* name : {"SUDO_UID", "SUDO_GID"}) {
    setenv(name, "65534", 1);
  }
  const auto text = reader()("/secret.c", {});
  for (const char* name : {"SUDO_UID", "SUDO_GID"}) unsetenv(name);
  EXPECT_THAT(text->lines, IsEmpty());
  EXPECT_THAT(text->warning, HasSubstr("may not read /secret.c"));
}

}  // namespace
}  // namespace rsvp
