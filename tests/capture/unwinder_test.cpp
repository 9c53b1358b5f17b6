#include "capture/unwind/unwinder.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <map>
#include <random>

#include "symbols/elf/cfi/cfi_program.h"

namespace rsvp {
namespace {

using Kind = UnwindRule::Kind;
using testing::ElementsAre;

constexpr std::uint64_t kStack = 0x7000'0000;

// Function n takes the addresses from n * 0x100, and its location is n.
class FakeCode final : public CodeLookup {
 public:
  std::map<std::uint32_t, UnwindRule> functions;

  const CodeSite* site_at(CodeAddress address) override {
    const std::uint64_t number = address.lookup_address().value >> 8U;
    if (number > 0xffff || !functions.contains(static_cast<std::uint32_t>(number))) return nullptr;
    site_ = {functions[static_cast<std::uint32_t>(number)], LocationId::at(number)};
    return &site_;
  }

  // Calls end at the addresses that are multiples of 16.
  ReturnAddress judge(Address word) override {
    if (word.value >> 24U != 0 || !functions.contains(static_cast<std::uint32_t>(word.value >> 8U)))
      return ReturnAddress::InNoCode;
    return word.value % 16 == 0 ? ReturnAddress::Possible : ReturnAddress::AfterNoCall;
  }

  std::optional<LoadedEhFrame> eh_frame_at(CodeAddress /*address*/) override {
    // The return address is in the word below the frame address, unless the instructions say otherwise.
    const std::array<std::uint8_t, 2> initial{0x90, 1};
    const Fde entry{.code = {{0x100}, {0x200}},
                    .common = {.code_alignment = 1,
                               .data_alignment = -8,
                               .return_address_column = Rip,
                               .instructions = std::as_bytes(std::span(initial))},
                    .instructions = std::as_bytes(std::span(instructions_))};
    const auto row = run_cfi_program(entry, {0x110});
    return row ? std::optional(LoadedEhFrame{{entry.code, *row}}) : std::nullopt;
  }

  // Describes function 1 with these DWARF instructions.
  void describe(const std::vector<std::uint8_t>& instructions) { instructions_ = instructions; }

 private:
  std::vector<std::uint8_t> instructions_;
  CodeSite site_;
};

struct Walked {
  std::vector<std::uint32_t> functions;
  StackEnd end;
  std::vector<StackExtent> extents;
  std::vector<std::uint64_t> stack_pointers;  // from the innermost one
};

Walked walk(FakeCode& code, std::uint64_t instruction, std::uint64_t frame_pointer,
            const std::vector<std::uint64_t>& words, const std::optional<StackPiece>& second = {}) {
  Registers registers;
  registers.set(kInstructionPointer, instruction);
  registers.set(kStackPointer, kStack);
  registers.set(kFramePointer, frame_pointer);
  const std::array pieces{StackPiece{{kStack}, std::as_bytes(std::span(words))},
                          second.value_or(StackPiece{})};
  Unwinder unwinder;
  const Unwound& unwound = unwinder.unwind(registers, StackMemory(pieces), code);
  Walked walked{.end = unwound.end, .extents = unwound.extents};
  for (const UnwoundFrame& frame : unwound.frames) {
    walked.functions.push_back(frame.location.value);
    walked.stack_pointers.push_back(frame.stack_pointer.value - kStack);
  }
  return walked;
}

constexpr UnwindRule kEntryRule{.kind = Kind::Entry};

UnwindRule offsets(Register base, std::int32_t offset, UnwindRule::Place frame_pointer = 0) {
  return {.kind = Kind::Offsets, .base = base, .offset = offset, .saved = {frame_pointer}};
}

TEST(Unwinder, GivesEachFrameItsStackPointer) {
  FakeCode code;
  code.functions[1] = {.kind = UnwindRule::Kind::Offsets, .offset = 24};
  code.functions[2] = {.kind = UnwindRule::Kind::Offsets, .offset = 16};
  code.functions[3] = {.kind = UnwindRule::Kind::Entry};
  const Walked walked = walk(code, 0x110, 0, {0, 0, 0x210, 0, 0x310});
  EXPECT_THAT(walked.functions, testing::ElementsAre(1, 2, 3));
  EXPECT_THAT(walked.stack_pointers, testing::ElementsAre(0, 24, 40));
}

TEST(Unwinder, MixesOffsetRulesAndFramePointers) {
  FakeCode code;
  code.functions = {{1, offsets(Rsp, 24, -16)}, {2, {}}, {3, offsets(Rbp, 16, -16)}, {4, kEntryRule}};
  const Walked walked = walk(code, 0x110, 0xbad, {0, kStack + 32, 0x220, 0, kStack + 48, 0x330, 0, 0x440});
  EXPECT_THAT(walked.functions, ElementsAre(1, 2, 3, 4));
  EXPECT_EQ(walked.end, StackEnd::Entry);
  EXPECT_EQ(walked.extents.at(0).range.begin.value, kStack);
}

TEST(Unwinder, BelievesAnInferredRuleOnlyIfItLeadsToAReturnAddress) {
  FakeCode code;
  code.functions = {{1, {.kind = Kind::Offsets, .offset = 8, .is_inferred = true}}, {2, kEntryRule}};
  EXPECT_THAT(walk(code, 0x110, 0, {0x220}).functions, ElementsAre(1, 2));
  EXPECT_THAT(walk(code, 0x110, 0, {0x223}).functions, ElementsAre(1));
}

TEST(Unwinder, FollowsAnUnprovenFramePointerOnlyIfItCanSkipNoCaller) {
  FakeCode code;
  code.functions = {{1, {.kind = Kind::UnprovenFramePointer}}, {2, {}}, {3, kEntryRule}};
  EXPECT_THAT(walk(code, 0x110, kStack + 8, {7, 0, 0x330}).functions, ElementsAre(1, 3));
  const Walked walked = walk(code, 0x110, kStack + 8, {0x220, 0, 0x330});
  EXPECT_THAT(walked.functions, ElementsAre(1));
  EXPECT_EQ(walked.end, StackEnd::NoUnwindData);
}

TEST(Unwinder, StepsOverTheLocalsOfTheJvmsInterpreter) {
  FakeCode code;
  code.functions = {{1, {}},
                    {2, {.kind = Kind::Offsets, .offset = 16, .saved = {-16}, .is_inferred = true}},
                    {3, kEntryRule},
                    {4, kEntryRule}};
  // The locals hold a stale return address.
  EXPECT_THAT(walk(code, 0x110, kStack + 16, {0, kStack + 48, 0, 0x220, 0, 0x440, 0, 0x330}).functions,
              ElementsAre(1, 2, 3));
}

TEST(Unwinder, AfterCloneTheNewThreadIsAtItsEntryAndTheOldOneReturns) {
  FakeCode code;
  code.functions = {{1, {.kind = Kind::AfterClone, .offset = 8}}, {2, kEntryRule}};
  const std::array<std::uint64_t, 1> words{0x220};
  const StackPiece piece{{kStack}, std::as_bytes(std::span(words))};
  Registers registers;
  registers.set(kInstructionPointer, 0x110);
  registers.set(kStackPointer, kStack);
  Unwinder unwinder;
  for (const std::uint64_t result : {0, 4242}) {
    registers.set(Rax, result);
    const Unwound& unwound = unwinder.unwind(registers, StackMemory({&piece, 1}), code);
    EXPECT_EQ(unwound.end, StackEnd::Entry);
    EXPECT_EQ(unwound.frames.size(), result == 0 ? 1U : 2U);
  }
}

TEST(Unwinder, AReturnAddressBelongsToTheInstructionBeforeIt) {
  FakeCode code;
  code.functions = {{1, offsets(Rsp, 8)}, {2, kEntryRule}, {3, kEntryRule}};
  EXPECT_THAT(walk(code, 0x100, 0, {0x300}).functions, ElementsAre(1, 2));
}

TEST(Unwinder, ARegisterThatAnEpilogueHasPoppedKeepsItsValue) {
  FakeCode code;
  code.functions = {{1, offsets(Rsp, 8, -16)}, {2, offsets(Rbp, 16)}, {3, kEntryRule}};
  EXPECT_THAT(walk(code, 0x110, kStack + 8, {0x220, 0, 0x330}).functions, ElementsAre(1, 2, 3));
}

TEST(Unwinder, TellsAShortCopyFromGarbage) {
  FakeCode code;
  code.functions = {{1, offsets(Rsp, 500'000)}, {2, {}}};
  EXPECT_EQ(walk(code, 0x110, 0, {0, 0}).end, StackEnd::CopyTooShort);
  EXPECT_EQ(walk(code, 0x210, 0x1234'5678'9ab0, {0, 0}).end, StackEnd::NoUnwindData);
  EXPECT_EQ(walk(code, 0x210, kStack, {kStack, 0x220}).end, StackEnd::NoUnwindData) << "a chain that loops";
}

TEST(Unwinder, StopsAtItsDepthLimit) {
  FakeCode code;
  code.functions = {{1, offsets(Rsp, 8)}};
  const Walked walked = walk(code, 0x110, 0, std::vector<std::uint64_t>(kMaxStackDepth + 10, 0x110));
  EXPECT_EQ(walked.end, StackEnd::TooDeep);
  EXPECT_EQ(walked.functions.size(), kMaxStackDepth);
}

TEST(Unwinder, FollowsASignalFrameToAnotherStack) {
  FakeCode code;
  code.functions = {{1, {.kind = Kind::Signal}}, {2, offsets(Rsp, 8)}, {3, kEntryRule}};
  // The frame address is read from rsp + 8, and the return address lies at rsp + 16.
  code.describe({0x0f, 3, 0x77, 8, 0x06, 0x10, 16, 2, 0x77, 16});
  const std::vector<std::uint64_t> interrupted{0x330};
  const Walked walked = walk(code, 0x110, 0, {0, 0x5000'0000, 0x200},
                             StackPiece{{0x5000'0000}, std::as_bytes(std::span(interrupted))});

  // 0x200 was interrupted, not called from, so it is function 2's first instruction.
  EXPECT_THAT(walked.functions, ElementsAre(1, 2, 3));
  ASSERT_EQ(walked.extents.size(), 2U);
  EXPECT_EQ(walked.extents[0].link, Address{kStack + 8});
}

TEST(Unwinder, AnExpressionThatLoopsCostsOnlyFrames) {
  FakeCode code;
  code.functions = {{1, {.kind = Kind::Expression}}};
  code.describe({0x0f, 3, 0x2f, 0xfd, 0xff});
  EXPECT_EQ(walk(code, 0x110, 0, {0, 0}).end, StackEnd::NoUnwindData);
}

RC_GTEST_PROP(Unwinder, SurvivesAnyStack, (const std::vector<std::uint16_t>& noise)) {
  FakeCode code;
  code.functions = {{1, {.kind = Kind::Signal}}, {2, {}}, {3, offsets(Rbp, 16, -16)}, {4, offsets(Rsp, 8)}};
  code.describe({0x0f, 3, 0x77, 8, 0x06, 0x10, 16, 2, 0x77, 16});
  std::vector<std::uint64_t> words;
  words.reserve(noise.size());
  for (const std::uint16_t bits : noise)
    words.push_back(bits % 2 == 0 ? 0x110 + bits % 0x380 : kStack + bits % noise.size() * 8);
  RC_ASSERT(walk(code, 0x110, kStack, words).end != StackEnd::Entry);
}

TEST(Unwinder, FollowsAPltStubBeforeAndAfterItsPush) {
  FakeCode code;
  code.functions = {{1, {.kind = Kind::Expression}}, {2, kEntryRule}, {3, kEntryRule}};
  // As ld writes it: rsp + 8 + (((rip & 15) >= 11) << 3).
  code.describe({0x0f, 11, 0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22});
  EXPECT_THAT(walk(code, 0x116, 0, {0x220, 0x330}).functions, ElementsAre(1, 2));
  EXPECT_THAT(walk(code, 0x11b, 0, {0x220, 0x330}).functions, ElementsAre(1, 3));
  EXPECT_EQ(walk(code, 0x11b, 0, {0x220}).end, StackEnd::CopyTooShort);
}

TEST(Unwinder, TakesTheFramePointerFromARealignedFrameUntilItIsRestored) {
  FakeCode code;
  code.functions = {{1, {.kind = Kind::Expression}}, {2, offsets(Rbp, 16)}, {3, kEntryRule}};
  // The frame address is rsp + 16, and the caller's rbp lies where rbp points.
  code.describe({0x0f, 2, 0x77, 16, 0x10, Rbp, 2, 0x76, 0});
  const std::vector<std::uint64_t> words{kStack + 16, 0x220, 0xbad, 0x330};
  EXPECT_THAT(walk(code, 0x110, kStack, words).functions, ElementsAre(1, 2, 3));
  EXPECT_THAT(walk(code, 0x110, kStack + 16, words).functions, ElementsAre(1, 2, 3));
}

TEST(Unwinder, TakesAStackPointerThatIsNotTheFrameAddress) {
  FakeCode code;
  code.functions = {{1, {.kind = Kind::Expression}}, {2, offsets(Rsp, 8)}, {3, kEntryRule}};
  const std::vector<std::uint64_t> words{0x220, 0xbad, 0x330};
  code.describe({0x0c, Rsp, 8, 0x09, Rsp, Rbp});  // in a register, as in longjmp
  EXPECT_THAT(walk(code, 0x110, kStack + 16, words).functions, ElementsAre(1, 2, 3));
  code.describe({0x0c, Rsp, 8, 0x15, Rsp, 0x7f});  // the frame address + 8
  EXPECT_THAT(walk(code, 0x110, 0, words).functions, ElementsAre(1, 2, 3));
  code.describe({0x0c, Rsp, 8, 0x16, Rsp, 2, 0x23, 8});  // the same, by an expression
  EXPECT_THAT(walk(code, 0x110, 0, words).functions, ElementsAre(1, 2, 3));
}

TEST(Unwinder, MakesNoFunctionItsOwnCallerForWantOfAReturnAddress) {
  FakeCode code;
  code.functions = {{1, {.kind = Kind::Expression}}};
  code.describe({0x0c, Rsp, 8, 0x08, Rip});
  EXPECT_THAT(walk(code, 0x110, 0, {0x110, 0x110}).functions, ElementsAre(1));
}

TEST(Unwinder, SurvivesAnyFrameInstructions) {
  std::minstd_rand random(1);
  int followed = 0;
  for (int round = 0; round < 50'000; ++round) {
    std::vector<std::uint8_t> instructions{0x0a, 0x0f, 3,    0x77, 8, 0x06, 0x10, 16,   2,    0x77, 16, 0x09,
                                           3,    12,   0x16, 6,    3, 0x76, 0,    0x06, 0x41, 0x8c, 2};
    for (auto changes = 1 + random() % 4; changes > 0; --changes)
      instructions[random() % instructions.size()] = static_cast<std::uint8_t>(random());
    FakeCode code;
    code.functions = {{1, {.kind = Kind::Expression}}, {3, {.kind = Kind::Unknown}}};
    code.describe(instructions);
    const Walked walked = walk(code, 0x110, kStack, {0, kStack + 24, 0x330, 0});
    ASSERT_NE(walked.end, StackEnd::Entry);
    if (walked.functions.back() == 3) ++followed;
  }
  EXPECT_GT(followed, 1000);
}

}  // namespace
}  // namespace rsvp
