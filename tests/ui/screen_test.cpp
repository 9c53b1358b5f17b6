#include "ui/screen/screen.h"

#include <gmock/gmock.h>

#include "drawn_viewer.h"
#include "model/warn.h"

namespace rsvp::ui {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::string letters_of(const Phrase& phrase) {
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

TEST(Phrases, ASentenceLosesItsScopesBeforeItsEnd) {
  const std::string sentence = "waiting in game::io::File::read > libc_read";
  EXPECT_EQ(with_short_names(sentence, 43), sentence);
  EXPECT_EQ(with_short_names(sentence, 42), "waiting in File::read > libc_read");
  EXPECT_EQ(with_short_names(sentence, 5), "waiting in read > libc_read");
}

TEST(Phrases, WrapBreaksAtSpacesAndInsideLongWords) {
  EXPECT_THAT(wrap("run with sudo", 8), ElementsAre("run with", "sudo"));
  EXPECT_THAT(wrap("αβγδεζη", 3), ElementsAre("αβγ", "δεζ", "η"));
  EXPECT_THAT(wrap("one two three four", 7, 2), ElementsAre("one two", "three …"));
}

TEST(Phrases, HintsComeFromTheKeyTable) {
  EXPECT_EQ(letters_of(hint_within(Command::Save, "save")), "sa[V]e");
  EXPECT_EQ(letters_of(hint_within(Command::Help, "help")), "[F1] help");
}

TEST(Phrases, SpareSpansGoBeforeAnythingIsCut) {
  Phrase left = label("a") + optional_part(1, label("b")) + optional_part(2, label("c"));
  Phrase right = label("d");
  drop_optional(left, right, 3);
  EXPECT_EQ(letters_of(left), "ab");
  EXPECT_EQ(letters_of(cut(label("abc") + label("def"), 4)), "abc…");
}

class Drawing : public DrawnViewer {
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
      if (counters.system_calls) counters.system_calls->estimates = counters.system_calls->calls += 9000;
      story.add(ResourcesRead{counters});
    }
  }

  Resources counters{.io = IoCounters{}};
};

TEST_F(Drawing, KeysAndWarningsStayWholeAtEverySizeAndScale) {
  run_busy_program();
  const auto warning = [](Topic topic) {
    return fmt::format("warning {} is about something that needs root: run with sudo",
                       static_cast<int>(topic));
  };
  for (const Topic topic :
       {Topic::Sampling, Topic::Cpu, Topic::Io, Topic::Threads, Topic::Names, Topic::Stacks}) {
    story.add(Warning{"uncoded", topic, {warning(topic)}});
  }
  open();
  const auto whole =
      AllOf(HasSubstr("[F]reeze"), HasSubstr("sa[V]e"), HasSubstr("[F1]"), HasSubstr("[M]"),
            HasSubstr("mer[G]e"), HasSubstr("[R]eset"), HasSubstr("calls/s"), HasSubstr("Ωμέγα"));
  expect_at_every_size(AllOf(whole, HasSubstr(warning(Topic::Sampling)), HasSubstr(warning(Topic::Cpu)),
                             HasSubstr(warning(Topic::Io)), HasSubstr(warning(Topic::Threads)),
                             HasSubstr(warning(Topic::Names)), HasSubstr(warning(Topic::Stacks))));
  type("m");
  expect_at_every_size(AllOf(whole, HasSubstr("in callees")));
  type("t");
  run_tasks();
  expect_at_every_size(AllOf(whole, HasSubstr("code 1;")));
}

TEST_F(Drawing, TheHelpHasEveryKeyAndScrollsWhereItMust) {
  open();
  for (const auto& [width, height] : {std::pair{400, 300}, {900, 600}, {1920, 1080}}) {
    screen = Screen();
    send(KeyEvent{{KeyCode::F1}});
    std::string all = draw(width, height);
    for (std::string page = all; page.find("[PgDn] more") != std::string::npos; all += page) {
      ASSERT_LT(height, 1080);
      send(KeyEvent{{KeyCode::PageDown}});
      page = draw(width, height);
    }
    EXPECT_THAT(all, testing::ContainsRegex("Start here +N .* 8 .* T .* / .* Ctrl\\+P +find any command"));
    bool is_opposite = false;
    for (const Binding& binding : bindings()) {
      EXPECT_THAT(all, HasSubstr(key_text(is_opposite ? Key{binding.key.code} : binding.key))) << width;
      if (std::exchange(is_opposite, !binding.pair.empty())) continue;
      EXPECT_THAT(all, HasSubstr(is_opposite ? binding.pair : binding.title)) << width;
    }
  }
}

TEST_F(Drawing, NothingOverlapsInSmallWindows) {
  run_busy_program();
  open();
  for (const char* keys : {"", "m", "M", "bgqlo", "t", "y", "y2", "3", "4", "6"}) {
    type(keys);
    for (const auto& [width, height] : {std::pair{360, 240}, {400, 900}, {640, 480}, {1400, 300}}) {
      SCOPED_TRACE(fmt::format("{}x{} after {}", width, height, keys));
      EXPECT_THAT(draw(width, height), AllOf(HasSubstr("[F]reeze"), HasSubstr("[F1]")));
    }
  }
}

TEST_F(Drawing, OneColumnComesByKeyOrWithANarrowWindow) {
  run_busy_program();
  open();
  const auto is_stacked = [&](int width) {
    draw(width, 800);
    return place_of("INCOMING").x == place_of("FUNCTIONS").x;
  };
  EXPECT_FALSE(is_stacked(1280));
  EXPECT_TRUE(is_stacked(500));
  EXPECT_EQ(screen.metrics().cell, Metrics::kNormalCell);
  send(KeyEvent{{KeyCode::F10}});
  EXPECT_TRUE(is_stacked(1280));

  EXPECT_THAT(draw(400, 260), AllOf(HasSubstr("FUNCTIONS"), Not(HasSubstr("INCOMING"))));
  press(KeyCode::Tab);
  EXPECT_THAT(draw(400, 260), AllOf(Not(HasSubstr("FUNCTIONS")), HasSubstr("INCOMING")));
}

TEST_F(Drawing, OneColumnKeepsMemoryTrafficAndThreads) {
  run_busy_program();
  open();
  for (const auto& [width, height] : {std::pair{360, 300}, {640, 480}, {480, 900}, {600, 1400}}) {
    SCOPED_TRACE(fmt::format("{}x{}", width, height));
    const std::string text = draw(width, height);
    EXPECT_THAT(text, AllOf(HasSubstr("MEMORY  60 GB"), testing::ContainsRegex("I/O  disk  [0-9.]+ GB/s"),
                            HasSubstr("THREADS"), HasSubstr("FUNCTIONS")));
    EXPECT_EQ(text.find("worker-number") != std::string::npos, height > 300);
  }

  draw(360, 300);
  const MouseEvent on_graph{MouseEvent::Kind::Move, 350, place_of("MEMORY").middle()};
  send(on_graph);
  EXPECT_THAT(draw(360, 300), HasSubstr("resident 60 GB"));
  send(MouseEvent{MouseEvent::Kind::Press, on_graph.x, on_graph.y});
  EXPECT_TRUE(view().state.timeline.range);
}

TEST_F(Drawing, TheWarningsOfAPauseComeAtOnceAndPass) {
  run_busy_program();
  ViewServices pausable = services();
  pausable.pause_target = [](bool /*paused*/) {};
  open(pausable, {});
  type("F");
  const std::string warning = "some threads could not be paused: ptrace was refused";
  story.add(rsvp::warning("pause_thread_refused"));
  tick(5);
  EXPECT_THAT(draw(900, 600), AllOf(HasSubstr("TARGET PAUSED"), HasSubstr(warning)));
  type("f");
  tick(200);
  EXPECT_THAT(draw(900, 600), Not(HasSubstr(warning)));
}

TEST_F(Drawing, KeysThatAPipeCannotCarrySaySoForAMoment) {
  run_busy_program();
  ViewServices piped = services();
  piped.set_rate = nullptr;
  piped.choose_frame_function = nullptr;
  open(piped, {});
  type("s");
  EXPECT_THAT(draw(900, 600), HasSubstr("give --rate"));
  type("x");
  EXPECT_THAT(draw(900, 600), AllOf(HasSubstr("give --frame-function"), Not(HasSubstr("waiting for"))));
  tick(100);
  EXPECT_THAT(draw(900, 600), Not(HasSubstr("one way")));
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

TEST_F(Drawing, AMacHasFiguresOfItsOwn) {
  run_on_a_mac();
  open();
  EXPECT_THAT(draw(1920, 1080), AllOf(HasSubstr("30 copy-on-write/s"), HasSubstr("7 Mach"),
                                      HasSubstr("with mach"), Not(HasSubstr("ptrace"))));
}

TEST_F(Drawing, AnExitIsToldEvenWhileFrozen) {
  run_busy_program();
  open();
  type("f");
  story.add(ProcessExited{{.signal = 11, .signal_name = "SIGSEGV"}});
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
  screen.resize(1500, 1000);
  EXPECT_EQ(screen.metrics().cell, 14);
  screen.perform(Command::Enlarge);
  screen.resize(3840, 2160);
  EXPECT_EQ(screen.metrics().cell, 16);
}

TEST_F(Drawing, AChosenScaleKeepsItsProportionOnAnotherMonitor) {
  screen.resize(3840, 2160);
  screen.perform(Command::Enlarge);
  screen.set_monitor_scale(2);
  EXPECT_EQ(screen.metrics().cell, 18);
  screen.set_monitor_scale(1);
  EXPECT_EQ(screen.metrics().cell, 9);
}

TEST_F(Drawing, EscapeClosesTheHelpBeforeItQuits) {
  screen.perform(Command::Help);
  EXPECT_TRUE(screen.perform(Command::Back));
  EXPECT_FALSE(screen.wants_to_quit());
  EXPECT_FALSE(screen.perform(Command::Back)) << "the presenter knows what else there is to close";
  open();
  press(KeyCode::Escape);
  EXPECT_TRUE(view().state.wants_to_quit);
}

}  // namespace
}  // namespace rsvp::ui
