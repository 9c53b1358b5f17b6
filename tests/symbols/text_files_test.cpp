#include <cstdlib>

#include "fixture.h"
#include "symbols/source/source_files.h"

namespace rsvp {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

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
