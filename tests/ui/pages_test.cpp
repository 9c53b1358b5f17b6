#include "drawn_viewer.h"
#include "model/warn.h"

namespace rsvp::ui {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::Contains;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// A game at 100 frames a second, with a loader that mostly sleeps.
class Stutters : public DrawnViewer {
 protected:
  Stutters() {
    story.add(WaitTracingChanged{{.source = WaitTracing::Source::Stacks, .knows_wakers = true}});
    story.add(FrameSourceChanged{{FrameSource::Kind::Presentation, "glfwSwapBuffers", "uprobe"}});
    story.switches("main", Activity::Running).blocks("loader", WaitKind::Lock, "serve;next_job");
    for (const char* optional_part : {"pool-1", "pool-2", "pool-3", "pool-4"})
      story.blocks(optional_part, WaitKind::Lock, "pool;park");
    story.frame();
  }

  void ordinary_frames(int count) {
    for (int i = 0; i < count; ++i) {
      story.samples(6, "main;draw@3").blocks("main", WaitKind::Sleep, "main;pace").wait(4ms).wakes("main");
      story.frame("main", 10ms);
    }
    story.add(CaughtUp{});
  }

  void autosave(int milliseconds = 50) {
    story.samples(milliseconds, "main;autosave;compress@9");
    ordinary_frames(30);
  }

  void load(int milliseconds) {
    story.samples(2, "main;request")
        .wakes("loader", "main")
        .blocks("main", WaitKind::Lock, "main;load_level");
    story.samples(milliseconds, "serve;decode_png@5", "loader").wakes("main", "loader");
    story.blocks("loader", WaitKind::Lock, "serve;next_job").samples(2, "main;upload");
  }

  // From the latest back: a wait for the loader, and two autosaves.
  void play() {
    ordinary_frames(100);
    autosave(50);
    autosave(30);
    load(70);
    ordinary_frames(100);
  }

  void serve(const std::string& name, int milliseconds) {
    const TransactionKey key{++requests};
    story.add(TransactionBegan{TransactionSource::Markers, key, story.thread("main"), name});
    load(milliseconds);
    story.add(TransactionEnded{TransactionSource::Markers, key, story.thread("main")}).add(CaughtUp{});
  }

  void crash(bool inferred) {
    story.wakes("loader", "main").samples(5, "serve;decode_png@5", "loader");
    story.add(ThreadFailed{story.thread("loader"), story.stack("serve;decode_png;read_chunk"),
                           StackEnd::Entry, inferred});
    story.add(ProcessExited{{.signal = 11, .signal_name = "SIGSEGV"}}).finish();
  }

  const Scope& scope() const { return view().state.query.scope; }
  Duration picked_length() const { return view().page->path->episode->length(); }

  std::uint64_t requests = 0;
};

TEST_F(Stutters, TheStripNamesItsSourceAndTheLastCause) {
  play();
  open();
  expect_at_every_size(AllOf(HasSubstr("glfwSwapBuffers"), ContainsRegex(R"([0-9]+ fps \(expected 100\))"),
                             HasSubstr("15 dropped"), ContainsRegex("last.*loader.*decode_png"),
                             HasSubstr("[N]"), HasSubstr("[H]"), HasSubstr("[2]"), Not(HasSubstr("ONLY"))));
  story.wait(5s).add(CaughtUp{});
  tick(1);
  EXPECT_THAT(draw(900, 600), HasSubstr("no frame for 5.0 s"));
}

TEST_F(Stutters, TheMousePicksTabsHitchesAndSteps) {
  play();
  open();
  type("4");
  draw(1280, 800);
  click(place_of("[2]"));
  ASSERT_EQ(view().state.page, Page::Hitches);
  draw(1280, 800);
  const EpisodeRow oldest = view().page->rows.back();
  click(place_of(time_text(oldest.length)));
  EXPECT_EQ(scope().episode, oldest.episode);
  draw(1280, 800);
  const Box legend = place_of("wakes");
  click({legend.x, legend.bottom() + screen.metrics().cell, legend.width, legend.height});
  EXPECT_EQ(scope(), (Scope{Scope::Kind::Step, oldest.episode, 0}));
}

TEST_F(Stutters, AStepIsShownAsTimeOnlyInAMeasureThatIsTime) {
  play();
  open();
  type("ne");
  ASSERT_EQ(scope().kind, Scope::Kind::Step);
  EXPECT_TRUE(view().profile->is_timed);
  type("www");
  ASSERT_EQ(view().state.query.mode, Mode::Memory);
  EXPECT_EQ(view().profile->text_of(Tally(37, 37)), "37");
}

TEST_F(Stutters, WithoutASourceTheStripSaysHowToGetOne) {
  story = test::Story();
  story.samples(10, "main;tick").add(Warning{"uncoded", Topic::Transactions, {"no function is named serve"}});
  open();
  expect_at_every_size(
      AllOf(HasSubstr("[X] counts calls of the selected function"), HasSubstr("no function is named serve")));
  EXPECT_THAT(draw(480, 900), HasSubstr("no function is named serve"));
  for (const char* keys : {"n", "h", "e", "5"}) {
    type(keys);
    EXPECT_TRUE(view().notice && !is_scoped(view().state.query)) << keys;
    tick(100);
  }
  for (const char* keys : {"2n", "33n", "4n"}) {
    type(keys);
    expect_at_every_size(HasSubstr("[1] overview"));
  }
}

TEST_F(Stutters, OneSlowFrameAmongThousandsIsDrawnAtACostThatFollowsPixels) {
  // Flat graphs of memory and I/O would shrink to a line.
  Resources counters{.io = IoCounters{}};
  for (int i = 0; i < 40'000; ++i) {
    story.wait(i == 20'000 ? 8ms : 1ms).frame("main", 1ms);
    if (i % 4000 != 0) continue;
    counters.resident_bytes += 1 << 20;
    counters.io->disk_written_bytes += 1 << 20;
    story.add(ResourcesRead{counters});
  }
  story.finish();
  open();
  screen.resize(900, 600);
  const Canvas canvas = screen.draw(view(), 10);
  EXPECT_LT(canvas.shapes().size(), 900);
  const auto is_spike = [&](const Shape& shape) {
    const auto* fill = std::get_if<FillShape>(&shape);
    return fill != nullptr && fill->colour.rgb == theme::kLargeDrop.rgb && fill->box.height > canvas.row();
  };
  EXPECT_EQ(std::ranges::count_if(canvas.shapes(), is_spike), 3) << "in the graphs of frames, memory and I/O";
}

TEST_F(Stutters, KeysStepThroughTheHitchesAndScopeTheProfile) {
  play();
  open();
  type("j");
  EXPECT_EQ(selected(), "compress");
  type("n");
  EXPECT_EQ(selected(), "decode_png") << "compress has no part in it";
  type("nnnn");
  EXPECT_EQ(picked_length(), 60ms) << "it stops at the oldest";
  type("N");
  EXPECT_EQ(picked_length(), 40ms);
  EXPECT_EQ(view().detail->self.samples, 30);
  expect_at_every_size(ContainsRegex(R"(ONLY the hitch at 1.4 s.*40 ms \(expected 10\).*autosave)"));
  type("t");
  run_tasks();
  EXPECT_EQ(view().code->listing->total.samples, 30);

  type("hv");
  run_tasks();
  EXPECT_EQ(reports.at(0).query.scope.kind, Scope::Kind::AllHitches);
  EXPECT_EQ(view().detail->self.samples, 80);
  expect_at_every_size(ContainsRegex("ONLY the 3 hitches.*1 hitch from decode_png"));
  type("h");
  EXPECT_EQ(selected(), "draw");
}

TEST_F(Stutters, AStepScopesTheProfileAndEscapeBacksOutBeforeItQuits) {
  play();
  open();
  type("2");
  expect_at_every_size(AllOf(HasSubstr("2 hitches from autosave"), HasSubstr("running in decode_png"),
                             HasSubstr("runnable"), Not(HasSubstr("MEMORY"))));
  type("e");
  EXPECT_THAT(rows(), ElementsAre("decode_png"));
  expect_at_every_size(
      AllOf(ContainsRegex("ONLY step 2 .*70.0 ms, loader running in decode_png"), HasSubstr("70.0 ms own")));
  type("E");
  EXPECT_THAT(rows(), ElementsAre("request"));

  press(KeyCode::Escape);
  EXPECT_EQ(scope().kind, Scope::Kind::Episode);
  press(KeyCode::Escape);
  EXPECT_EQ(scope(), Scope{});
  EXPECT_EQ(view().state.page, Page::Overview);
  EXPECT_FALSE(view().state.wants_to_quit);
  tick(20);
  press(KeyCode::Escape);
  EXPECT_TRUE(view().state.wants_to_quit);
}

TEST_F(Stutters, BriefStepsAreFoldedUntilOneIsPicked) {
  ordinary_frames(100);
  story.wait(30us).wakes("loader", "main").blocks("main", WaitKind::Lock, "main;load_level");
  story.samples(70, "serve;decode_png", "loader").wakes("pool-1", "loader");
  story.blocks("loader", WaitKind::Lock, "serve;next_job").wait(40us).wakes("main", "pool-1");
  story.blocks("pool-1", WaitKind::Lock, "pool;park");
  ordinary_frames(100);
  open();
  type("2e");
  EXPECT_THAT(draw(1280, 800), AllOf(ContainsRegex("70 µs +in 2 brief steps"), Not(HasSubstr("40 µs"))));
  type("e");
  EXPECT_THAT(rows(), ElementsAre("draw"));
  draw(1280, 800);
  click(place_of("brief steps"));
  EXPECT_THAT(draw(1280, 800), AllOf(HasSubstr("40 µs"), HasSubstr("30 µs"), Not(HasSubstr("brief steps"))));
}

TEST_F(Stutters, OnABusyMachineTheFirstStepIsStillTheCode) {
  ordinary_frames(100);
  story.switches("main", Activity::Runnable).wait(90ms).switches("main", Activity::Running);
  autosave(50);
  open();
  type("ne");
  EXPECT_EQ(selected(), "compress");
}

TEST_F(Stutters, AnInferredWakeUpSaysSo) {
  story.add(WaitTracingChanged{{.source = WaitTracing::Source::Switches}});
  ordinary_frames(100);
  story.samples(2, "main;request")
      .switches("loader", Activity::Running)
      .blocks("main", WaitKind::Lock, "main;load_level");
  story.samples(70, "serve;decode_png", "loader").blocks("loader", WaitKind::Lock, "serve;next_job");
  story.wait(20us).switches("main", Activity::Running);
  ordinary_frames(100);
  open();
  type("2");
  expect_at_every_size(AllOf(HasSubstr("⋮ inferred"), HasSubstr("~ main")));
}

TEST_F(Stutters, ThePickStaysPutEvenWhenTheHistoryLetsGoOfIt) {
  play();
  open();
  const auto seen = presenter->view();
  autosave();
  tick(3);
  type("2ne", seen);
  ASSERT_EQ(picked_length(), 40ms) << "keys act on what was seen";
  const EpisodeId picked = scope().episode;
  const auto is_kept = [&] {
    return std::ranges::count(story.snapshot().frames.hitches, picked,
                              [](const Hitch& hitch) { return hitch.episode->id; }) > 0;
  };
  for (int i = 0; i < 2000 && is_kept(); ++i) {
    story.wait(100ms).frame("main", 10ms).wait(10ms).frame("main", 10ms).add(CaughtUp{});
    if (i % 50 == 0) tick(3);
  }
  ASSERT_FALSE(is_kept());
  tick(6);
  EXPECT_THAT(rows(), ElementsAre("compress", "draw"));
  EXPECT_EQ(view().page->rows.at(view().page->picked_row(view().state).value()).length, 40ms);
  expect_at_every_size(HasSubstr("40.0 ms"));
}

TEST_F(Stutters, HitchesCanBeExploredFrozenAndAfterAnExit) {
  play();
  open();
  type("f");
  autosave(90);
  story.add(ProcessExited{{.code = 0}}).finish();
  tick(10);
  type("n");
  EXPECT_EQ(selected(), "decode_png");
  type("fN");
  EXPECT_EQ(picked_length(), 100ms);
}

TEST_F(Stutters, ModesShowTimeAndLoseNothing) {
  play();
  open();
  const Tally cpu = view().profile->profile.total;
  type("w");
  EXPECT_THAT(rows(), AllOf(Contains("pace"), Not(Contains("park")), Not(Contains("draw"))));
  expect_at_every_size(AllOf(HasSubstr("sleep 1.0 s"), HasSubstr("runnable 0 ms"),
                             HasSubstr("[Z] 4 idle threads hidden"), HasSubstr("time"),
                             Not(testing::ContainsRegex("samples +own"))));
  type("zw");
  EXPECT_THAT(rows(), AllOf(Contains("park"), Contains("draw")));
  story.add(WaitTracingChanged{{.source = WaitTracing::Source::Stacks, .thinned = true}});
  story.add(Warning{"uncoded", Topic::Waits, {"who woke whom needs root"}});
  tick(3);
  expect_at_every_size(AllOf(HasSubstr("stacks thinned"), HasSubstr("who woke whom needs root")));
  type("ww");
  EXPECT_EQ(view().profile->profile.total, cpu);
  type("WW");
  EXPECT_EQ(view().state.query.mode, Mode::Wall);
}

TEST_F(Stutters, KeysChooseTheFrameFunctionAndMarkScenes) {
  story.samples(9, "main;tick").samples(5, "main;?0x40").samples(3, "main;tick+clamp");
  open();
  type("xxjx");
  EXPECT_THAT(view().notice->text, HasSubstr("not a named function"));
  type("jx");
  EXPECT_THAT(view().notice->text, HasSubstr("clamp is inlined"));
  EXPECT_THAT(frame_functions, ElementsAre("tick", ""));
  for (int i = 0; i < 3; ++i) press(KeyCode::Space);
  EXPECT_THAT(scene_marks, ElementsAre("+scene 1", "-scene 1", "+scene 2"));
  expect_at_every_size(HasSubstr("[Space] stop scene 2"));
}

TEST_F(Stutters, AWarningGoesWhenItIsWithdrawn) {
  story.samples(9, "main;game::tick");
  open();
  const Warning uncalled = warning("function_never_called", "frame function", "game::tick");
  story.add(uncalled);
  tick(1);
  EXPECT_THAT(draw(900, 600), HasSubstr("no call was seen"));
  story.add(WarningWithdrawn{uncalled});
  tick(1);
  EXPECT_THAT(draw(900, 600), Not(HasSubstr("no call was seen")));
}

TEST_F(Stutters, FiguresAreShownForTheRunAndEachScene) {
  play();
  story.add(SceneBegan{"boss"});
  autosave(70);
  story.add(SceneEnded{"boss"});
  ordinary_frames(100);
  open();
  type("4");
  expect_at_every_size(AllOf(HasSubstr("dropped 22"), HasSubstr("0.1% low"), HasSubstr("scaled to 60"),
                             HasSubstr("frozen 0"), HasSubstr("boss")));
  type("n");
  expect_at_every_size(
      AllOf(HasSubstr("dropped 7"), HasSubstr("large drops 1.75"), HasSubstr("longest 80.0 ms")));
}

TEST_F(Stutters, TransactionsHaveASummaryAndTheirOutliersAPath) {
  for (int i = 0; i < 60; ++i) serve("open_file", i == 40 ? 200 : 6);
  serve("game::" + std::string(80, 'x') + "::close_file", 3);
  open();
  type("3");
  expect_at_every_size(AllOf(HasSubstr("60 finished"), HasSubstr("p95"), HasSubstr("1 outlier"),
                             HasSubstr("main > loader > main"), HasSubstr("of the variance in length")));
  type("n");
  EXPECT_EQ(picked_length(), 204ms);
  EXPECT_EQ(view().detail->self.samples, 200);
  expect_at_every_size(AllOf(HasSubstr("ONLY open_file at"), HasSubstr("running in decode_png")));
  type("3");
  EXPECT_EQ(scope(), Scope{});
  expect_at_every_size(HasSubstr("1 finished"));
}

TEST_F(Stutters, ACrashByAnUncaughtExceptionSaysSo) {
  play();
  open();
  story.add(ThreadFailed{story.thread("main"), story.stack("main;parse;cxx.so!__cxa_throw;libc.so!abort")});
  story.add(ProcessExited{{.signal = 6, .signal_name = "SIGABRT"}}).finish();
  tick(10);
  expect_at_every_size(HasSubstr("An uncaught C++"));
}

TEST_F(Stutters, ACrashShowsItselfOnce) {
  play();
  open();
  crash(false);
  tick(10);
  expect_at_every_size(
      AllOf(HasSubstr("SIGSEGV in loader"), HasSubstr("read_chunk"), HasSubstr("running in decode_png")));
  type("e");
  EXPECT_THAT(rows(), Contains("decode_png"));
  press(KeyCode::Escape);
  press(KeyCode::Escape);
  tick(10);
  EXPECT_EQ(view().state.page, Page::Overview);
  type("5");
  EXPECT_EQ(view().state.page, Page::Crash);
}

TEST_F(Stutters, AGuessedCrashSaysSo) {
  crash(true);
  open();
  expect_at_every_size(AllOf(HasSubstr("perhaps in loader"), HasSubstr("last seen stack")));
}

}  // namespace
}  // namespace rsvp::ui
