#include "ui/panels/screen.h"

#include <gmock/gmock.h>

#include "viewer.h"

namespace rsvp::ui {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::string plain(const Phrase& phrase) {
  std::string text;
  for (const Span& span : phrase.spans) text += span.text;
  return text;
}

TEST(Phrases, ANameKeepsItsOwnPart) {
  EXPECT_EQ(shorten_name("game::bvh::intersect", 20), "game::bvh::intersect");
  EXPECT_EQ(shorten_name("game::bvh::intersect", 19), "…::bvh::intersect");
  EXPECT_EQ(shorten_name("game::bvh::intersect", 12), "…::intersect");
  EXPECT_EQ(shorten_name("game::bvh::intersect", 9), "intersect");
  EXPECT_EQ(shorten_name("игра::пересечь", 5), "пере…");
  EXPECT_EQ(shorten_name("main", -1), "");
}

TEST(Phrases, WrapBreaksAtSpacesAndInsideLongWords) {
  EXPECT_THAT(wrap("run with sudo", 8), ElementsAre("run with", "sudo"));
  EXPECT_THAT(wrap("αβγδεζη", 3), ElementsAre("αβγ", "δεζ", "η"));
  EXPECT_THAT(wrap("one two three four", 7, 2), ElementsAre("one two", "three …"));
}

TEST(Phrases, HintsComeFromTheKeyTable) {
  EXPECT_EQ(plain(hint_within(Command::Save, "save")), "sa[V]e");
  EXPECT_EQ(plain(hint_within(Command::Help, "help")), "[F1] help");
}

TEST(Phrases, SpareSpansGoBeforeAnythingIsCut) {
  Phrase left = label("a") + spare(1, label("b")) + spare(2, label("c"));
  Phrase right = label("d");
  drop_spare(left, right, 3);
  EXPECT_EQ(plain(left), "ab");
  EXPECT_EQ(plain(cut(label("abc") + label("def"), 4)), "abc…");
}

bool overlap(const Box& a, const Box& b) {
  return a.x < b.right() && b.x < a.right() && a.y < b.bottom() && b.y < a.bottom();
}

bool holds(const Box& outer, const Box& inner) {
  return inner.x >= outer.x && inner.y >= outer.y && inner.right() <= outer.right() &&
         inner.bottom() <= outer.bottom();
}

class Drawing : public testing::Test, public test::Viewer {
 protected:
  void run_busy_program() {
    const std::string long_name = "game::" + std::string(150, 'x') + "::Ωμέγα";
    std::string deep = "main";
    for (int i = 0; i < 60; ++i) {
      deep += fmt::format(";level{}", i);
      const std::string thread = fmt::format("worker-number-{}", i % 20);
      story.samples(60 - i, fmt::format("{};{}@{}", deep, long_name, 1 + 3 * i), thread);
      story.samples(1 + i / 10, fmt::format("main;{};{}", long_name, deep), thread);
      story.add(ThreadRead{story.thread(thread), static_cast<ThreadState>(i % 5), 9 * kTickInterval / 10,
                           kTickInterval});
      counters.cpu_time += 100 * kTickInterval;
      counters.user_time += std::chrono::hours(1);
      counters.resident_bytes += 1U << 30U;
      if (counters.io) counters.io->disk_read_bytes += 50U << 20U;
      if (counters.system_calls)
        counters.system_calls->estimated_calls = counters.system_calls->calls += 9000;
      story.add(ResourcesRead{counters});
    }
  }

  // Returns all text, having checked that none of it overlaps or leaves its panel.
  std::string draw(int width, int height) {
    screen.resize(width, height);
    screen.draw(view(), 10);
    presenter->resize(screen.room());
    const Canvas canvas = screen.draw(view(), 10);
    std::string all;
    std::vector<const TextShape*> earlier;
    for (const Shape& shape : canvas.shapes()) {
      const auto* text = std::get_if<TextShape>(&shape);
      if (text == nullptr) continue;
      EXPECT_TRUE(holds(text->panel, text->box) && holds({0, 0, width, height}, text->box)) << text->text;
      const auto under =
          std::ranges::find_if(earlier, [&](auto* other) { return overlap(other->box, text->box); });
      EXPECT_TRUE(under == earlier.end()) << text->text << " over " << (*under)->text;
      if (!earlier.empty() && earlier.back()->box.right() != text->box.x) all += ' ';
      all += text->text;
      earlier.push_back(text);
    }
    return all;
  }

  template <class Matcher>
  void expect_at_every_size(const Matcher& matcher) {
    for (const auto& [width, height] :
         {std::pair{900, 600}, {901, 1400}, {1000, 690}, {1920, 1080}, {3200, 1080}}) {
      screen = Screen(0.5);
      if (with_help) screen.perform(Command::Help);
      for (int cell = 0; cell != screen.metrics().cell; screen.perform(Command::Enlarge)) {
        screen.resize(width, height);
        cell = screen.metrics().cell;
        SCOPED_TRACE(fmt::format("{}x{}, characters {} wide", width, height, cell));
        EXPECT_THAT(draw(width, height), matcher);
      }
    }
  }

  Resources counters{.io = IoCounters{}};
  Screen screen;
  bool with_help = false;
};

TEST_F(Drawing, KeysAndWarningsStayWholeAtEverySizeAndScale) {
  run_busy_program();
  const auto warning = [](Topic topic) {
    return fmt::format("warning {} is about something that needs root: run with sudo",
                       static_cast<int>(topic));
  };
  for (const Topic topic :
       {Topic::Sampling, Topic::Cpu, Topic::Io, Topic::Threads, Topic::Names, Topic::Stacks}) {
    story.add(Warning{topic, warning(topic)});
  }
  open();
  const auto whole =
      AllOf(HasSubstr("[F]reeze"), HasSubstr("sa[V]e"), HasSubstr("[F1]"), HasSubstr("[M]"),
            HasSubstr("[C]lear"), HasSubstr("[R]eset"), HasSubstr("calls/s"), HasSubstr("Ωμέγα"));
  expect_at_every_size(AllOf(whole, HasSubstr(warning(Topic::Sampling)), HasSubstr(warning(Topic::Cpu)),
                             HasSubstr(warning(Topic::Io)), HasSubstr(warning(Topic::Threads)),
                             HasSubstr(warning(Topic::Names)), HasSubstr(warning(Topic::Stacks))));
  type("m");
  expect_at_every_size(AllOf(whole, HasSubstr("descendants")));
  type("t");
  run_errands();
  expect_at_every_size(AllOf(whole, HasSubstr("code 1;")));
  with_help = true;
  expect_at_every_size(AllOf(HasSubstr(binding_of(Command::Quit).help),
                             HasSubstr(binding_of(Command::Merge).help),
                             HasSubstr(binding_of(Command::Save).help)));
}

TEST_F(Drawing, SixteenThreadsFitTheSmallestWindow) {
  run_busy_program();
  open();
  EXPECT_THAT(draw(900, 600), HasSubstr("the 16 busiest"));
  draw(40, 30);
}

TEST_F(Drawing, TheUnknownIsNotShownAsZero) {
  open();
  expect_at_every_size(AllOf(HasSubstr("CPU –"), HasSubstr("No samples yet")));
  counters = {};
  run_busy_program();
  tick(1);
  EXPECT_THAT(draw(1280, 800),
              AllOf(HasSubstr("syscalls unknown"), HasSubstr("– read"), Not(HasSubstr(" 0 B/s"))));
}

TEST_F(Drawing, CallCountsSayWhatTheyAre) {
  run_busy_program();
  open();
  EXPECT_THAT(draw(1280, 800), HasSubstr("read/write calls/s"));
  counters.system_calls.emplace();
  run_busy_program();
  tick(1);
  EXPECT_THAT(draw(1280, 800), testing::ContainsRegex("~[0-9]+k syscalls/s"));
}

TEST_F(Drawing, AnExitIsToldEvenWhileFrozen) {
  run_busy_program();
  open();
  type("f");
  story.add(TargetExited{{.signal = 11, .signal_name = "SIGSEGV"}});
  tick(10);
  const auto told = HasSubstr("game was killed by signal 11 (SIGSEGV)");
  expect_at_every_size(AllOf(told, HasSubstr("FROZEN")));
  type("f");
  expect_at_every_size(told);
}

TEST_F(Drawing, TheListScrollsToTheSelection) {
  run_busy_program();
  open();
  press(KeyCode::End);
  EXPECT_THAT(draw(900, 600), AllOf(HasSubstr("0.0%  " + selected()), HasSubstr("shown ")));
}

TEST_F(Drawing, TheScaleStopsAtWhatFitsAndReturnsWithRoom) {
  screen = Screen(2);
  screen.resize(900, 600);
  EXPECT_EQ(screen.metrics().cell, 9);
  screen.perform(Command::Enlarge);
  screen.resize(1920, 1080);
  EXPECT_EQ(screen.metrics().cell, 16);
}

TEST_F(Drawing, EscapeClosesTheHelpBeforeItQuits) {
  screen.perform(Command::Help);
  screen.perform(Command::Back);
  EXPECT_FALSE(screen.wants_to_quit());
  screen.perform(Command::Back);
  EXPECT_TRUE(screen.wants_to_quit());
}

}  // namespace
}  // namespace rsvp::ui
