#include "analysis/server_story.h"
#include "base/text.h"
#include "drawn_viewer.h"
#include "ui/terminal/terminal_screen.h"

namespace rsvp::ui {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class ServerScreen : public DrawnViewer {
 protected:
  // A hundred requests a second, and one slow one.
  ServerScreen() {
    for (std::uint64_t tenth = 0; tenth < 40; ++tenth) {
      server.add(ResourcesRead{{.network = NetworkCounters{1024 * tenth, 2048 * tenth}}});
      if (tenth == 10) server.reads(2).works(130, "keysCommand").writes(2);
      server.serves(10);
    }
  }

  void watch() {
    ViewServices chosen = services();
    chosen.snapshot = [this] { return server.snapshot(); };
    open(chosen, {});
  }

  test::ServerStory server;
};

TEST_F(ServerScreen, ShowsLatencyRateAndTheNetworkInPlaceOfFrames) {
  watch();
  EXPECT_THAT(draw(1600, 1000),
              AllOf(HasSubstr("REQUESTS  port of main  100/s"), HasSubstr("1 slow"),
                    HasSubstr("130 ms more in keysCommand"), HasSubstr("median"), HasSubstr("150 ms"),
                    HasSubstr("I/O  network"), Not(HasSubstr("FRAMES"))));
  expect_at_every_size(HasSubstr("REQUESTS"));
  type("d");
  EXPECT_THAT(draw(1600, 1000), HasSubstr("I/O  all"));
}

TEST_F(ServerScreen, OpensTheSlowRequestWithOneKey) {
  watch();
  press(letter('3'));
  ASSERT_TRUE(view().page->path);
  EXPECT_EQ(view().page->path->cause, "130 ms (expected 1): 130 ms more in keysCommand");
}

TEST_F(ServerScreen, IsTheSameInATerminal) {
  watch();
  std::string text;
  for (const std::vector<Cell>& row : TerminalScreen().draw(view(), 120, 40, {})) {
    for (const Cell& cell : row) text += cell.glyph != 0 ? encode_utf8(cell.glyph) : "";
  }
  EXPECT_THAT(text, AllOf(HasSubstr("REQUESTS"), HasSubstr("LATENCY longest 130 ms"),
                          HasSubstr("RATE    100/s"), HasSubstr("NET")));
}

TEST_F(ServerScreen, StatesADeadlockOnEveryPage) {
  server.blocks("main", WaitKind::Lock, "main;transfer@24;libc.so!pthread_mutex_lock");
  server.add(LockWaitsRead{{{server.thread("main"), LockKind::Mutex, "ledger", {server.thread("main")}}}});
  watch();
  for (const char page : {'1', '3', '8'}) {
    press(letter(page));
    EXPECT_THAT(
        draw(1600, 1000),
        AllOf(
            HasSubstr("Deadlock: 1 thread waits for itself."),
            HasSubstr("main waits in transfer (transfer.cpp:24) for mutex ledger, which it holds itself.")));
  }
}

}  // namespace
}  // namespace rsvp::ui
