#include "app/cli/find_process.h"

#include <gmock/gmock.h>

#include "base/error.h"

namespace rsvp {
namespace {

Pid find(const std::string& name) {
  const std::vector<ListedProcess> processes{
      {{10}, {1}, "sudo", "/usr/bin/sudo", {"sudo", "rsvp", "game"}},
      {{11}, {10}, "rsvp", "/opt/rsvp", {"rsvp", "game"}},
      {{20}, {1}, "MainThread", "/opt/games/game", {"./game", "--level", "3"}},
      {{21}, {1}, "Game", "/opt/games/Game", {"Game"}},
      {{30}, {1}, "a-very-long-pro", "", {"/usr/bin/a-very-long-program-name"}},
      {{31}, {1}, "a-very-long-scr", "/usr/bin/python3.11", {"python3", "/opt/a-very-long-script-name"}},
      {{50}, {52}, "server", "/opt/server", {"server: worker"}},
      {{51}, {1}, "server", "/opt/server", {"server"}},
      {{52}, {51}, "sh", "/bin/sh", {"sh"}},
      {{40}, {1}, "worker", "/opt/worker", {"worker", "--first"}},
      {{41}, {1}, "worker", "/opt/worker", {"worker", "\x1b[2J"}}};
  return find_by_name(name, processes, {11});
}

auto fails_with(const std::string& text) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(text));
}

TEST(FindByName, MatchesExecutablesPathsAndLongNames) {
  EXPECT_EQ(find("game"), Pid{20});
  EXPECT_EQ(find("Game"), Pid{21});
  EXPECT_EQ(find("/opt/games/../games/game"), Pid{20});
  EXPECT_EQ(find("A-Very-Long-Program-Name"), Pid{30});
  EXPECT_EQ(find("a-very-long-script-name"), Pid{31});
  EXPECT_EQ(find("python3"), Pid{31});
}

TEST(FindByName, PicksTheRootOfOneTree) {
  EXPECT_EQ(find("server"), Pid{51});
}

TEST(FindByName, NeverMatchesRsvpOrItsSudo) {
  EXPECT_THAT([] { find("rsvp"); }, fails_with("no running process"));
  EXPECT_THAT([] { find("sudo"); }, fails_with("no running process"));
}

TEST(FindByName, ListsSeveralMatchesAndSuggestsNearNames) {
  EXPECT_THAT([] { find("worker"); }, fails_with("40  worker --first\n       41  worker \\x1b[2J"));
  EXPECT_THAT([] { find("wroker"); }, fails_with("did you mean worker?"));
  EXPECT_THAT([] { find("long-program"); }, fails_with("did you mean a-very-long-program-name?"));
}

}  // namespace
}  // namespace rsvp
