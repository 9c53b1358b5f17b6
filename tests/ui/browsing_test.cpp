#include <future>

#include "drawn_viewer.h"
#include "ui/presenter/background_presenter.h"

namespace rsvp::ui {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr Key kCopyStack{letter('C').code, true, true};

class Browsing : public DrawnViewer {
 protected:
  Browsing() {
    story.samples(400, "main;draw;shade;fill").samples(100, "main;update;fill");
    story.samples(300, "main;update;collide").samples(150, "main;draw;libc.so!memcpy");
    story.samples(50, "main;load;libz.so!inflate;libc.so!memset");
    open();
  }

  // A row that has more below it ends in "+".
  std::vector<std::string> tree(bool outgoing) const {
    std::vector<std::string> names;
    for (const TreeRow& row : view().detail->tree(outgoing).rows)
      names.push_back(name(row.function) + (row.cut ? "+" : ""));
    return names;
  }
  std::vector<std::string> callers() const { return tree(false); }
  std::vector<std::string> callees() const { return tree(true); }
  std::string at_cursor() const { return tree(view().state.outgoing).at(view().detail->cursor); }

  void find(const std::string& text) {
    key_in("/" + text);
    send(KeyEvent{{KeyCode::Enter}});
    send(KeyEvent{{KeyCode::Escape}});
  }

  const ListRow& row(const std::string& text) const {
    const std::vector<std::string> names = rows();
    return view().profile->rows.at(static_cast<std::size_t>(std::ranges::find(names, text) - names.begin()));
  }

  // 10,000 functions, and a stack 2,000 deep.
  void grow_huge() {
    std::string deep = "main";
    for (int i = 0; i < 2'000; ++i) deep += fmt::format(";level{}", i);
    for (int i = 0; i < 8'000; ++i) story.samples(1, fmt::format("main;dispatch;handler{}", i));
    story.samples(600, deep + ";bottom");
    open({.newest = 16'000});
  }
};

TEST_F(Browsing, EnterGoesToAFunctionWithoutOwnSamplesAndBackspaceReturns) {
  press(KeyCode::Tab);
  type("j");
  ASSERT_EQ(at_cursor(), "draw");
  press(KeyCode::Enter);
  EXPECT_EQ(selected(), "draw");
  EXPECT_EQ(rows().back(), "draw");
  EXPECT_THAT(callers(), ElementsAre("main"));
  expect_at_every_size(AllOf(HasSubstr("550 total"), HasSubstr("[Backspace]")));
  type("m");
  press(KeyCode::Enter);
  EXPECT_EQ(selected(), "shade");

  press(KeyCode::Backspace);
  press(KeyCode::Backspace);
  EXPECT_EQ(selected(), "fill");
  EXPECT_EQ(at_cursor(), "draw");
  press(KeyCode::Backspace);
  EXPECT_THAT(view().notice->text, HasSubstr("no earlier function"));
  press(KeyCode::Escape);
  EXPECT_TRUE(view().state.list_has_focus() && !view().state.wants_to_quit);
}

TEST_F(Browsing, EscUndoesEachStepThatLedIn) {
  press(KeyCode::Enter);
  type("j");
  press(KeyCode::Enter);
  type("t");
  ASSERT_EQ(selected(), "draw");
  press(KeyCode::Escape);
  EXPECT_TRUE(view().state.tree_has_focus());
  EXPECT_EQ(selected(), "draw");
  press(KeyCode::Escape);
  EXPECT_EQ(selected(), "fill");
  EXPECT_EQ(at_cursor(), "draw");
  press(KeyCode::Escape);
  EXPECT_TRUE(view().state.list_has_focus());
}

TEST_F(Browsing, ARunOfEscsThatBackedOutNeverQuitsAndAnotherKeyEndsIt) {
  for (const Key way_in :
       {Key{KeyCode::F1}, controlled('F'), Key{KeyCode::Tab}, letter('I'), letter('Y'), letter('6')}) {
    tick(100);
    send(KeyEvent{way_in});
    for (int i = 0; i < 10; ++i, tick(10)) send(KeyEvent{{KeyCode::Escape}});
    ASSERT_FALSE(view().state.wants_to_quit) << key_text(way_in);
    EXPECT_THAT(view().notice.value().text, HasSubstr("to quit, press [Ctrl+Q]"));
  }
  type("j");
  send(KeyEvent{{KeyCode::Escape}});
  EXPECT_TRUE(view().state.wants_to_quit);
}

TEST_F(Browsing, FoldsAndTheCursorStayWhileDataFlows) {
  press(KeyCode::Tab);
  press(KeyCode::Left);
  EXPECT_THAT(callers(), ElementsAre("shade+", "update", "main"));
  story.samples(900, "main;update;fill").samples(3000, "main;other");
  tick(10);
  EXPECT_EQ(selected(), "fill");
  EXPECT_THAT(callers(), ElementsAre("update", "main", "shade+"));
  EXPECT_EQ(at_cursor(), "shade+");
  press(KeyCode::Right);
  press(KeyCode::Right);
  EXPECT_EQ(at_cursor(), "draw");
  type("j");
  press(KeyCode::Left);
  EXPECT_EQ(view().detail->cursor, 3) << "from a leaf to its parent";
}

TEST_F(Browsing, ABigTreeOpensAlongItsHotPathsAndUnfoldsOnRequest) {
  for (int i = 0; i < 40; ++i) story.samples(5, fmt::format("main;small{};leaf", i));
  open();
  find("main");
  type("m");
  presenter->resize({.detail_rows = 7});
  ASSERT_LE(callees().size(), 7);
  EXPECT_THAT(callees(), testing::IsSupersetOf({"draw", "shade", "fill", "-"}));
  press(KeyCode::Tab);
  press(KeyCode::End);
  press(KeyCode::Right);
  EXPECT_GT(callees().size(), 40);
  press(KeyCode::End);
  EXPECT_THAT(draw(900, 600), HasSubstr("small39"));
}

TEST_F(Browsing, TheCursorPassesFromCallersToCallees) {
  find("shade");
  type("M");
  EXPECT_THAT(callers(), ElementsAre("draw", "main"));
  EXPECT_THAT(callees(), ElementsAre("fill"));
  press(KeyCode::Tab);
  type("jj");
  EXPECT_EQ(at_cursor(), "fill");
  expect_at_every_size(AllOf(HasSubstr("called by"), HasSubstr("calls")));
}

TEST_F(Browsing, MutualRecursionCollapses) {
  story.samples(900, "main;parse;value;parse;value;token");
  open();
  EXPECT_THAT(callers(), ElementsAre("value", "parse", "value", "parse", "main"));
  type("q");
  EXPECT_THAT(callers(), ElementsAre("value", "parse", "main"));
  expect_at_every_size(HasSubstr("recursion collapsed"));
}

TEST_F(Browsing, SearchNarrowsAsItIsTypedAndItsLettersAreNoCommands) {
  key_in("/LIBC");
  EXPECT_THAT(rows(), ElementsAre("memcpy", "memset"));
  key_in(" seu");
  EXPECT_THAT(draw(900, 600), HasSubstr("No function in view matches"));
  EXPECT_EQ(screen.metrics().cell, Metrics::kNormalCell);
  EXPECT_THAT(rates_set, ElementsAre());
  send(KeyEvent{{KeyCode::Backspace}});
  EXPECT_THAT(rows(), ElementsAre("memset"));
  send(KeyEvent{{KeyCode::Enter}});
  expect_at_every_size(HasSubstr("SEARCH LIBC se"));
  send(KeyEvent{{KeyCode::Escape}});
  EXPECT_EQ(selected(), "memset");
  EXPECT_EQ(rows().front(), "fill");

  send(KeyEvent{controlled('F')});
  send(TextEvent{"é"});
  send(KeyEvent{{KeyCode::Backspace}});
  EXPECT_EQ(view().state.search, "");
  send(KeyEvent{{KeyCode::Escape}});
  EXPECT_FALSE(view().state.wants_to_quit);
}

TEST_F(Browsing, TheOrderGoesFromOwnToTotalAndBack) {
  type("o");
  EXPECT_THAT(rows(), ElementsAre("main", "draw", "fill", "shade", "update", "collide", "memcpy", "memset",
                                  "load", "inflate"));
  expect_at_every_size(HasSubstr("100.0%"));
  type("o");
  EXPECT_EQ(selected(), "fill");
}

TEST_F(Browsing, ModulesAddUpTheirFunctionsAndFold) {
  type("l");
  EXPECT_THAT(rows(), ElementsAre("<game>", "fill", "collide", "<libc.so>", "memcpy", "memset"));
  EXPECT_EQ(row("<libc.so>").self.samples, 200);
  press(KeyCode::Enter);
  EXPECT_THAT(rows(), ElementsAre("<game>", "<libc.so>", "memcpy", "memset"));
  type("jj");
  EXPECT_EQ(selected(), "memcpy");
  type("o");
  EXPECT_EQ(row("<game>").total.samples, 1000)
      << "a sample counts once, however many of its functions are there";
  expect_at_every_size(HasSubstr("libz.so"));
}

TEST_F(Browsing, MergesAreMarkedAndUndoneOneByOne) {
  press(controlled('G'));
  EXPECT_THAT(rows(), ElementsAre("fill", "collide", "draw", "-", "load"));
  EXPECT_EQ(view().profile->profile.total.samples, 1000);
  type("gg");
  EXPECT_EQ(row("update").merged_in.samples, 100);
  expect_at_every_size(AllOf(HasSubstr("⊕"), HasSubstr("libraries merged"), HasSubstr("2 functions merged")));
  type("G");
  EXPECT_THAT(view().state.query.merged, ElementsAre(story.function("fill")));
  type("GG");
  EXPECT_THAT(draw(900, 600), AllOf(Not(HasSubstr("⊕")), HasSubstr("memcpy")));
  type("G");
  EXPECT_EQ(view().notice->text, "nothing is merged");
}

TEST_F(Browsing, ABaselineShowsWhatChangedAndWhatIsGone) {
  type("br");
  story.samples(505, "main;draw;shade;fill").samples(45, "main;load;libz.so!inflate;libc.so!memset");
  story.samples(50, "main;update;collide").samples(400, "main;save");
  tick(10);
  type("oo");
  EXPECT_THAT(rows(), ElementsAre("save", "collide", "<memcpy>", "-", "fill", "memset"));
  expect_at_every_size(AllOf(HasSubstr("+400 ms"), HasSubstr("-250 ms"), HasSubstr("memcpy gone"),
                             HasSubstr("compared with the profile pinned at")));
  type("jjv");
  EXPECT_THAT(draw(1280, 800), AllOf(HasSubstr("only in the baseline"), HasSubstr("within noise")));
  run_tasks();
  EXPECT_THAT(reports.at(0).baseline, HasSubstr("pinned at"));
  type("B");
  EXPECT_EQ(selected(), "fill");
  EXPECT_FALSE(row("fill").change);
}

TEST_F(Browsing, TreesShowTheChangeOfEachPath) {
  type("br");
  story.samples(400, "main;draw;shade;fill")
      .samples(400, "main;update;fill")
      .samples(200, "main;update;collide");
  tick(3);
  EXPECT_THAT(draw(900, 600), AllOf(HasSubstr("own was 500 ms, +300 ms"), HasSubstr("+300 ms update")));
  EXPECT_TRUE(view().detail->callers.rows.at(0).change->is_noise) << "shade";
  find("update");
  type("m");
  EXPECT_THAT(draw(900, 600), AllOf(HasSubstr("+300 ms fill"), HasSubstr("-100 ms collide")));
}

TEST_F(Browsing, TheBaselineIsQueriedAgainOnlyWhenItsQueryChanges) {
  type("b");
  const std::shared_ptr<const Profile> first = view().profile->comparison->baseline;
  story.samples(500, "main;save");
  tick(10);
  EXPECT_FALSE(row("save").change->is_noise);
  EXPECT_EQ(view().profile->comparison->baseline, first);
  press(controlled('G'));
  EXPECT_DOUBLE_EQ(row("draw").change->before, 150);
  type("W");
  EXPECT_THAT(draw(900, 600), HasSubstr("empty in this mode"));
}

TEST_F(Browsing, MergingTheLibrariesTakesTheSelectionToTheProgram) {
  key_in("/mem");
  send(KeyEvent{controlled('N')});
  ASSERT_EQ(selected(), "memset");
  press(controlled('G'));
  EXPECT_EQ(selected(), "load");
}

TEST_F(Browsing, NamesAndStacksAreCopied) {
  press(kCopyStack);
  const auto full = [&](const char* function) {
    return (*view().snapshot)[story.function(function)].full_name;
  };
  EXPECT_EQ(view().clipping->text,
            fmt::format("{}\n{}\n{}\n{}\n", full("fill"), full("shade"), full("draw"), full("main")));
  press(KeyCode::Tab);
  type("jjj");
  press(controlled('C'));
  EXPECT_EQ(view().clipping->text, full("update"));
  press(kCopyStack);
  EXPECT_EQ(view().clipping->text, fmt::format("{}\n{}\n{}\n", full("fill"), full("update"), full("main")));
}

TEST_F(Browsing, TheHelpHasTheKeysOtherMeanings) {
  send(KeyEvent{{KeyCode::F1}});
  const std::string help = draw(1920, 1080);
  for (const LocalMeaning& meaning : local_meanings())
    EXPECT_THAT(help, AllOf(HasSubstr(meaning.place), HasSubstr(meaning.help)));
}

TEST_F(Browsing, APauseIsUnmistakableAndEndsWithTheFreeze) {
  std::vector<bool> pauses;
  ViewServices live = services();
  live.pause_target = [&](bool paused) { pauses.push_back(paused); };
  open(live, {});
  type("F");
  expect_at_every_size(HasSubstr("TARGET PAUSED"));
  type("f");
  EXPECT_THAT(pauses, ElementsAre(true, false));
  EXPECT_FALSE(view().state.frozen);

  live.pause_target = [](bool) { throw Error("a debugger has it"); };
  open(live, {});
  type("F");
  EXPECT_THAT(draw(900, 600), AllOf(HasSubstr("a debugger has it"), Not(HasSubstr("PAUSED"))));
}

TEST_F(Browsing, ARecordingCanBeSavedWhileFrozen) {
  ViewServices live = services();
  live.save_recording = [](const Snapshot& snapshot) {
    return fmt::format("saved {}", snapshot.cpu.total.samples);
  };
  open(live, {});
  type("f");
  story.samples(10, "main");
  tick(10);
  type("V");
  run_tasks();
  EXPECT_EQ(view().notice->text, "saved 1000");
}

TEST_F(Browsing, ARecordingIsShownWholeAndRefusesLiveKeys) {
  const auto baseline = std::make_shared<const PinnedProfile>(PinnedProfile{"old.rsvp", story.snapshot()});
  story.samples(9'000, "main;save");
  open({.snapshot = services().snapshot, .baseline = baseline, .is_recording = true}, {});
  expect_at_every_size(AllOf(HasSubstr("RECORDING"), HasSubstr("10,000 samples"), HasSubstr("old.rsvp"),
                             HasSubstr("+9.00 s"), Not(HasSubstr("[F]reeze"))));
  for (const char* key : {"f", "F", "s", "a", "r", "x", "V"}) {
    tick(100);
    type(key);
    EXPECT_THAT(view().notice.value_or(Notice{}).text, HasSubstr("recording")) << key;
  }
}

TEST_F(Browsing, MemoryModeAndKernelFramesHaveKeys) {
  story.add(Sample{.thread = story.thread("main"),
                   .weight = std::chrono::seconds(1),
                   .stack = story.stack("main;load"),
                   .kernel_stack = story.stack("[kernel]!vfs_read;[ext4]!read_block")});
  tick(3);
  EXPECT_EQ(selected(), "load");
  press(controlled('K'));
  EXPECT_EQ(selected(), "read_block");
  EXPECT_THAT(callers(), ElementsAre("vfs_read", "load", "main"));
  EXPECT_THAT(draw(900, 600), AllOf(HasSubstr("vfs_read [k]"), Not(HasSubstr("load [k]"))));
  type("W");
  expect_at_every_size(AllOf(HasSubstr("faults"), HasSubstr("No page faults"), HasSubstr("kernel frames")));
}

TEST_F(Browsing, TheMouseSelectsEntersFoldsAndPressesHints) {
  draw(1280, 800);
  click(place_of("collide"));
  EXPECT_EQ(selected(), "collide");
  draw(1280, 800);
  click(place_of("update"), MouseEvent::Kind::RightPress);
  EXPECT_THAT(callers(), ElementsAre("update+"));
  click(place_of("update"), MouseEvent::Kind::SecondPress);
  EXPECT_EQ(selected(), "update");
  click(place_of("reeze"));
  EXPECT_TRUE(view().state.frozen);
  click(place_of("[S]"), MouseEvent::Kind::RightPress);
  EXPECT_THAT(rates_set, ElementsAre(testing::Lt(view().sampling.rate_hz)));
}

TEST_F(Browsing, TheWheelAndTheBarScrollUntilTheNextKey) {
  grow_huge();
  draw(1280, 800);
  const Box top = place_of("collide");
  send(MouseEvent{MouseEvent::Kind::Wheel, top.x, top.y, 10});
  tick(10);
  EXPECT_THAT(draw(1280, 800), AllOf(Not(HasSubstr("collide")), HasSubstr("handler30")));
  send(MouseEvent{MouseEvent::Kind::Press, 637, top.y});
  send(MouseEvent{MouseEvent::Kind::Move, 637, 799});
  send(MouseEvent{MouseEvent::Kind::Release, 637, 799});
  EXPECT_THAT(draw(1280, 800), HasSubstr("handler7999"));
  EXPECT_EQ(selected(), "bottom");
  type("j");
  EXPECT_THAT(draw(1280, 800), HasSubstr("collide"));
}

TEST_F(Browsing, AFrameOfAHugeProfileHasOnlyWhatIsInSight) {
  grow_huge();
  const auto expect_few_shapes = [&] {
    draw(1280, 800);
    EXPECT_LT(shapes.size(), 900);
  };
  press(KeyCode::Tab);
  for (int i = 0; i < 5; ++i) {
    press(KeyCode::End);
    press(KeyCode::Right);
  }
  EXPECT_GT(callers().size(), 200);
  expect_few_shapes();
  find("dispatch");
  type("mo");
  press(KeyCode::Tab);
  press(KeyCode::End);
  press(KeyCode::Right);
  EXPECT_EQ(callees().size(), 8'000);
  EXPECT_GT(rows().size(), 10'000);
  expect_few_shapes();
}

TEST_F(Browsing, KeysAndFramesDoNotWaitForAQuery) {
  std::promise<void> first_view;
  std::promise<void> found;
  std::atomic<int> views = 0;
  std::promise<void> release;
  const std::shared_future<void> released = release.get_future();
  ViewServices slow = services();
  slow.snapshot = [&, calls = 0, ui_thread = std::this_thread::get_id()]() mutable {
    EXPECT_NE(std::this_thread::get_id(), ui_thread);
    if (calls++ > 0) released.wait();
    return story.snapshot();
  };
  BackgroundPresenter background(slow, {}, [&] {
    if (++views == 1) first_view.set_value();
    // After those of the tick and of the key.
    if (views == 4) found.set_value();
  });
  first_view.get_future().wait();
  background.tick();
  background.perform(Command::NextOrder, background.view());
  for (const char* text : {"m", "me", "mem"}) background.perform(Typed{text}, background.view());
  screen.resize(900, 600);
  EXPECT_FALSE(screen.draw(*background.view(), 10).shapes().empty());
  EXPECT_EQ(background.view()->commands_done, 0);
  release.set_value();
  found.get_future().wait();
  EXPECT_EQ(background.view()->state.search, "mem") << "the letters that were overtaken cost no query";
}

}  // namespace
}  // namespace rsvp::ui
