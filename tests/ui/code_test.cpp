#include "drawn_viewer.h"
#include "ui/code/code_view.h"

namespace rsvp::ui {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class Code : public DrawnViewer {
 protected:
  Code() {
    story.samples(50, "main;fill@20").samples(10, "main;fill@22+clamp@7");
    story.samples(30, "main;fill@24;blend@5").samples(5, "main;fill@24;pack");
    story.samples(4, "main;fill@26;fill@26;fill@20").samples(2, "main;other@3+clamp@7");
  }

  // Each file has one function, from line 18 to line 30.
  void open_code() {
    ViewServices chosen = services();
    chosen.read_source = [this](const std::string&, const Module&) {
      auto text = std::make_shared<SourceText>(SourceText{.warning = source_warning});
      for (int line = 1; line <= 60; ++line)
        text->lines.push_back(fmt::format("  code({}, {});", line, std::string(150, 'x')));
      text->lines[17] = "void function() {";
      text->lines[29] = "}";
      return text;
    };
    chosen.code.disassemble = [this](const Module&, const std::vector<ModuleAddress>&) {
      ++times_disassembled;
      return std::make_shared<Disassembly>(code);
    };
    open(chosen, {});
  }

  ModuleAddress address_of(const std::string& frame) {
    const LocationId location = story.stack(frame).front();
    return story.snapshot()[location].address;
  }

  // Every sampled address is the last byte of an instruction, and the last instruction jumps to the first.
  void compile(std::uint64_t count = 20) {
    code = {.origins = {{{"fill", 0, 20}}}, .files = {"/src/fill.cpp"}};
    for (std::uint64_t index = 0; index < count; ++index)
      code.instructions.push_back(
          {.address = {1 + 16 * index}, .size = 16, .mnemonic = "add", .operands = "rax, 1"});
    code.instructions[1].kind = Instruction::Kind::Call;
    code.instructions[1].target_name = "blend@plt";
    code.instructions.back().kind = Instruction::Kind::Jump;
    code.instructions.back().target = code.instructions.front().address;
  }

  const CodeListing& listing() const { return *view().code->listing; }
  const CodeRow& cursor() const { return listing().rows.at(view().code->cursor); }

  // As in "20: 54+0", with own samples and those in calls. A row without any is its line alone.
  std::vector<std::string> lines(CodeRow::Kind kind = CodeRow::Kind::Line) const {
    std::vector<std::string> texts;
    for (const CodeRow& row : listing().rows) {
      if (row.kind != kind) continue;
      const std::string cost = fmt::format(": {}+{}", row.cost.own.samples, row.cost.calls.samples);
      texts.push_back(std::to_string(row.line) + (row.cost.total() == Tally{} ? "" : cost));
    }
    return texts;
  }

  const CodeRow& row_holding(const std::string& frame) {
    return *std::ranges::find_if(listing().rows, [&](const CodeRow& row) {
      return row.kind == CodeRow::Kind::Instruction && row.address + 15 == address_of(frame);
    });
  }

  Disassembly code;
  int times_disassembled = 0;
};

TEST_F(Code, SourceHasItsFiguresBeforeItsTextAndThenTheWholeFunction) {
  open_code();
  type("t");
  EXPECT_THAT(lines(), ElementsAre("20: 54+0", "22: 0+10", "24: 0+35"));
  source_warning = "fill.cpp is newer than game";
  run_tasks();
  EXPECT_THAT(lines(), ElementsAre("18", "19", "20: 54+0", "21", "22: 0+10", "23", "24: 0+35", "25", "26",
                                   "27", "28", "29", "30"));
  EXPECT_EQ(listing().total, view().detail->total) << "a recursive sample counts once";
  EXPECT_THAT(lines(CodeRow::Kind::InlinedLine), ElementsAre("7: 10+0"));
  EXPECT_EQ(listing().warnings.at(0), source_warning);
  EXPECT_EQ(cursor().line, 20);
  press(KeyCode::End);
  EXPECT_THAT(listing().warnings.at(0), HasSubstr("no line information"));
}

TEST_F(Code, ShiftTGoesThroughTheLayouts) {
  open_code();
  type("t");
  run_tasks();
  type("T");
  EXPECT_THAT(lines(), ElementsAre("20: 54+0", "22: 0+10", "24: 0+35"));
  type("T");
  EXPECT_THAT(lines(), ElementsAre("20: 54+0", "24: 0+35", "22: 0+10"));
  type("T");
  EXPECT_EQ(lines().size(), 13);
}

TEST_F(Code, EnterGoesToTheHeaviestCalleeAndBackspaceToTheSameLine) {
  open_code();
  type("t");
  run_tasks();
  press(KeyCode::Tab);
  type("jjjj");
  EXPECT_EQ(cursor().line, 24);
  press(KeyCode::Enter);
  EXPECT_EQ(selected(), "blend");
  EXPECT_EQ(cursor().line, 5);
  press(KeyCode::Enter);
  EXPECT_THAT(view().notice->text, HasSubstr("no call"));
  press(KeyCode::Backspace);
  EXPECT_EQ(selected(), "fill");
  EXPECT_EQ(cursor().line, 24);
  press(Key{.code = KeyCode::Left, .control = true});
  EXPECT_EQ(cursor().line, 22);
}

TEST_F(Code, EscGoesBackFromTheCalleeThenFromTheCodeAndThenClosesIt) {
  open_code();
  type("t");
  run_tasks();
  press(KeyCode::Tab);
  type("jjjj");
  press(KeyCode::Enter);
  press(KeyCode::Escape);
  EXPECT_EQ(selected(), "fill");
  EXPECT_EQ(cursor().line, 24);
  press(KeyCode::Escape);
  EXPECT_TRUE(view().state.list_has_focus() && view().code);
  tick(20);
  press(KeyCode::Escape);
  EXPECT_FALSE(view().code || view().state.wants_to_quit);
}

TEST_F(Code, TheCursorFollowsOnlyAClearlyHotterLineAndNeverLeavesAChosenOne) {
  open_code();
  type("t");
  story.samples(25, "main;fill@24;pack");
  tick(3);
  EXPECT_EQ(cursor().line, 20);
  story.samples(100, "main;fill@28");
  tick(3);
  EXPECT_EQ(cursor().line, 28);
  press(KeyCode::Tab);
  type("k");
  story.samples(900, "main;fill@20");
  tick(3);
  EXPECT_EQ(cursor().line, 24);
}

TEST_F(Code, AMergedCalleeIsTheLinesOwnTime) {
  open_code();
  type("jg");
  press(KeyCode::Home);
  type("t");
  EXPECT_THAT(lines(), testing::Contains("24: 30+5"));
}

TEST_F(Code, AWaitShowsOnTheLineThatLedToIt) {
  story.add(WaitTracingChanged{{.source = WaitTracing::Source::Stacks}});
  story.blocks("main", WaitKind::Unknown, "main;fill@28").wait(std::chrono::milliseconds(40)).wakes("main");
  story.samples(1, "main").finish();
  open_code();
  type("wt");
  EXPECT_THAT(lines(), ElementsAre("28: 40+0"));
}

TEST_F(Code, PageFaultsShowOnTheLineThatLedToThem) {
  story.add(StackCounted{story.thread("main"), 700, story.stack("main;fill@28")});
  story.add(StackCounted{story.thread("main"), 300, story.stack("main;fill@24;pack")});
  open_code();
  type("Wt");
  EXPECT_THAT(lines(), ElementsAre("24: 0+300", "28: 700+0"));
}

TEST_F(Code, APickedHitchShowsItsOwnLines) {
  for (int frame = 0; frame < 40; ++frame) {
    story.samples(16, "main;fill@20");
    if (frame == 30) story.samples(80, "main;fill@28");
    story.frame();
  }
  story.finish();
  open_code();
  type("nt");
  EXPECT_THAT(lines(), ElementsAre("20: 16+0", "28: 80+0"));
  EXPECT_EQ(cursor().line, 28);
}

TEST_F(Code, ScrollingSidewaysStopsBeforeTheTextIsGone) {
  open_code();
  type("t");
  run_tasks();
  press(KeyCode::Tab);
  for (int i = 0; i < 50; ++i) press(KeyCode::Right);
  EXPECT_THAT(draw(900, 600), AllOf(HasSubstr("from column"), HasSubstr("xx);")));
}

TEST_F(Code, InstructionsGetTheSamplesThatLieWithinThem) {
  compile();
  open_code();
  type("i");
  run_tasks();
  EXPECT_EQ(row_holding("fill@20").cost.own.samples, 54);
  EXPECT_EQ(row_holding("fill@22+clamp@7").cost.own.samples, 10);
  EXPECT_EQ(row_holding("fill@24").cost.calls.samples, 35);
  EXPECT_EQ(name(row_holding("fill@24").cost.callee), "blend");
  EXPECT_EQ(&cursor(), &row_holding("fill@20"));
  run_tasks();
  EXPECT_THAT(draw(1920, 1080),
              AllOf(HasSubstr("blend@plt"), HasSubstr("code(20"), HasSubstr("land after the slow")));
  tick(9);
  run_tasks();
  EXPECT_EQ(times_disassembled, 1);
}

TEST_F(Code, AJumpHasALaneAndCanBeFollowed) {
  compile();
  open_code();
  type("i");
  run_tasks();
  const std::vector<JumpLanes>& lanes = listing().decoded->lanes;
  EXPECT_EQ(std::tuple(lanes.front().arrives_by, lanes[5].above, lanes.back().leaves_by),
            std::tuple(0, 1, 0));
  press(KeyCode::Tab);
  press(KeyCode::End);
  press(KeyCode::Enter);
  EXPECT_EQ(cursor().address, code.instructions.front().address);
  press(KeyCode::Backspace);
  EXPECT_EQ(cursor().address, code.instructions.back().address);
}

TEST_F(Code, AnInlinedFunctionShowsInItsHottestHost) {
  compile();
  open_code();
  type("jji");
  run_tasks();
  ASSERT_EQ(selected(), "clamp");
  EXPECT_EQ(name(listing().host), "fill");
  EXPECT_EQ(row_holding("fill@22+clamp@7").cost.own.samples, 10);
  EXPECT_TRUE(row_holding("fill@20").is_foreign);
  EXPECT_THAT(lines(CodeRow::Kind::Rest), ElementsAre("0: 2+0"));
}

TEST_F(Code, WithoutTheBinaryTheHitsGoByAddressAndLine) {
  code.warning = "game is missing";
  open_code();
  type("i");
  run_tasks();
  EXPECT_THAT(lines(CodeRow::Kind::Address), ElementsAre("0: 54+0", "0: 10+0", "0: 0+35"));
  EXPECT_THAT(lines(CodeRow::Kind::Origin), ElementsAre("20", "22", "24"));
  EXPECT_THAT(draw(900, 600), HasSubstr("game is missing"));
}

TEST_F(Code, AClickChoosesALineAndADoubleClickEntersIt) {
  open_code();
  type("t");
  run_tasks();
  draw(1920, 1080);
  const Box line = place_of("35.4%");
  click(line);
  EXPECT_TRUE(view().state.code_has_focus());
  EXPECT_EQ(cursor().line, 24);
  click(line, MouseEvent::Kind::SecondPress);
  EXPECT_EQ(selected(), "blend");
}

TEST_F(Code, FitsEverySizeAndDrawsOnlyWhatIsInSight) {
  compile(5000);
  open_code();
  for (const char* keys : {"t", "i"}) {
    type(keys);
    run_tasks();
    expect_at_every_size(HasSubstr("fill"));
    press(KeyCode::Tab);
  }
  draw(900, 600);
  EXPECT_LT(shapes.size(), 2000);
}

}  // namespace
}  // namespace rsvp::ui
