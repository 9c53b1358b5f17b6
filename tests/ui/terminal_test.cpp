#include <gmock/gmock.h>

#include <map>

#include "base/text.h"
#include "ui/terminal/key_decoder.h"
#include "ui/terminal/painter.h"
#include "ui/terminal/raster.h"
#include "ui/terminal/terminal_screen.h"
#include "viewer.h"

namespace rsvp::ui {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::string text_of_cells(const Cells& cells) {
  std::string text;
  for (const std::vector<Cell>& row : cells) {
    for (const Cell& cell : row) {
      for (const char32_t glyph : {cell.glyph, cell.accent}) {
        if (glyph != 0) text += encode_utf8(glyph);
      }
    }
    text += '\n';
  }
  return text;
}

// One row, with something on the left and on the right.
Cells row_of_cells(const Phrase& left, const Phrase& right, int columns) {
  Canvas canvas(kTerminalMetrics);
  canvas.begin_panel(terminal_area(columns, 1));
  canvas.spread(terminal_area(columns, 1), left, right);
  return rasterise(canvas, columns, 1);
}

// Keys by their names, and text in quotes.
std::string names_of_events(const std::vector<Event>& events) {
  std::string names;
  for (const Event& event : events) {
    const auto* key = std::get_if<KeyEvent>(&event);
    names += (names.empty() ? "" : " ") +
             (key != nullptr ? key_text(key->key) : "'" + std::get<TextEvent>(event).text + "'");
  }
  return names;
}

TEST(TerminalKeys, AreTheWindowsKeysHoweverTheBytesAreSplit) {
  const std::map<std::string, std::string> cases{
      {"jJ", "J 'j' Shift+J 'J'"},
      {"\x11\r\t\x7f \x15", "Ctrl+Q Enter Tab Backspace Space ' ' Ctrl+Backspace"},
      {"\x1b[A\x1bOB\x1b[5~\x1b[4~\x1b[H", "↑ ↓ PgUp End Home"},
      {"\x1b[1;2C\x1b[1;6D", "Shift+→ Ctrl+Shift+←"},
      {"\x1bOP\x1b[11~\x1b[[A\x1b[21~", "F1 F1 F1 F10"},
      {"é語", "'é' '語'"},
      {"\x1b"
       "f\x1b[1;3A\x1b[15~\x1b[?62;4c\xff\t",
       "Tab"},
      {"\x1b[200~F\r\x1b[201~\t", "'F' Tab"}};
  for (const auto& [bytes, names] : cases) {
    EXPECT_EQ(names_of_events(KeyDecoder().feed(bytes)), names);
    KeyDecoder decoder;
    std::vector<Event> events;
    for (const char byte : bytes) std::ranges::move(decoder.feed({&byte, 1}), std::back_inserter(events));
    EXPECT_EQ(names_of_events(events), names);
    EXPECT_FALSE(decoder.is_undecided()) << names;
  }
}

TEST(TerminalKeys, OnlyALoneEscapeIsEscape) {
  KeyDecoder decoder;
  EXPECT_EQ(names_of_events(decoder.feed("\x1b")), "");
  EXPECT_EQ(names_of_events(decoder.after_silence()), "Esc");
  decoder.feed("\x1b[1;");
  EXPECT_EQ(names_of_events(decoder.after_silence()), "");
  EXPECT_EQ(names_of_events(decoder.feed("\t")), "Tab");
}

TEST(TerminalLooks, FollowTheEnvironment) {
  using Colours = TerminalStyle::Colours;
  const auto style = [](std::map<std::string, std::string> variables) {
    return terminal_style_from([&](const char* name) { return variables[name]; });
  };
  EXPECT_FALSE(style({}));
  EXPECT_FALSE(style({{"TERM", "dumb"}}));
  EXPECT_EQ(style({{"TERM", "vt220"}})->colours, Colours::None);
  EXPECT_EQ(style({{"TERM", "xterm"}})->colours, Colours::Basic);
  EXPECT_EQ(style({{"TERM", "tmux-256color"}})->colours, Colours::Palette);
  EXPECT_EQ(style({{"TERM", "xterm"}, {"COLORTERM", "truecolor"}})->colours, Colours::True);
  EXPECT_EQ(style({{"TERM", "xterm"}, {"COLORTERM", "truecolor"}, {"NO_COLOR", "1"}})->colours,
            Colours::None);
  EXPECT_TRUE(style({{"TERM", "xterm"}, {"LANG", "de_DE.utf8"}})->has_unicode);
  EXPECT_FALSE(style({{"TERM", "xterm"}, {"LANG", "en_GB.UTF-8"}, {"LC_ALL", "C"}})->has_unicode);
}

TEST(TerminalCells, WideAndCombiningCharactersLeaveTheColumnsAlone) {
  EXPECT_EQ(text_of_cells(row_of_cells(plain("日本語"), plain("42"), 12)), "日本語    42\n");
  EXPECT_EQ(text_of_cells(row_of_cells(plain("日本語日本語"), plain("42"), 11)), "日本語…  42\n");
  EXPECT_EQ(text_of_cells(row_of_cells(plain("e\u0301x"), plain("42"), 8)), "e\u0301x    42\n");
}

TEST(TerminalCells, WidthsAreThoseOfATerminal) {
  const std::map<int, std::u32string> glyphs_by_width{{-1, U"\x7f\u0378\u200d\u2028\ufe0f\ufeff"},
                                                      {0, U"\u0301\u20dd\u1161\u11a8"},
                                                      {1, U"a\u00ad\u0903…█"},
                                                      {2, U"語\u1100\U0001f600"}};
  for (const auto& [width, glyphs] : glyphs_by_width) {
    for (const char32_t glyph : glyphs) EXPECT_EQ(glyph_width(glyph), width) << std::hex << unsigned{glyph};
  }
}

TEST(TerminalCells, NoTextBecomesAnEscape) {
  const std::string name = "a\x1b[2J\x07\xc2\x9b\x9b\n\xe2\x80\x8f";
  EXPECT_EQ(text_of_cells(row_of_cells(plain(name), {}, 14)), "a?[2J?????    \n");
}

TEST(TerminalCells, BarsAreExactToAnEighth) {
  EXPECT_EQ(text_of_cells(row_of_cells(meter(0.625, 4, theme::kHot), meter(0.001, 1, theme::kHot), 7)),
            "██▌   ▏\n");
}

TEST(TerminalCells, AFillIsShownByItsRoleWhateverItsColourAndHeight) {
  const auto cells_of = [](int height, Colour colour, Role role) {
    Canvas canvas(kTerminalMetrics);
    canvas.fill(terminal_area(1, 1).take_bottom(height), colour, role);
    return rasterise(canvas, 1, 1);
  };
  const int row = kTerminalMetrics.row();
  EXPECT_EQ(text_of_cells(cells_of(row, theme::kStrip, Role::Column)), "█\n");
  EXPECT_EQ(text_of_cells(cells_of(kTerminalMetrics.cell, theme::kHot, Role::Column)), "▃\n");
  EXPECT_EQ(cells_of(row, theme::kHot, Role::Selected)[0][0].role, Role::Selected);
  EXPECT_EQ(cells_of(row, theme::kSelection, Role::Tint)[0][0].role, Role::Tint);
  EXPECT_EQ(cells_of(row, theme::kHot, Role::Decoration)[0][0].bg.rgb, theme::kBackground.rgb);
}

TEST(TerminalPainter, SendsOnlyWhatChanged) {
  Painter painter({TerminalStyle::Colours::None, true});
  const auto paint = [&](const char* right) {
    return painter.paint(row_of_cells(plain("cpu"), plain(right), 20));
  };
  const std::string whole = paint("41%");
  EXPECT_EQ(whole, "\x1b[0m\x1b[2J\x1b[1;1Hcpu\x1b[1;18H41%");
  EXPECT_EQ(paint("41%"), "");
  EXPECT_EQ(paint("42%"), "\x1b[1;19H2");
  painter.forget();
  EXPECT_EQ(paint("41%"), whole);
}

TEST(TerminalPainter, UsesNoMoreThanTheTerminalHas) {
  const Cells cells = row_of_cells({"µs…", theme::kFailure}, {}, 8);
  EXPECT_THAT(Painter({TerminalStyle::Colours::True, true}).paint(cells),
              HasSubstr("38;2;248;90;98;48;2;15;18;24mµs…"));
  EXPECT_THAT(Painter({TerminalStyle::Colours::Palette, true}).paint(cells),
              HasSubstr("38;5;203;48;5;233mµs…"));
  EXPECT_THAT(Painter({TerminalStyle::Colours::Basic, false}).paint(cells), HasSubstr("\x1b[31mus~"));
}

class InTerminal : public testing::Test, public test::Viewer {
 protected:
  InTerminal() {
    story.add(FrameSourceChanged{{FrameSource::Kind::Presentation, "present", "uprobe"}});
    story.switches("main", Activity::Running).frame();
    for (int i = 0; i < 60; ++i) {
      if (i == 30) story.samples(50, "main;autosave;compress@9");
      story.samples(3, "main;shadows;trace@3").samples(7, "main;draw;trace@4").frame("main", 10ms);
    }
    story.add(CaughtUp{});
    open();
  }

  std::string draw(int columns = 80, int rows = 24, const std::optional<HeldOutput>& output = {}) {
    screen.draw(view(), columns, rows);
    presenter->resize(screen.viewport());
    return text_of_cells(cells = screen.draw(view(), columns, rows, output));
  }

  void send(std::string_view bytes) {
    KeyDecoder decoder;
    std::vector<Event> events = decoder.feed(bytes);
    std::ranges::move(decoder.after_silence(), std::back_inserter(events));
    for (const Event& event : events) {
      if (const auto input = screen.handle(event)) presenter->perform(*input, presenter->view());
    }
    run_tasks();
  }

  TerminalScreen screen;
  Cells cells;
};

TEST_F(InTerminal, EightyColumnsHoldEveryPart) {
  const std::string text = draw();
  for (const char* part : {"CPU", "FRAMES", "autosave", "MEMORY", "THREADS", "FUNCTIONS", "INCOMING", "Hz"})
    EXPECT_THAT(text, HasSubstr(part));
  EXPECT_THAT(text, AllOf(ContainsRegex("70.0% .*├.draw"), ContainsRegex("30.0% .*└.shadows")));
}

TEST_F(InTerminal, TheKeysReachSourceHitchesFlamesAndSearch) {
  send("t");
  EXPECT_THAT(draw(), ContainsRegex("70.0% .* 4 +code 4;"));
  send("t2n");
  EXPECT_THAT(draw(), AllOf(HasSubstr("HITCHES"), HasSubstr("ONLY"), HasSubstr("compress")));
  send("\x1b");
  send("1y");
  EXPECT_THAT(draw(), AllOf(HasSubstr("FLAMES"), HasSubstr("▏shadows")));
  send("y/comp?");
  EXPECT_THAT(draw(), HasSubstr("SEARCH comp?"));
}

TEST_F(InTerminal, WhatNeedsAWindowIsNeitherOfferedNorDone) {
  send("p?");
  EXPECT_FALSE(view().notice);
  EXPECT_THAT(draw(200, 50), AllOf(HasSubstr("freeze"), Not(HasSubstr("maximise")), Not(HasSubstr("[P]"))));
  send("\x1b");
  EXPECT_FALSE(view().state.wants_to_quit);
  send("\x11");
  EXPECT_TRUE(screen.wants_to_quit());
}

TEST_F(InTerminal, NoRunOfEscsQuitsThatBeganByBackingOut) {
  for (const char* way_in : {"?", "/", "/comp", "t", "t\t", "yj\r", "2ne", "\r\r"}) {
    send(way_in);
    send(std::string(9, '\x1b'));
    EXPECT_FALSE(view().state.wants_to_quit) << way_in;
    EXPECT_THAT(draw(), AllOf(HasSubstr("INCOMING"), HasSubstr("THREADS"), HasSubstr("the first screen")))
        << way_in;
  }
  tick(20);
  send("\x1b");
  EXPECT_TRUE(view().state.wants_to_quit);
}

TEST_F(InTerminal, AMacHasFiguresOfItsOwn) {
  run_on_a_mac();
  open();
  EXPECT_THAT(draw(200, 50), AllOf(HasSubstr("30 COW/s"), Not(HasSubstr(" calls/s"))));
}

TEST_F(InTerminal, TheSelectionShowsWithoutColour) {
  draw();
  EXPECT_THAT(Painter({}).paint(cells), ContainsRegex("7m[^H]*trace"));
}

TEST_F(InTerminal, ShowsTheProgramsLastLineAsPlainText) {
  EXPECT_THAT(draw(80, 24, HeldOutput{30, "one\n\x1b[1;31mtwo\x1b[0m\x07\r\n"}),
              HasSubstr("OUTPUT  two\\x07 "));
  EXPECT_THAT(draw(80, 24, HeldOutput{}), HasSubstr("[Ctrl+O]"))
      << "a silent program may be waiting for input";
  EXPECT_THAT(draw(), Not(HasSubstr("[Ctrl+O]")));
}

TEST_F(InTerminal, EveryPageFitsEverySize) {
  for (const char* keys : {"", "t", "ty", "y2n", "4", "6", "?"}) {
    send(keys);
    for (const int columns : {1, 24, 57, 81, 131}) {
      for (const int rows : {1, 6, 13, 33}) {
        const std::string text = draw(columns, rows);
        ASSERT_EQ(columns_of(text), (columns + 1) * rows);
        if (columns < 57 || rows == 1) continue;
        EXPECT_THAT(text, AllOf(HasSubstr("CPU"), HasSubstr("[S]"))) << keys;
      }
    }
  }
}

}  // namespace
}  // namespace rsvp::ui
