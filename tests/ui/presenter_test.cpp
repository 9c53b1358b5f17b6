#include <gmock/gmock.h>

#include <future>

#include "ui/code/code_view.h"
#include "ui/presenter/background_presenter.h"
#include "viewer.h"

namespace rsvp::ui {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr int kOneSecond = 10;

class Presenting : public testing::Test, public test::Viewer {
 protected:
  Presenting() {
    story.samples(500, "main;draw;fill@20").samples(100, "main;draw;fill@22+clamp@7");
    story.samples(300, "main;update;collide").samples(95, "main;update").samples(5, "main");
    open();
  }
};

TEST_F(Presenting, ShowsTheInterpretersFramesOnRequest) {
  type("I");
  EXPECT_EQ(presenter->view()->notice.value().text, "no stack has Python frames");
  story.samples(2000, "game.py!load;~python!evaluate");
  open();
  EXPECT_EQ(rows().front(), "load");
  type("I");
  EXPECT_EQ(rows().front(), "evaluate");
  type("I");
  EXPECT_EQ(rows().front(), "load");
}

TEST(Keys, NoKeyIsBoundTwice) {
  for (const Binding& binding : bindings()) {
    EXPECT_EQ(command_for(binding.key), binding.command) << key_text(binding.key);
    if (binding.alternative != Key{}) {
      EXPECT_EQ(command_for(binding.alternative), binding.command);
    }
  }
  EXPECT_EQ(command_for({}), std::nullopt);
}

TEST(Keys, OnlyMovementRepeatsAndShiftOnlyLowers) {
  EXPECT_EQ(command_for(letter('J'), true), Command::SelectNext);
  EXPECT_EQ(command_for(letter('V'), true), std::nullopt);
  EXPECT_EQ(command_for(shifted('S')), Command::LowerRate);
  EXPECT_EQ(command_for(shifted('R')), Command::Reset);
  EXPECT_EQ(command_for(letter(';')), std::nullopt);
}

TEST_F(Presenting, RulesPartTheBandsWithRunningTotals) {
  EXPECT_THAT(rows(), ElementsAre("fill", "collide", "clamp", "-", "update", "-", "main"));
  EXPECT_NEAR(view().profile->rows[3].share, 0.9, 1e-9);
  EXPECT_NEAR(view().profile->rows[5].share, 0.995, 1e-9);
}

TEST_F(Presenting, MovementSkipsRulesAndStopsAtTheEnds) {
  type("kjjj");
  EXPECT_EQ(selected(), "update");
  type("jjjk");
  EXPECT_EQ(selected(), "update");
  press(KeyCode::PageUp);
  EXPECT_EQ(selected(), "fill");
  press(KeyCode::End);
  EXPECT_EQ(selected(), "main");
}

TEST_F(Presenting, SelectionFollowsTheTopUntilItIsMoved) {
  story.samples(600, "main;load");
  tick(kOneSecond);
  EXPECT_EQ(selected(), "load");
  type("j");
  story.samples(8000, "main;save");
  tick(kOneSecond);
  EXPECT_EQ(selected(), "fill") << "even though its samples have left the rolling window";
  press(KeyCode::Home);
  EXPECT_EQ(selected(), "save");
}

TEST_F(Presenting, QuickKeysActInOrderOnWhatWasSeen) {
  const auto seen = presenter->view();
  story.samples(2000, "main;load");
  tick(kOneSecond);
  type("jgv", seen);
  run_tasks();
  ASSERT_EQ(reports.size(), 1);
  EXPECT_THAT(reports[0].query.merged, ElementsAre(story.function("collide")));
  EXPECT_EQ(selected(), "update");
}

TEST_F(Presenting, MergingSparesRootsAndCanBeUndone) {
  type("gg");
  EXPECT_THAT(rows(), ElementsAre("main", "collide", "clamp", "-", "update"));
  type("g");
  EXPECT_THAT(view().notice->text, HasSubstr("main has no caller"));
  EXPECT_EQ(view().state.query.merged.size(), 2);
  type("c");
  EXPECT_EQ(selected(), "fill");
}

TEST_F(Presenting, ClearAlsoUndoesTheCommandLinesMerges) {
  open({.merged_names = {"fill"}});
  EXPECT_EQ(selected(), "draw");
  type("c");
  EXPECT_EQ(selected(), "fill");
}

TEST_F(Presenting, AFrozenViewHoldsStillAndIsWhatGetsSaved) {
  type("f");
  const auto frozen = presenter->view();
  story.samples(2000, "main;load");
  tick(kOneSecond);
  EXPECT_EQ(presenter->view(), frozen);
  type("gv");
  run_tasks();
  EXPECT_EQ(selected(), "draw");
  EXPECT_EQ(reports.at(0).snapshot.cpu.total.samples, 1000);
  type("f");
  EXPECT_EQ(selected(), "load");
}

TEST_F(Presenting, ResetAndTheRollingWindowLimitTheSamples) {
  type("AAAA");
  EXPECT_EQ(view().profile->profile.total.samples, 500);
  type("ar");
  EXPECT_THAT(rows(), ElementsAre());
  type("jkgmtt");
  story.samples(7, "main;load");
  tick(kOneSecond);
  EXPECT_EQ(view().profile->profile.total.samples, 7);
}

TEST_F(Presenting, RateStepsAddUpBeforeTheyAreConfirmedAndStayInRange) {
  type("ssSS");
  EXPECT_THAT(rates_set, ElementsAre(1999, 4001, 1999, kDefaultRateHz));
  type("ssssssssssss");
  EXPECT_EQ(rates_set.back(), kMaxRateHz);
  type("SSSSSSSSSSSS");
  EXPECT_EQ(rates_set.back(), kMinRateHz);
}

TEST_F(Presenting, TreesGoBothWays) {
  EXPECT_EQ(name(view().detail->callers.rows.at(0).function), "draw");
  type("m");
  EXPECT_EQ(name(view().detail->callees.rows.at(0).function), "clamp");
  EXPECT_EQ(view().detail->total.samples, 600);
}

TEST_F(Presenting, AStandInIsNotSaidToLackDebugData) {
  story.switches("main", Activity::Runnable).wait(1s).switches("main", Activity::Running).finish();
  open({.mode = Mode::Wait});
  type("t");
  ASSERT_EQ(selected(), "[runnable]");
  EXPECT_THAT(view().code->listing->warnings, ElementsAre());
}

TEST_F(Presenting, AFailedSaveIsShownForAWhile) {
  save_failure = "the disk is full";
  type("v");
  run_tasks();
  EXPECT_TRUE(view().notice->is_failure);
  EXPECT_EQ(view().notice->text, save_failure);
  tick(20 * kOneSecond);
  EXPECT_FALSE(view().notice);
}

TEST_F(Presenting, ThreadLoadsChangeFasterThanTheirStates) {
  story.add(ThreadRead{story.thread("main"), ThreadState::Running, 100ms, 100ms});
  tick(1);
  EXPECT_GT(view().threads.slots.at(0).load, 0);
  EXPECT_EQ(view().threads.slots.at(0).state, ThreadState::Unknown);
  tick(4);
  EXPECT_EQ(view().threads.slots.at(0).state, ThreadState::Running);
}

TEST_F(Presenting, AfterAnExitTheDataStaysAndWorkStops) {
  story.add(ThreadEnded{story.thread("main")}).add(ProcessExited{{.code = 3}});
  tick(5 * kOneSecond);
  const auto last = presenter->view();
  tick(5 * kOneSecond);
  EXPECT_EQ(presenter->view(), last);
  EXPECT_EQ(last->exit->code, 3);
  EXPECT_EQ(last->threads.slots.size(), 1);
  EXPECT_EQ(selected(), "fill");
}

TEST_F(Presenting, ASlowSourceFileHoldsUpNeitherKeysNorSaving) {
  std::promise<void> saved;
  const std::shared_future<void> file_arrives = saved.get_future();
  ViewServices slow = services();
  slow.read_source = [&](const std::string&, const Module&) {
    file_arrives.wait();
    return std::make_shared<SourceText>();
  };
  slow.save_report = [&](const Snapshot&, const Query&, const PinnedProfile*) {
    saved.set_value();
    return std::string("saved");
  };
  {
    BackgroundPresenter background(slow, {}, [] {});
    background.perform(Command::ToggleSource, {});
    background.perform(Command::Save, {});
  }
  EXPECT_EQ(file_arrives.wait_for(0s), std::future_status::ready) << "quitting must not lose the report";
}

}  // namespace
}  // namespace rsvp::ui
