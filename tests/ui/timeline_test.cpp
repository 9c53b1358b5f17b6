#include "drawn_viewer.h"
#include "ui/timeline/timeline_view.h"

namespace rsvp::ui {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr std::uint64_t kMegabyte = 1 << 20;

class GoingBack : public DrawnViewer {
 protected:
  GoingBack() { story.add(ResourcesRead{counters}); }

  // Each tenth of a second has ten samples and a reading.
  void run(Duration time, const std::string& stack = "main;steady", const std::string& thread = "main") {
    for (; time > 0ms; time -= 100ms)
      story.samples(10, stack, thread).wait(90ms).add(ResourcesRead{counters});
  }

  // Memory grows by 60 MB from 10 s to 10.2 s, and 8 MB are written from 15 s to 15.1 s. It ends at 20 s.
  void play() {
    run(10s);
    for (int i = 0; i < 2; ++i) {
      counters.resident_bytes += 30 * kMegabyte;
      run(100ms, "main;load;fill@9", "loader");
    }
    run(4800ms);
    counters.io->disk_written_bytes += 8 * kMegabyte;
    run(100ms, "main;save");
    run(4900ms);
  }

  void press_times(Key key, int times) {
    for (int i = 0; i < times; ++i) press(key);
  }

  std::string text_of(const TimeRange& time) const {
    return fmt::format("{:g} {:g}", to_seconds(time.after - view().snapshot->start),
                       to_seconds(time.until - view().snapshot->start));
  }
  std::string range() const {
    return view().state.timeline.range ? text_of(*view().state.timeline.range) : "none";
  }
  std::string axis() const { return text_of(view().timeline->axis); }

  // In the first graph of the last frame.
  MouseEvent at(double seconds, MouseEvent::Kind kind, int notches = 0) {
    const Canvas canvas = screen.draw(view(), 10);
    const Box plot = std::ranges::find(canvas.areas(), Part::Timeline, [](const Area& area) {
                       return area.spot.part;
                     })->box;
    const TimeRange& shown = view().timeline->axis;
    const double share =
        (seconds - to_seconds(shown.after - view().snapshot->start)) / to_seconds(shown.length());
    return {kind, plot.x + static_cast<int>(share * plot.width), plot.middle(), notches};
  }

  Resources counters{.resident_bytes = 100 * kMegabyte, .io = IoCounters{}};
};

TEST_F(GoingBack, ArrowsMoveACursorAndShiftMakesItARange) {
  play();
  open();
  press(KeyCode::Left);
  EXPECT_EQ(range(), "19.5 20");
  press(KeyCode::Right);
  EXPECT_EQ(range(), "19.5 20");
  press_times({KeyCode::Left, false, true}, 2);
  press(KeyCode::Right);
  EXPECT_EQ(range(), "10 10.5");
  EXPECT_THAT(rows(), ElementsAre("steady", "fill"));
  press_times({KeyCode::Left, true}, 3);
  press({KeyCode::Right, true});
  EXPECT_EQ(range(), "9 10.5");
  EXPECT_EQ(view().profile->profile.total.samples, 150);
  expect_at_every_size(HasSubstr("ONLY 9 s to 10.5 s"));
  press_times({KeyCode::Left, true, true}, 5);
  EXPECT_EQ(range(), "0 10.5");

  type("v");
  run_tasks();
  EXPECT_EQ(reports.at(0).query.until, view().state.timeline.range->until);
  press(KeyCode::Escape);
  EXPECT_EQ(view().profile->profile.total.samples, 2000);
  EXPECT_FALSE(view().state.wants_to_quit);
}

TEST_F(GoingBack, NGoesFromSpikeToSpikeAndEveryPanelFollows) {
  play();
  open();
  type("n");
  EXPECT_THAT(rows(), ElementsAre("save"));
  EXPECT_THAT(draw(1280, 800), AllOf(HasSubstr("8.0 MB of I/O"), HasSubstr("80 MB/s write")));
  type("nt");
  run_tasks();
  EXPECT_EQ(range(), "10 10.2");
  EXPECT_THAT(draw(1280, 800),
              AllOf(HasSubstr("memory grew by 60 MB"), HasSubstr("+60 MB · peak 160 MB"),
                    HasSubstr("code 9;"), HasSubstr("1 ran"), testing::ContainsRegex("loader +10% +fill")));
  type("n");
  EXPECT_THAT(view().notice->text, HasSubstr("no earlier spike"));
  type("N");
  EXPECT_EQ(range(), "15 15.1");
}

TEST_F(GoingBack, WithoutFramesTheCpuHasAGraphAndItsFigureFollowsTheRange) {
  run(10s);
  for (int i = 0; i < 10; ++i) {
    counters.cpu_time += 150ms;
    run(100ms, "main;rebuild");
  }
  run(10s);
  open();
  EXPECT_THAT(draw(1280, 800), AllOf(HasSubstr("CPU   0%"), HasSubstr("200%")));
  send(at(10.3, MouseEvent::Kind::Press));
  EXPECT_THAT(rows(), ElementsAre("rebuild"));
  EXPECT_THAT(draw(1280, 800), HasSubstr("CPU in range  150%"));
}

TEST_F(GoingBack, TheRangeStaysInSightAndReachesPastAResetAndTheRollingWindow) {
  play();
  open({.newest = 250});
  type("rnn");
  run(100s);
  tick(3);
  EXPECT_EQ(range(), "10 10.2");
  EXPECT_THAT(rows(), ElementsAre("fill"));
  EXPECT_EQ(axis(), "5 50");
  type("aaa");
  EXPECT_EQ(axis(), "-60 120");
  EXPECT_THAT(view().notice->text, HasSubstr("the whole history"));
  EXPECT_EQ(view().state.query.newest, 250);
  type("r");
  EXPECT_EQ(range(), "none");
  EXPECT_EQ(axis(), "75 120");
}

TEST_F(GoingBack, ItSaysWhenTheTimeIsNoLongerHeld) {
  story = test::Story({.samples = 3000});
  story.add(ResourcesRead{counters});
  play();
  open();
  press(KeyCode::Left);
  press_times({KeyCode::Left, true, true}, 4);
  EXPECT_THAT(draw(900, 600), Not(HasSubstr("no longer kept")));
  run(25s);
  tick(3);
  EXPECT_THAT(draw(900, 600), HasSubstr("part of this time is no longer kept"));
  run(30s);
  tick(3);
  EXPECT_THAT(draw(900, 600), AllOf(HasSubstr("this time is no longer kept"), Not(HasSubstr("part of"))));
}

TEST_F(GoingBack, TheMouseReadsChoosesAndZooms) {
  using Kind = MouseEvent::Kind;
  play();
  run(60s);
  open();
  draw(1920, 1080);
  send(at(79, Kind::Wheel, 1));
  EXPECT_EQ(axis(), "-10 80");
  send(at(5, Kind::Move));
  EXPECT_THAT(draw(1920, 1080), HasSubstr("s  CPU 0%"));
  send(at(10.5, Kind::Press));
  EXPECT_EQ(range(), "10 11");
  send(at(16, Kind::Move));
  send(at(16, Kind::Release));
  EXPECT_THAT(rows(), testing::Contains("save"));
  EXPECT_NEAR(to_seconds(view().state.timeline.range->length()), 5.5, 0.5);
  send(at(12, Kind::Wheel, -3));
  EXPECT_EQ(view().timeline->axis.length(), 6s);
  EXPECT_NEAR(to_seconds(view().timeline->axis.after - view().snapshot->start), 10.5, 0.3);
  send(at(12, Kind::RightPress));
  EXPECT_EQ(range() + ", " + axis(), "none, 35 80");
}

TEST_F(GoingBack, TheAxisFollowsAnOldHitchAndARangeAndAPickReplaceEachOther) {
  story.add(FrameSourceChanged{{FrameSource::Kind::Presentation, "present", "uprobe"}}).frame();
  for (int i = 0; i < 1200; ++i) {
    run(i == 200 ? 600ms : 100ms, i == 200 ? "main;stall" : "main;steady");
    story.frame("main", 100ms).add(CaughtUp{});
  }
  open();
  type("fn");
  EXPECT_EQ(axis(), "15 60");
  press(KeyCode::Left);
  EXPECT_EQ(range(), "20 20.5");
  EXPECT_FALSE(is_scoped(view().state.query));
  EXPECT_THAT(draw(1280, 800), HasSubstr("in range: 1 frame · longest 600 ms · 5 dropped"));
  type("h");
  EXPECT_EQ(range(), "none");
}

TEST_F(GoingBack, ARecordingIsShownWhole) {
  play();
  run(200s);
  ViewServices recording = services();
  recording.is_recording = true;
  open(recording, {});
  EXPECT_EQ(axis(), "0 220");
  EXPECT_THAT(draw(1280, 800),
              AllOf(HasSubstr("2:00"), HasSubstr("whole run  2 ran"), HasSubstr("37 KB/s write"),
                    testing::ContainsRegex("main +10% +steady"), Not(HasSubstr("[X]"))));
  press(KeyCode::Right);
  EXPECT_EQ(range(), "0 5");
}

TEST_F(GoingBack, DSwitchesTheTrafficAndSaysWhyItIsUnknown) {
  run(2s);
  open();
  type("d");
  EXPECT_THAT(draw(900, 600),
              AllOf(HasSubstr("in – out –"), HasSubstr("network traffic is unknown: profile with sudo")));
  counters.network = NetworkCounters{};
  for (int i = 0; i < 20; ++i) {
    counters.network->sent_bytes += kMegabyte;
    counters.io->read_bytes += 2 * kMegabyte;
    run(100ms);
  }
  tick(1);
  EXPECT_THAT(draw(900, 600), AllOf(HasSubstr("0 B/s in 10 MB/s out"), Not(HasSubstr("is unknown"))));
  type("d");
  EXPECT_THAT(draw(900, 600), HasSubstr("20 MB/s read 10 MB/s write"));
  type("d");
  EXPECT_THAT(draw(900, 600), HasSubstr("I/O  disk  0 B/s"));
}

}  // namespace
}  // namespace rsvp::ui
